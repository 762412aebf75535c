import type { Binding, Node, Pod } from '../api/generated/core-v1.ts';
import { keyOf } from '../api/object.ts';
import { deepEqual } from '../base/json.ts';
import { type ControllerContext, type Reconciler, runController, type Trigger } from '../client/controller.ts';
import type { Environment } from '../client/environment.ts';
import { stamped, withCondition } from '../rules/conditions.ts';
import { isPodActive, isPodTerminal } from '../rules/pod-status.ts';
import { ClusterState, type Demand, demandOf } from './cluster-state.ts';
import { plan } from './plan.ts';
import { unheededFields } from './unheeded.ts';
import { WaitingRoom } from './waiting-room.ts';

const NAME = 'default-scheduler';

const awaitsPlacement = (pod: Pod): boolean =>
  !pod.spec.nodeName && pod.spec.schedulerName === NAME && !pod.spec.schedulingGates?.length && isPodActive(pod);

const offerOf = (node?: Node): unknown => node && [node.metadata.labels, node.spec, node.status.allocatable];

function setUp({ collection, clock, events }: ControllerContext): Reconciler {
  const pods = collection('v1', 'Pod');
  const nodes = collection('v1', 'Node');
  const state = new ClusterState();
  const waiting = new WaitingRoom();
  let cursor = 0;

  /** Keeps the totals true, and returns whether room may have been freed. */
  function account(pod: Pod, gone: boolean): boolean {
    if (gone || isPodTerminal(pod)) return state.remove(pod);
    const { nodeName } = pod.spec;
    const known = state.placed(pod);
    if (!nodeName) return false;
    if (known && deepEqual(known.spec, pod.spec)) {
      known.pod = pod;
      return false;
    }
    const demand = demandOf(pod);
    state.place(demand, nodeName);
    return [...(known?.requests ?? [])].some(([name, amount]) => (demand.requests.get(name) ?? 0) < amount);
  }

  let retryWaiting = (): void => {};
  const changes: Trigger = async (enqueue) => {
    retryWaiting = () => waiting.release(enqueue, clock.now());
    nodes.cache.subscribe(({ object, old, current }) => {
      if (deepEqual(offerOf(old), offerOf(current))) return;
      state.setNode(keyOf(object.metadata), current);
      if (current) retryWaiting();
    });
    pods.cache.subscribe(({ object, old, current }) => {
      const key = keyOf(object.metadata);
      if (!current || !awaitsPlacement(current)) waiting.forget(key);
      else if (!deepEqual(old?.spec, current.spec)) enqueue(key);
      if (account(object, !current)) retryWaiting();
    });
  };

  async function bind(demand: Demand, nodeName: string): Promise<void> {
    const { pod } = demand;
    const { name, namespace, uid } = pod.metadata;
    // The room is taken before the write, so that the pods placed meanwhile do not count on it.
    state.place({ ...demand, spec: { ...demand.spec, nodeName } }, nodeName);
    try {
      const binding = { metadata: { name, namespace, uid }, target: { kind: 'Node', name: nodeName } };
      await pods.api.subresource<Binding>('binding').create(pod.metadata, binding);
    } catch (error) {
      // Someone else may have bound it, to this node or another.
      state.remove(pod);
      const latest = pods.cache.get(keyOf(pod.metadata));
      if (latest) account(latest, false);
      retryWaiting();
      throw error;
    }
    const message = `Successfully assigned ${namespace}/${name} to ${nodeName}`;
    events.normal(pods.reference(pod), 'Scheduled', message, 'Binding');
    const unheeded = unheededFields(pod.spec).join(', ');
    if (unheeded)
      events.warning(
        pods.reference(pod),
        'NotSupported',
        `Coracle placed this pod without regard to its ${unheeded}`,
        'Binding',
      );
  }

  async function refuse(pod: Pod, message: string): Promise<void> {
    waiting.admit(keyOf(pod.metadata), clock.now());
    events.warning(pods.reference(pod), 'FailedScheduling', message, 'Scheduling');
    const observedGeneration = pod.metadata.generation;
    const verdict = { type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message, observedGeneration };
    const condition = stamped(pod.status.conditions, { ...verdict, lastProbeTime: null }, clock.now());
    const conditions = withCondition(pod.status.conditions, condition);
    if (deepEqual(conditions, pod.status.conditions)) return;
    await pods.update({ ...pod, status: { ...pod.status, conditions } }, 'status');
  }

  return {
    triggers: [changes],
    // Each decision is made in one synchronous step; only the writes overlap.
    concurrency: 256,
    async reconcile(key) {
      const pod = pods.cache.get(key);
      if (!pod || !awaitsPlacement(pod) || state.placed(pod)) return;
      const demand = demandOf(pod);
      const placement = plan(demand, state.hosts, cursor);
      if ('unschedulable' in placement) return refuse(pod, placement.unschedulable);
      cursor = (cursor + placement.examined) % state.hosts.length;
      return bind(demand, placement.nodeName);
    },
  };
}

export async function startScheduler(environment: Environment): Promise<void> {
  const eventSource = { component: NAME, host: 'coracle' };
  await runController(environment, 'kube-scheduler', { name: NAME, eventSource, setUp });
}
