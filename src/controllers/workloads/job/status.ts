import type { Job, JobCondition, JobStatus } from '../../../api/generated/batch-v1.ts';
import type { Pod } from '../../../api/generated/core-v1.ts';
import { formatTime } from '../../../api/time.ts';
import { findCondition, isConditionTrue, withCondition } from '../../../rules/conditions.ts';
import { isPodReady } from '../../../rules/pod-status.ts';
import { hasFailed, judge } from './failures.ts';
import { isIndexed, isTracked, type Tally, uncounted } from './tally.ts';
import type { Verdict } from './verdict.ts';

/** The most pods that a status names at once, so that it stays small enough to be stored. */
const MAX_UNCOUNTED = 5000;

function declaring(
  status: JobStatus,
  fields: Pick<JobCondition, 'type' | 'reason' | 'message'>,
  holds: boolean,
  now: number,
): JobStatus {
  const time = formatTime(now);
  const value = holds ? 'True' : 'False';
  if (findCondition(status.conditions, fields.type)?.status === value) return status;
  const condition = { ...fields, status: value, lastProbeTime: time, lastTransitionTime: time };
  return { ...status, conditions: withCondition(status.conditions, condition) };
}

/** Resuming restarts the deadline. */
export function withSuspension({ spec, status }: Job, now: number): JobStatus {
  const type = 'Suspended';
  if (spec.suspend) return declaring(status, { type, reason: 'JobSuspended', message: 'Job suspended' }, true, now);
  if (!isConditionTrue(status.conditions, type)) return status;
  const resumed = declaring(status, { type, reason: 'JobResumed', message: 'Job resumed' }, false, now);
  return { ...resumed, startTime: formatTime(now) };
}

const uidsOf = (pods: readonly Pod[]): string[] => pods.map(({ metadata }) => metadata.uid ?? '');
const joined = (old: string[] = [], pods: readonly Pod[]): string[] | undefined =>
  old.length + pods.length > 0 ? [...old, ...uidsOf(pods)] : undefined;

/** The status that names the pods which have ended, and the pods that may lose their finalizer once it is stored. */
export function recording(
  job: Job,
  pods: readonly Pod[],
  tally: Tally,
  verdict: Verdict | undefined,
  now: number,
): { status: JobStatus; release: Pod[]; isPartial: boolean } {
  const isOver = verdict !== undefined || job.metadata.deletionTimestamp !== undefined;
  const kept = new Set(tally.awaitingRetry.values());
  const ended = pods.filter(
    (pod) => isTracked(pod) && (isOver || pod.status.phase === 'Succeeded' || (hasFailed(job, pod) && !kept.has(pod))),
  );
  const release = ended.slice(0, MAX_UNCOUNTED);
  const fresh = uncounted(job, release);
  const failed = fresh.filter(
    (pod) =>
      pod.status.phase !== 'Succeeded' &&
      (hasFailed(job, pod) || verdict?.type === 'FailureTarget') &&
      judge(job, pod).action !== 'Ignore',
  );
  const old = job.status.uncountedTerminatedPods;
  const status: JobStatus = {
    ...(verdict ? declaring(job.status, verdict, true, now) : job.status),
    active: tally.active.length || undefined,
    ready: tally.active.filter(isPodReady).length,
    terminating: tally.terminating.length,
    uncountedTerminatedPods: {
      succeeded: joined(
        old?.succeeded,
        isIndexed(job) ? [] : fresh.filter(({ status }) => status.phase === 'Succeeded'),
      ),
      failed: joined(old?.failed, failed),
    },
  };
  if (isIndexed(job)) {
    status.succeeded = tally.succeeded || undefined;
    status.completedIndexes = String(tally.succeededIndexes) || undefined;
  }
  if (job.spec.backoffLimitPerIndex !== undefined) status.failedIndexes = String(tally.failedIndexes);
  return { status, release, isPartial: release.length < ended.length };
}

/** The status once the pods that it names have been released. With a verdict and no pod left running, it is final. */
export function counting(recorded: JobStatus, verdict: Verdict | undefined, now: number): JobStatus {
  const { succeeded = [], failed = [] } = recorded.uncountedTerminatedPods ?? {};
  const status = {
    ...recorded,
    succeeded: (recorded.succeeded ?? 0) + succeeded.length || undefined,
    failed: (recorded.failed ?? 0) + failed.length || undefined,
    uncountedTerminatedPods: {},
  };
  if (!verdict || status.active || status.terminating) return status;
  if (verdict.type === 'FailureTarget') return declaring(status, { ...verdict, type: 'Failed' }, true, now);
  return { ...declaring(status, { ...verdict, type: 'Complete' }, true, now), completionTime: formatTime(now) };
}
