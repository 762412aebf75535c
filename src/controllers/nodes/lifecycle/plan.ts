import type { Node, NodeCondition, Taint } from '../../../api/generated/core-v1.ts';
import { formatTime } from '../../../api/time.ts';
import { findCondition, withCondition } from '../../../rules/conditions.ts';

type Test = (node: Node) => boolean;

const when =
  (type: string, status: string): Test =>
  (node) =>
    findCondition(node.status.conditions, type)?.status === status;

export const isNodeReady = when('Ready', 'True');

const UNREADY: [string, Test][] = [
  ['node.kubernetes.io/not-ready', when('Ready', 'False')],
  ['node.kubernetes.io/unreachable', when('Ready', 'Unknown')],
];

/** The taints that mirror a node's state, by effect. */
const MIRRORS = {
  NoSchedule: new Map<string, Test>([
    ...UNREADY,
    ['node.kubernetes.io/memory-pressure', when('MemoryPressure', 'True')],
    ['node.kubernetes.io/disk-pressure', when('DiskPressure', 'True')],
    ['node.kubernetes.io/pid-pressure', when('PIDPressure', 'True')],
    ['node.kubernetes.io/network-unavailable', when('NetworkUnavailable', 'True')],
    ['node.kubernetes.io/unschedulable', ({ spec }) => spec.unschedulable === true],
  ]),
  NoExecute: new Map(UNREADY),
};

/** The taints that the node should have. Without `mayEvict`, none of them drives pods out. */
export function planTaints(node: Node, mayEvict: boolean, now: number): Taint[] {
  let { taints = [] } = node.spec;
  for (const [effect, mirrors] of Object.entries(MIRRORS)) {
    for (const [key, applies] of mirrors) {
      const isIt = (taint: Taint): boolean => taint.key === key && taint.effect === effect;
      if (!applies(node) || (effect === 'NoExecute' && !mayEvict)) taints = taints.filter((taint) => !isIt(taint));
      else if (!taints.some(isIt)) taints = [...taints, { key, effect, timeAdded: formatTime(now) }];
    }
  }
  return taints;
}

/** The conditions of a node that has fallen silent. */
export function unknownConditions({ metadata, status }: Node, now: number): NodeCondition[] {
  let { conditions = [] } = status;
  for (const type of ['Ready', 'MemoryPressure', 'DiskPressure', 'PIDPressure']) {
    const old = findCondition(conditions, type);
    if (old?.status === 'Unknown') continue;
    const story = old
      ? { ...old, reason: 'NodeStatusUnknown', message: 'Kubelet stopped posting node status.' }
      : {
          lastHeartbeatTime: metadata.creationTimestamp ?? null,
          reason: 'NodeStatusNeverUpdated',
          message: 'Kubelet never posted node status.',
        };
    conditions = withCondition(conditions, { ...story, type, status: 'Unknown', lastTransitionTime: formatTime(now) });
  }
  return conditions;
}

/** The labels, with the older names of the architecture and the system in step. */
export function planLabels({ metadata: { labels } }: Node): Record<string, string> | undefined {
  const older = ['kubernetes.io/os', 'kubernetes.io/arch'].flatMap((key) =>
    labels?.[key] === undefined ? [] : [[`beta.${key}`, labels[key]]],
  );
  return labels && { ...labels, ...Object.fromEntries(older) };
}
