import type { Job } from '../../../api/generated/batch-v1.ts';
import type { Pod } from '../../../api/generated/core-v1.ts';
import { findCondition } from '../../../rules/conditions.ts';
import { IndexSet } from '../../../rules/index-set.ts';
import { judge } from './failures.ts';
import type { Tally } from './tally.ts';

/** How the Job is to end, once its pods have. */
export interface Verdict {
  type: 'SuccessCriteriaMet' | 'FailureTarget';
  reason?: string;
  message?: string;
}

const failure = (reason: string, message?: string): Verdict => ({ type: 'FailureTarget', reason, message });
const success = (reason: string, message: string): Verdict => ({ type: 'SuccessCriteriaMet', reason, message });

export function deadlineOf({ spec, status }: Job): number {
  if (spec.activeDeadlineSeconds === undefined || spec.suspend || !status.startTime) return Infinity;
  return Date.parse(status.startTime) + Number(spec.activeDeadlineSeconds) * 1000;
}

function restartsTooOften({ spec }: Job, pods: readonly Pod[]): boolean {
  if (spec.template.spec.restartPolicy !== 'OnFailure') return false;
  const statuses = pods.flatMap(({ status }) => [
    ...(status.initContainerStatuses ?? []),
    ...(status.containerStatuses ?? []),
  ]);
  return statuses.reduce((sum, { restartCount }) => sum + restartCount, 0) >= Math.max(spec.backoffLimit ?? 0, 1);
}

function failureOf(job: Job, tally: Tally, now: number): Verdict | undefined {
  const { backoffLimit = 0, maxFailedIndexes = Infinity, completions = 0 } = job.spec;
  const fatal = tally.newlyFailed.map((pod) => judge(job, pod)).find(({ action }) => action === 'FailJob');
  if (fatal) return failure('PodFailurePolicy', fatal.message);
  if (tally.failed > backoffLimit || restartsTooOften(job, [...tally.active, ...tally.terminating]))
    return failure('BackoffLimitExceeded', 'Job has reached the specified backoff limit');
  if (now >= deadlineOf(job)) return failure('DeadlineExceeded', 'Job was active longer than specified deadline');
  const { size } = tally.failedIndexes;
  if (size > maxFailedIndexes)
    return failure('MaxFailedIndexesExceeded', 'Job has exceeded the specified maximal number of failed indexes');
  return size > 0 && size + tally.succeeded >= completions
    ? failure('FailedIndexes', 'Job has failed indexes')
    : undefined;
}

function successOf({ spec }: Job, { succeeded, succeededIndexes: done, active }: Tally): Verdict | undefined {
  const matched = (spec.successPolicy?.rules ?? []).findIndex(({ succeededIndexes, succeededCount }) => {
    const named = succeededIndexes === undefined ? done : IndexSet.parse(succeededIndexes, spec.completions ?? 0);
    return done.size > 0 && named.countCommon(done) >= (succeededCount ?? named.size);
  });
  if (matched >= 0) return success('SuccessPolicy', `Matched rules at index ${matched}`);
  const isComplete = active.length === 0 && succeeded >= (spec.completions ?? 1);
  return isComplete ? success('CompletionsReached', 'Reached expected number of succeeded pods') : undefined;
}

/** Without a number of completions, a Job that has had a success is complete once its other pods are stopped. */
export const endsBySuspension = ({ spec }: Job, { succeeded }: Tally): boolean =>
  !!spec.suspend && spec.completions === undefined && succeeded > 0;

export function verdictOn(job: Job, tally: Tally, now: number): Verdict | undefined {
  for (const type of ['SuccessCriteriaMet', 'FailureTarget'] as const) {
    const given = findCondition(job.status.conditions, type);
    if (given?.status === 'True') return { type, reason: given.reason, message: given.message };
  }
  return failureOf(job, tally, now) ?? successOf(job, tally);
}
