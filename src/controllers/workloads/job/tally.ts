// A pod is counted once, although it may be deleted: its uid goes into the Job's status, then it loses its finalizer,
// and then the uid becomes a number.
import type { Job } from '../../../api/generated/batch-v1.ts';
import type { Pod } from '../../../api/generated/core-v1.ts';
import { IndexSet } from '../../../rules/index-set.ts';
import { isPodActive, isPodTerminal } from '../../../rules/pod-status.ts';
import { earlierFailures, hasFailed, judge } from './failures.ts';
import { indexOf } from './indexes.ts';

export const TRACKING = 'batch.kubernetes.io/job-tracking';

export const isTracked = (pod: Pod | undefined): boolean => pod?.metadata.finalizers?.includes(TRACKING) ?? false;

export const isIndexed = ({ spec }: Job): boolean => spec.completionMode === 'Indexed';

export interface Tally {
  active: Pod[];
  terminating: Pod[];
  /** The pods that have ended and are not in the status yet. */
  newlySucceeded: Pod[];
  newlyFailed: Pod[];
  succeeded: number;
  failed: number;
  succeededIndexes: IndexSet;
  failedIndexes: IndexSet;
  /** For each index that is to be tried again, its last pod. That stays tracked until its successor has its counts. */
  awaitingRetry: Map<number, Pod>;
}

/** The tracked pods that the status does not name, and that have a valid index if they need one. */
export function uncounted(job: Job, pods: readonly Pod[]): Pod[] {
  const { succeeded = [], failed = [] } = job.status.uncountedTerminatedPods ?? {};
  const named = new Set([...succeeded, ...failed]);
  const counts = (pod: Pod): boolean => !isIndexed(job) || indexOf(pod, job.spec.completions ?? 0) !== undefined;
  return pods.filter((pod) => isTracked(pod) && !named.has(pod.metadata.uid ?? '') && counts(pod));
}

function tallyIndexes(job: Job, tally: Tally): void {
  const { completions = 0, backoffLimitPerIndex: limit } = job.spec;
  const at = (pod: Pod): number => indexOf(pod, completions) ?? -1;
  tally.succeededIndexes = tally.succeededIndexes.with(tally.newlySucceeded.map(at));
  tally.succeeded = tally.succeededIndexes.size;
  if (limit === undefined) return;
  const lastTries = tally.newlyFailed.filter((pod) => {
    const { action } = judge(job, pod);
    const isLast = action === 'FailIndex' || (action !== 'Ignore' && earlierFailures(pod)[0] >= limit);
    return isLast && !tally.succeededIndexes.has(at(pod));
  });
  tally.failedIndexes = tally.failedIndexes.with(lastTries.map(at));
  const { succeededIndexes, failedIndexes, awaitingRetry } = tally;
  const busy = new Set(tally.active.map(at));
  const tries = (pod: Pod): number => earlierFailures(pod).reduce((a, b) => a + b);
  for (const pod of tally.newlyFailed.toSorted((a, b) => tries(a) - tries(b))) {
    if (![busy, succeededIndexes, failedIndexes].some((set) => set.has(at(pod)))) awaitingRetry.set(at(pod), pod);
  }
}

export function tallyPods(job: Job, pods: readonly Pod[]): Tally {
  const { spec, status } = job;
  const { succeeded = [], failed = [] } = status.uncountedTerminatedPods ?? {};
  const fresh = uncounted(job, pods);
  const newlySucceeded = fresh.filter((pod) => pod.status.phase === 'Succeeded');
  const newlyFailed = fresh.filter((pod) => hasFailed(job, pod));
  const counted = newlyFailed.filter((pod) => judge(job, pod).action !== 'Ignore');
  const tally = {
    active: pods.filter(isPodActive),
    terminating: pods.filter((pod) => pod.metadata.deletionTimestamp && !isPodTerminal(pod)),
    newlySucceeded,
    newlyFailed,
    succeeded: (status.succeeded ?? 0) + succeeded.length + newlySucceeded.length,
    failed: (status.failed ?? 0) + failed.length + counted.length,
    succeededIndexes: IndexSet.parse(status.completedIndexes, spec.completions ?? 0),
    failedIndexes: IndexSet.parse(status.failedIndexes, spec.completions ?? 0),
    awaitingRetry: new Map(),
  };
  if (isIndexed(job)) tallyIndexes(job, tally);
  return tally;
}
