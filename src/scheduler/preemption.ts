// Which pods of lower priority should go, so that a pod fits.
import { matchesSelector } from '../api/label-selector.ts';
import { own } from '../base/json.ts';
import { byNamespace } from '../client/indexes.ts';
import type { NodeInfo } from './cluster-state.ts';
import type { ClusterView, Refusal } from './plugin.ts';
import type { PodInfo } from './pod-info.ts';

export interface Eviction {
  nodeName: string;
  /** The most important first. */
  victims: PodInfo[];
  /** How many of them a disruption budget would have kept. */
  violations: number;
}

const startOf = ({ pod }: PodInfo): number => Date.parse(pod.status.startTime ?? '') || Number.MAX_SAFE_INTEGER;
const byImportance = (a: PodInfo, b: PodInfo): number => b.priority - a.priority || startOf(a) - startOf(b);

function beyondBudgets(pods: readonly PodInfo[], view: ClusterView): PodInfo[] {
  const allowed = new Map<unknown, number>();
  return pods.filter(({ pod: { metadata } }) => {
    const left = view.budgets
      .by(byNamespace, metadata.namespace)
      .filter(
        ({ spec, status }) =>
          matchesSelector(spec.selector, metadata.labels) && !own(status.disruptedPods, metadata.name ?? ''),
      )
      .map(
        (budget) => allowed.set(budget, (allowed.get(budget) ?? budget.status.disruptionsAllowed) - 1).get(budget) ?? 0,
      );
    return left.some((count) => count < 0);
  });
}

/**
 * Takes every lesser pod off the node and puts back as many as can stay, those that budgets protect first. Returns
 * the reasons if that would not help. The state is as before when it returns.
 */
export function selectVictims(
  podInfo: PodInfo,
  nodeInfo: NodeInfo,
  view: ClusterView,
  test: (nodeInfo: NodeInfo) => Refusal | undefined,
): Eviction | string[] {
  const { state } = view;
  const lesser = [...nodeInfo.pods.values()].filter(({ priority }) => priority < podInfo.priority).sort(byImportance);
  if (lesser.length === 0) return ['No preemption victims found for incoming pod'];
  for (const { pod } of lesser) state.remove(pod);
  const refusal = test(nodeInfo);
  const guarded = refusal ? [] : beyondBudgets(lesser, view);
  const victims = [...new Set([...guarded, ...lesser])].filter((other) => {
    state.place(other, nodeInfo.name);
    return !refusal && test(nodeInfo) && state.remove(other.pod);
  });
  for (const victim of victims) state.place(victim, nodeInfo.name);
  const violations = victims.filter((victim) => guarded.includes(victim)).length;
  return refusal?.reasons ?? { nodeName: nodeInfo.name, victims: victims.sort(byImportance), violations };
}

/** Compared item by item; the lower does less harm. */
const harmOf = ({ victims, violations }: Eviction): number[] => [
  violations,
  victims[0]?.priority ?? 0,
  victims.reduce((sum, { priority }) => sum + priority + 2 ** 31, 0),
  victims.length,
  victims[0] ? -startOf(victims[0]) : 0,
];

export const pickCandidate = (evictions: Eviction[]): Eviction | undefined =>
  evictions.sort((a, b) => {
    const other = harmOf(b);
    return (
      harmOf(a)
        .map((harm, index) => harm - (other[index] ?? 0))
        .find(Boolean) ?? 0
    );
  })[0];
