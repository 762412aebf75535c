import type { Node } from '../../../api/generated/core-v1.ts';
import { formatTime } from '../../../api/time.ts';
import { deepEqual } from '../../../base/json.ts';
import type { Indexer } from '../../../client/cache.ts';
import {
  type Controller,
  type ControllerContext,
  type Enqueue,
  on,
  type Reconciler,
} from '../../../client/controller.ts';
import { byNode, keysOf } from '../../../client/indexes.ts';
import { findCondition } from '../../../rules/conditions.ts';
import { isPodReady } from '../../../rules/pod-status.ts';
import { Heartbeats } from './heartbeats.ts';
import { isNodeReady, planLabels, planTaints, unknownConditions } from './plan.ts';

const GRACE_MS = 50_000;
const FIRST_GRACE_MS = 60_000;

const byReadiness: Indexer<Node> = (node) => [String(isNodeReady(node))];
const readinessOf = (node: Node | undefined) => findCondition(node?.status.conditions, 'Ready');

function setUp({ collection, clock, events }: ControllerContext): Reconciler {
  const nodes = collection('v1', 'Node');
  const pods = collection('v1', 'Pod');
  const leases = collection('coordination.k8s.io/v1', 'Lease');
  let enqueue: Enqueue = () => {};
  const heartbeats = new Heartbeats(clock, (name) => enqueue(name));
  const hear = (node: Node): void =>
    heartbeats.hear(node.metadata.name ?? '', readinessOf(node) ? GRACE_MS : FIRST_GRACE_MS);

  async function markPodsUnready(name: string): Promise<void> {
    for (const pod of pods.cache.by(byNode, name).filter(isPodReady)) {
      const conditions = [{ type: 'Ready', status: 'False', lastTransitionTime: formatTime(clock.now()) }];
      await pods.patch(pod, { status: { conditions } }, 'status');
      events.warning(pods.reference(pod), 'NodeNotReady', 'Node is not ready');
    }
  }

  return {
    triggers: [
      async (add) => {
        enqueue = add;
      },
      on(nodes, ({ object, old, current }) => {
        const { name = '' } = object.metadata;
        const subject = nodes.reference(object);
        if (!current) heartbeats.forget(name);
        else if (!old || readinessOf(old)?.lastHeartbeatTime !== readinessOf(current)?.lastHeartbeatTime) hear(current);
        if (!old) events.normal(subject, 'RegisteredNode', `Node ${name} event: Registered Node ${name} in Controller`);
        if (!current)
          events.normal(subject, 'RemovingNode', `Node ${name} event: Removing Node ${name} from Controller`);
        const [was, is] = [old, current].map((node) => !!node && isNodeReady(node));
        if (was && current && !is) events.normal(subject, 'NodeNotReady', `Node ${name} status is now: NodeNotReady`);
        return was === is ? [name] : [name, ...keysOf(nodes.cache.by(byReadiness, 'false'))];
      }),
      // A renewal only moves the deadline.
      on(leases, ({ current }) => {
        const { name = '', namespace } = current?.metadata ?? {};
        const node = namespace === 'kube-node-lease' ? nodes.cache.get(name) : undefined;
        if (node) hear(node);
        return [];
      }),
    ],
    concurrency: 64,
    async reconcile(name) {
      let node = nodes.cache.get(name);
      if (!node) return;
      const now = clock.now();
      const conditions = heartbeats.isSilent(name) ? unknownConditions(node, now) : node.status.conditions;
      if (!deepEqual(conditions, node.status.conditions))
        node = await nodes.update({ ...node, status: { ...node.status, conditions } }, 'status');
      // If no node at all is ready, the fault is more likely to be ours.
      const taints = planTaints(node, nodes.cache.has(byReadiness, 'true'), now);
      const labels = planLabels(node);
      if (!deepEqual([taints, labels], [node.spec.taints ?? [], node.metadata.labels]))
        await nodes.update({ ...node, metadata: { ...node.metadata, labels }, spec: { ...node.spec, taints } });
      if (readinessOf(node) && !isNodeReady(node)) await markPodsUnready(name);
    },
  };
}

export const nodeLifecycleController: Controller = {
  name: 'node-lifecycle-controller',
  eventSource: { component: 'node-controller' },
  setUp,
};
