// What a failed pod means for its Job.
import type { Job, PodFailurePolicyRule } from '../../../api/generated/batch-v1.ts';
import type { Pod } from '../../../api/generated/core-v1.ts';
import { keyOf } from '../../../api/object.ts';
import { backOffDelay } from '../../../base/back-off.ts';
import { findCondition } from '../../../rules/conditions.ts';

export const FAILURE_COUNT = 'batch.kubernetes.io/job-index-failure-count';
export const IGNORED_COUNT = 'batch.kubernetes.io/job-index-ignored-failure-count';
const RETRY = { firstMs: 10_000, longestMs: 600_000 };

export const waitsForTermination = ({ spec }: Job): boolean => spec.podReplacementPolicy === 'Failed';

/** Unless the Job waits for its pods to end, one that is being deleted has failed already. */
export const hasFailed = (job: Job, { metadata, status }: Pod): boolean =>
  status.phase === 'Failed' ||
  (!!metadata.deletionTimestamp && status.phase !== 'Succeeded' && !waitsForTermination(job));

function evidenceFor({ onExitCodes, onPodConditions }: PodFailurePolicyRule, pod: Pod): string | undefined {
  const { conditions, containerStatuses = [], initContainerStatuses = [] } = pod.status;
  if (!onExitCodes) {
    const met = onPodConditions?.find(({ type, status }) => findCondition(conditions, type)?.status === status);
    return met && `Pod ${keyOf(pod.metadata)} has condition ${met.type}`;
  }
  const { containerName, operator, values } = onExitCodes;
  for (const { name, state } of [...containerStatuses, ...initContainerStatuses]) {
    const code = state.terminated?.exitCode;
    if (code && (containerName ?? name) === name && (values ?? []).includes(code) === (operator === 'In'))
      return `Container ${name} for pod ${keyOf(pod.metadata)} failed with exit code ${code}`;
  }
  return undefined;
}

/** The action of the first rule of the failure policy that the pod meets. */
export function judge({ spec }: Job, pod: Pod): { action: string; message?: string } {
  for (const [index, rule] of (spec.podFailurePolicy?.rules ?? []).entries()) {
    const evidence = evidenceFor(rule, pod);
    if (evidence) return { action: rule.action, message: `${evidence} matching ${rule.action} rule at index ${index}` };
  }
  return { action: 'Count' };
}

/** How often the pod's index had failed before it: counted, and ignored. */
export const earlierFailures = ({ metadata: { annotations } }: Pod): [counted: number, ignored: number] => [
  Number(annotations?.[FAILURE_COUNT]) || 0,
  Number(annotations?.[IGNORED_COUNT]) || 0,
];

export function endOf({ metadata, status }: Pod): number {
  const ends = (status.containerStatuses ?? []).map(({ state }) => Date.parse(state.terminated?.finishedAt ?? ''));
  if (ends.length > 0 && ends.every(Number.isFinite)) return Math.max(...ends);
  const ready = findCondition(status.conditions, 'Ready');
  if (ready?.status === 'False' && ready.lastTransitionTime) return Date.parse(ready.lastTransitionTime);
  const { deletionTimestamp, deletionGracePeriodSeconds = 0, creationTimestamp } = metadata;
  if (deletionTimestamp) return Date.parse(deletionTimestamp) - Number(deletionGracePeriodSeconds) * 1000;
  return Date.parse(creationTimestamp ?? '');
}

/** The failures since the last success. */
export interface Streak {
  count: number;
  last: number;
}

export const NO_FAILURES: Streak = { count: 0, last: 0 };

const later = (a: number, b: number): number => Math.max(a, b);

export function extendStreak(streak: Streak, succeeded: readonly Pod[], failed: readonly Pod[]): Streak {
  const lastSuccess = succeeded.map(endOf).reduce(later, -Infinity);
  const since = failed.map(endOf).filter((end) => end > lastSuccess);
  const { count, last } = succeeded.length > 0 ? NO_FAILURES : streak;
  return { count: count + since.length, last: since.reduce(later, last) };
}

export const retryAt = ({ count, last }: Streak): number => last + backOffDelay(RETRY, count);
