import { setTimeout as sleep } from 'node:timers/promises';
import type { Node, Pod } from '../api/generated/core-v1.ts';
import type { NodeApi } from '../api/node-api.ts';
import type { Address } from '../api/service-map.ts';
import type { Cancel } from '../base/clock.ts';
import { deepEqual } from '../base/json.ts';
import { type ControllerContext, type Enqueue, type Reconciler, runController } from '../client/controller.ts';
import type { Environment } from '../client/environment.ts';
import { kubeletOf } from '../client/identity.ts';
import { byName, byNode } from '../client/indexes.ts';
import { type ContainerRuntime, type LiveRuntime, type PodIdentity, runtimeOf } from '../runtime/runtime.ts';
import { nodeApi } from './api.ts';
import { leaseRenewer, RENEW_EVERY_MS } from './heartbeat.ts';
import type { PodNetwork } from './network/pod-network.ts';
import { asLabelled, freePodCidr, newNode, nodeStatus, usablePodCidr } from './node-object.ts';
import { podsWithFolders } from './pod-folders.ts';
import { PodWorkers, podKey } from './pod-workers.ts';
import { isNotReady, type Registration, register } from './registration.ts';
import { removeLocalVolume } from './volumes/pod-volumes.ts';

export interface NodeOptions extends Registration {
  name: string;
  /** Distinguishes the nodes of one process, from 0. It decides their addresses. */
  index: number;
  runtime: ContainerRuntime;
  /** Where this machine reaches the API server. A runtime that really runs pods needs it. */
  apiServer?: Address;
  /** For a node on a machine of its own, which serves the kubelet's API there and is given its pod range. */
  remote?: Address;
}

export interface NodeAgent extends NodeApi {
  /** After the environment's signal has aborted. With `discard`, no later agent will come for what is running. */
  close(discard: boolean): Promise<void>;
  /** Erases what a volume of the local provisioner held here. */
  eraseVolume(name: string): Promise<void>;
  /** The node neither acts nor reports, until the function that this returns is called. */
  suspend(): () => void;
  kill(pod: Pod, container: string): Promise<void>;
}

// The agent's other keys are pods, which have a space in them.
const STATUS = 'status';
const LEASE = 'lease';

const RANGE_WITHIN_MS = 30_000;

/** A node that joins may not read the others, so it registers without a range and waits to be given one. */
async function podCidrOf(
  { collection, signal }: ControllerContext,
  { name, index, remote }: NodeOptions,
): Promise<string> {
  const nodes = collection('v1', 'Node');
  await nodes.cache.synced();
  if (!remote) return usablePodCidr(nodes.cache.get(name)) ?? freePodCidr(nodes.cache, index);
  if (!nodes.cache.get(name)) await nodes.create({ metadata: { name } });
  const given = (): string | undefined => nodes.cache.get(name)?.spec.podCIDR;
  await Promise.race([nodes.cache.until(() => !!given()), sleep(RANGE_WITHIN_MS, undefined, { signal, ref: false })]);
  return given() ?? Promise.reject(new Error(`node ${name} was given no pod range: is node-ipam-controller running?`));
}

