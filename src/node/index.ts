import type { Node, Taint } from '../api/generated/core-v1.ts';
import type { NodeApi } from '../api/node-api.ts';
import { deepEqual } from '../base/json.ts';
import { type ControllerContext, type Enqueue, type Reconciler, runController } from '../client/controller.ts';
import type { Environment } from '../client/environment.ts';
import { byName, byNode } from '../client/indexes.ts';
import type { ContainerRuntime } from '../runtime/runtime.ts';
import { leaseRenewer, RENEW_EVERY_MS } from './heartbeat.ts';
import { readLog } from './logs.ts';
import { freePodCidr, newNode, nodeStatus } from './node-object.ts';
import { PodWorker, podKey } from './pod-worker.ts';

export interface NodeOptions {
  name: string;
  /** Distinguishes the nodes of one process, from 0. It decides their addresses. */
  index: number;
  runtime: ContainerRuntime;
  /** For when no node-lifecycle-controller runs to lift the taint that a new Node is given. */
  untaintsItself?: boolean;
}

// The agent's other keys are pods, which have a space in them.
const STATUS = 'status';
const LEASE = 'lease';

const isNotReady = ({ key, effect }: Taint): boolean =>
  key === 'node.kubernetes.io/not-ready' && effect === 'NoSchedule';

async function setUp(context: ControllerContext, options: NodeOptions): Promise<Reconciler & { api: NodeApi }> {
  const { collection, clock, events, signal } = context;
  const { name, index } = options;
  const nodes = collection('v1', 'Node');
  const pods = collection('v1', 'Pod');
  await Promise.all([nodes.cache.synced(), pods.cache.synced()]);

  let enqueue: Enqueue = () => {};
  const existing = nodes.cache.get(name);
  const podCidr = existing?.spec.podCIDR ?? freePodCidr(nodes.cache, index);
  const runtime = await options.runtime.open({
    name,
    index,
    podCidr,
    pods: pods.cache.by(byNode, name),
    onChange: (pod) => enqueue(podKey(pod)),
    warn: (pod, reason, message) => events.warning(pods.reference(pod), reason, message),
    signal,
  });
  const node = existing ?? (await nodes.create(newNode(name, podCidr, runtime.machine, clock.now())));
  if (options.untaintsItself && node.spec.taints?.some(isNotReady))
    await nodes.api.patch({ name }, { spec: { taints: node.spec.taints.filter((taint) => !isNotReady(taint)) } });
  // A kubelet gives its node's name as the uid, and kubectl looks for that.
  events.normal({ kind: 'Node', name, uid: name }, 'Starting', 'Starting kubelet.');

  const worker = new PodWorker(context, pods, runtime);
  const renewLease = leaseRenewer(context);

  async function reportStatus(node: Node): Promise<void> {
    const status = nodeStatus(name, runtime.machine, node.status, clock.now());
    if (!deepEqual(status, node.status)) await nodes.update({ ...node, status }, 'status');
  }

  async function changes(add: Enqueue): Promise<void> {
    enqueue = add;
    nodes.cache.subscribeTo(byName, name, ({ old }) => {
      add(STATUS);
      if (!old) add(LEASE);
    });
    pods.cache.subscribeTo(byNode, name, ({ object }) => add(podKey(object.metadata)));
    for (const pod of await runtime.listSandboxes()) add(podKey(pod));
  }

  return {
    api: {
      logs: async (pod, container, wanted, until) =>
        readLog(runtime, await worker.observe(pod), container, wanted, until),
      usage: (measured) => Promise.all(measured.map((pod) => runtime.usage(pod).catch(() => []))),
    },
    triggers: [changes],
    // A pod that is slow to start or stop must hold up neither the others nor the heartbeat.
    concurrency: Infinity,
    async reconcile(key) {
      if (key !== STATUS && key !== LEASE) return worker.reconcile(key);
      // As with a kubelet, a Node that someone deletes stays deleted until the agent restarts.
      const node = nodes.cache.get(name);
      if (!node) return;
      if (key === STATUS) return reportStatus(node);
      // Asked for first, so that failures never back off for longer than one period.
      enqueue(LEASE, RENEW_EVERY_MS);
      return renewLease(node);
    },
  };
}

/** Starts a node agent. Resolves once pods can be placed on its Node. */
export async function startNode(environment: Environment, options: NodeOptions): Promise<NodeApi> {
  const { name } = options;
  const eventSource = { component: 'kubelet', host: name };
  const { api } = await runController(environment, 'kubelet', {
    name,
    eventSource,
    setUp: (context: ControllerContext) => setUp(context, options),
  });
  const nodes = environment.informers.of('v1', 'Node');
  await nodes.until(() => !nodes.get(name)?.spec.taints?.some(isNotReady));
  return api;
}
