import type { Pod } from '../../../api/generated/core-v1.ts';
import type { PodDisruptionBudget, PodDisruptionBudgetStatus } from '../../../api/generated/policy-v1.ts';
import { own } from '../../../base/json.ts';
import { stamped, withCondition } from '../../../rules/conditions.ts';
import { isPodReady } from '../../../rules/pod-status.ts';
import { goSelector } from '../../../rules/selector-text.ts';
import { shareOf } from '../../../rules/share.ts';

/** How long an eviction, or the mark that announces one, may go without its deletion. */
export const PATIENCE_MS = 120_000;

/** Whether the budget is a share of what the pods' controllers want, and not a plain number. */
export const isRelative = ({ spec }: PodDisruptionBudget): boolean =>
  spec.maxUnavailable !== undefined || typeof spec.minAvailable === 'string';

export function unmanagedWarning({ spec }: PodDisruptionBudget): string {
  return [
    `Pods selected by this PodDisruptionBudget (selector: ${goSelector(spec.selector)}) were found to be unmanaged.`,
    'As a result, the status of the PDB cannot be calculated correctly, which may result in undefined behavior.',
    'To account for these pods please set ".spec.minAvailable" field of the PDB to an integer value.',
  ].join(' ');
}

export function concluding(
  status: PodDisruptionBudgetStatus,
  now: number,
  failure?: string,
): PodDisruptionBudgetStatus {
  const allows = status.disruptionsAllowed > 0;
  const condition = {
    type: 'DisruptionAllowed',
    status: allows ? 'True' : 'False',
    reason: failure ? 'SyncFailed' : allows ? 'SufficientPods' : 'InsufficientPods',
    message: failure ?? '',
    observedGeneration: status.observedGeneration,
  };
  return { ...status, conditions: withCondition(status.conditions, stamped(status.conditions, condition, now)) };
}

export function planStatus(
  budget: PodDisruptionBudget,
  pods: readonly Pod[],
  replicas: number,
  now: number,
): PodDisruptionBudgetStatus {
  const { metadata, spec, status } = budget;
  const expectedPods = isRelative(budget) ? replicas : spec.minAvailable === undefined ? 0 : pods.length;
  const desiredHealthy =
    spec.maxUnavailable === undefined
      ? shareOf(expectedPods, spec.minAvailable, Math.ceil)
      : Math.max(0, expectedPods - shareOf(expectedPods, spec.maxUnavailable, Math.ceil));
  const staying = pods.filter((pod) => !pod.metadata.deletionTimestamp);
  const evictedAt = ({ metadata: { name = '' } }: Pod): string => own(status.disruptedPods, name) ?? '';
  const evicted = staying.filter((pod) => Date.parse(evictedAt(pod)) + PATIENCE_MS > now);
  const currentHealthy = staying.filter((pod) => isPodReady(pod) && !evicted.includes(pod)).length;
  const counted = {
    conditions: status.conditions,
    observedGeneration: metadata.generation,
    disruptedPods:
      evicted.length > 0 ? Object.fromEntries(evicted.map((pod) => [pod.metadata.name, evictedAt(pod)])) : undefined,
    disruptionsAllowed: expectedPods > 0 ? Math.max(0, currentHealthy - desiredHealthy) : 0,
  };
  return concluding({ ...counted, currentHealthy, desiredHealthy, expectedPods }, now);
}
