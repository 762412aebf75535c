import type { Node, Taint } from '../../api/generated/core-v1.ts';
import { formatTime } from '../../api/time.ts';
import { type Controller, on } from '../../client/controller.ts';
import { findCondition } from '../../rules/conditions.ts';

const when =
  (type: string, status: string) =>
  (node: Node): boolean =>
    findCondition(node.status.conditions, type)?.status === status;

/** The NoSchedule taints that mirror a node's state. */
const MIRRORS = new Map<string, (node: Node) => boolean>([
  ['node.kubernetes.io/not-ready', when('Ready', 'False')],
  ['node.kubernetes.io/unreachable', when('Ready', 'Unknown')],
  ['node.kubernetes.io/memory-pressure', when('MemoryPressure', 'True')],
  ['node.kubernetes.io/disk-pressure', when('DiskPressure', 'True')],
  ['node.kubernetes.io/pid-pressure', when('PIDPressure', 'True')],
  ['node.kubernetes.io/network-unavailable', when('NetworkUnavailable', 'True')],
  ['node.kubernetes.io/unschedulable', ({ spec }) => spec.unschedulable === true],
]);

/** The taints that the node should have, or undefined if it has them. */
function planTaints(node: Node, now: number): Taint[] | undefined {
  const { taints = [] } = node.spec;
  const effect = 'NoSchedule';
  const kept = taints.filter((taint) => taint.effect !== effect || (MIRRORS.get(taint.key)?.(node) ?? true));
  const added = [...MIRRORS]
    .filter(([key, applies]) => applies(node) && !kept.some((taint) => taint.key === key && taint.effect === effect))
    .map(([key]) => ({ key, effect, timeAdded: formatTime(now) }));
  return added.length > 0 || kept.length < taints.length ? [...kept, ...added] : undefined;
}

export const nodeLifecycleController: Controller = {
  name: 'node-lifecycle-controller',
  setUp({ collection, clock }) {
    const nodes = collection('v1', 'Node');
    return {
      triggers: [on(nodes)],
      concurrency: 64,
      async reconcile(name) {
        const node = nodes.cache.get(name);
        const taints = node && planTaints(node, clock.now());
        if (taints) await nodes.update({ ...node, spec: { ...node.spec, taints } });
      },
    };
  },
};