async function setUp(context: ControllerContext, options: NodeOptions): Promise<Reconciler & { agent: NodeAgent }> {
  const { collection, clock, release, events, signal } = context;
  const { name, index, apiServer, remote, member, isRequested } = options;
  const nodes = collection('v1', 'Node');
  const pods = collection('v1', 'Pod');
  const [podCidr] = await Promise.all([podCidrOf(context, options), pods.cache.synced()]);
  const here = (): Pod[] => pods.cache.by(byNode, name);

  const requested = isRequested ? nodes.cache.get(name) : undefined;
  const capacity = member?.pool.capacity ?? { ...requested?.status.allocatable, ...requested?.status.capacity };

  let enqueue: Enqueue = () => {};
  let wake = (_pod: PodIdentity): void => {};
  const runtime = await options.runtime.open({
    name,
    index,
    podCidr,
    capacity,
    pods: here(),
    onChange: (pod) => wake(pod),
    warn: (pod, reason, message) => events.warning(pods.reference(pod), reason, message),
    signal,
  });
  const { live } = runtime;
  const machine = {
    ...asLabelled(runtime.machine, member?.pool.labels ?? requested?.metadata.labels),
    ...(remote && { address: remote.host, port: remote.port }),
  };

  async function connect(kind: LiveRuntime['network'], server: Address): Promise<PodNetwork> {
    const onChange = (): void => {
      for (const pod of here()) enqueue(podKey(pod.metadata));
    };
    const place = { nodeName: name, address: runtime.machine.address, podCidr, isFirst: index === 0 };
    return (await import('./network/index.ts')).startNetwork(context, { kind, apiServer: server, onChange, ...place });
  }

  const [connected, registered] = await Promise.allSettled([
    live && apiServer && connect(live.network, apiServer),
    register(context, newNode(name, podCidr, machine, release.version, clock.now()), options),
  ]);
  const network = connected.status === 'fulfilled' ? connected.value : undefined;
  const close = async (discard: boolean): Promise<void> =>
    void (await Promise.all([live?.close(discard), network?.close(discard)]));
  for (const result of [connected, registered])
    if (result.status === 'rejected') await close(false).then(() => Promise.reject(result.reason));

  const workers = new PodWorkers({ context, runtime, network }, pods, () => nodes.cache.get(name));
  wake = (pod) => workers.wake(pod);
  let suspensions = 0;
  /** The keys that came up while the node was suspended. */
  const missed = new Set<string>();
  let cancelRenewal: Cancel | undefined;
  const renewLease = leaseRenewer(context);

  async function reportStatus(node: Node): Promise<void> {
    const status = nodeStatus(name, machine, release.version, node.status, clock.now());
    // The maker of a Node may keep some of its capacity back.
    if (isRequested) status.allocatable = { ...status.allocatable, ...node.status.allocatable };
    if (!deepEqual(status, node.status)) await nodes.update({ ...node, status }, 'status');
  }

  async function changes(add: Enqueue): Promise<void> {
    enqueue = add;
    workers.enqueue = add;
    const leaveNodes = nodes.cache.subscribeTo(byName, name, ({ old }) => {
      add(STATUS);
      if (!old) add(LEASE);
    });
    const leavePods = pods.cache.subscribeTo(byNode, name, (change) => workers.notice(change));
    // The caches outlive a requested node.
    for (const leave of isRequested ? [leaveNodes, leavePods] : []) signal.addEventListener('abort', leave);
    for (const pod of await runtime.listSandboxes()) add(podKey(pod));
    const folders = live ? await podsWithFolders(live.directory) : [];
    for (const uid of folders) if (!here().some(({ metadata }) => metadata.uid === uid)) add(podKey({ uid }));
  }

  return {
    agent: {
      ...nodeApi({ name, runtime, pods: here, observe: (pod) => workers.observe(pod) }),
      close,
      suspend() {
        suspensions++;
        return () => {
          suspensions--;
          for (const key of missed) enqueue(key);
          missed.clear();
        };
      },
      async kill(pod, container) {
        const { metadata } = pod;
        await runtimeOf(runtime, pod)
          .stopContainer(metadata.uid ?? '', container, 0)
          .catch((error) => context.log.error(error, 'Could not kill a container'));
        wake(metadata);
      },
      eraseVolume: async (volume) => live && removeLocalVolume(live.directory, volume),
    },
    triggers: [changes],
    // A pod that is slow to start or stop must hold up neither the others nor the heartbeat.
    concurrency: Infinity,
    async reconcile(key) {
      if (suspensions > 0) return void missed.add(key);
      if (key !== STATUS && key !== LEASE) return workers.reconcile(key);
      // As with a kubelet, a Node that someone deletes stays deleted until the agent restarts.
      const node = nodes.cache.get(name);
      if (!node) return;
      if (key === STATUS) return reportStatus(node);
      // Asked for first, so that failures never back off for longer than one period.
      cancelRenewal?.();
      cancelRenewal = clock.after(
        RENEW_EVERY_MS,
        () => enqueue(LEASE),
        () => true,
      );
      return renewLease(node);
    },
  };
}

/** Starts a node agent. Unless that was requested, it resolves once pods can be placed on its Node. */
export async function startNode(environment: Environment, options: NodeOptions): Promise<NodeAgent> {
  const { name } = options;
  const eventSource = { component: 'kubelet', host: name };
  const { agent } = await runController(
    { ...environment, activity: environment.activity.background },
    kubeletOf(name),
    {
      name,
      eventSource,
      setUp: (context: ControllerContext) => setUp(context, options),
    },
  );
  const nodes = environment.informers.of('v1', 'Node');
  if (!options.isRequested) await nodes.until(() => !nodes.get(name)?.spec.taints?.some(isNotReady));
  return agent;
}
