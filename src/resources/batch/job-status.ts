// Another controller may manage a Job, so its status is held to the invariants that the built-in one keeps. Each is
// checked only when something that it concerns has changed, so that a status which broke one can still be written.
import type { Job, JobStatus } from '../../api/generated/batch-v1.ts';
import { goValue } from '../../api/go-value.ts';
import type { Check } from '../../api/validation/check.ts';
import { deepEqual } from '../../base/json.ts';
import { isConditionTrue } from '../../rules/conditions.ts';
import { validateCounts } from '../counts.ts';
import { firstCommonIndex, parseIndexes } from './indexes.ts';

import { invalidWithoutValue } from './job-policies.ts';

const MET = 'SuccessCriteriaMet';

export const hasCondition = ({ status }: Job, type: string): boolean => isConditionTrue(status.conditions, type);

const isFinished = (job: Job): boolean => hasCondition(job, 'Complete') || hasCondition(job, 'Failed');

/** One status update, as the rules ask about it. */
interface Change {
  job: Job;
  old: Job;
  at: Check;
  has(type: string): boolean;
  /** Whether any of these conditions was turned on or off. */
  flipped(...types: string[]): boolean;
  changed(...fields: (keyof JobStatus)[]): boolean;
  refuseConditions(why: string): void;
}

function validateUncounted({ uncountedTerminatedPods }: JobStatus, parent: Check): void {
  const seen = new Set<string>();
  for (const outcome of ['succeeded', 'failed'] as const) {
    parent.field(`uncountedTerminatedPods.${outcome}`).each(uncountedTerminatedPods?.[outcome], (uid, at) => {
      if (uid) at.unique(uid, seen);
      else at.invalid(uid, 'must not be empty');
    });
  }
}

function validateOutcome({ job, at, has, flipped, changed, refuseConditions }: Change): void {
  const { completionTime, startTime } = job.status;
  const timeAt = at.field('completionTime');
  for (const other of ['Failed', 'FailureTarget']) {
    if (!flipped('Complete', other) || !has('Complete') || !has(other)) continue;
    refuseConditions(`cannot set Complete=True and ${other}=true conditions`);
  }
  if (flipped('Complete') || changed('completionTime')) {
    if (completionTime && !has('Complete'))
      timeAt.invalid(completionTime, 'cannot set completionTime when there is no Complete=True condition');
    if (!completionTime && has('Complete')) timeAt.required('completionTime is required for Complete jobs');
  }
  if (changed('startTime', 'completionTime') && startTime && completionTime && completionTime < startTime) {
    timeAt.invalid(completionTime, 'must be equal to or after `startTime`');
  }
  if (flipped('Failed', 'FailureTarget') && has('Failed') && !has('FailureTarget')) {
    refuseConditions('cannot set Failed=True condition without the FailureTarget=true condition');
  }
  if (flipped('Complete', MET) && has('Complete') && !has(MET)) {
    refuseConditions('cannot set Complete=True condition without the SuccessCriteriaMet=true condition');
  }
}

function validateFinished({ job, old, at, changed }: Change): void {
  if (!isFinished(job)) return;
  const { active, startTime, uncountedTerminatedPods: uncounted } = job.status;
  const due = (field: keyof JobStatus): boolean => !isFinished(old) || changed(field);
  if (due('active') && (active ?? 0) > 0) at.field('active').invalid(active, 'active>0 is invalid for finished job');
  const neverRan = at.release.has.jobsThatNeverStart && job.spec.suspend && job.spec.completions === 0;
  if (due('startTime') && !startTime && !neverRan)
    at.field('startTime').required('startTime is required for finished job');
  if (due('uncountedTerminatedPods') && (uncounted?.failed || uncounted?.succeeded)) {
    const shown = goValue('batch.v1.UncountedTerminatedPods', uncounted);
    at.field('uncountedTerminatedPods').invalid(shown, 'must be empty for finished job');
  }
}

function validateIndexes({ job: { spec, status }, at, changed }: Change): void {
  const { completedIndexes, failedIndexes } = status;
  const { completions } = spec;
  for (const field of ['completedIndexes', 'failedIndexes'] as const) {
    if (
      completions === undefined ||
      !changed(field) ||
      (field === 'failedIndexes' && spec.backoffLimitPerIndex === undefined)
    )
      continue;
    const parsed = parseIndexes(status[field] ?? '', completions);
    if (typeof parsed === 'string') at.field(field).invalid(status[field], `error parsing ${field}: ${parsed}`);
  }
  if (changed('completedIndexes') && completedIndexes && spec.completionMode !== 'Indexed') {
    at.field('completedIndexes').invalid(
      completedIndexes,
      'cannot set non-empty completedIndexes when non-indexed completion mode',
    );
  }
  if (changed('failedIndexes') && failedIndexes !== undefined && spec.backoffLimitPerIndex === undefined) {
    at.field('failedIndexes').invalid(
      failedIndexes,
      'cannot set non-null failedIndexes when backoffLimitPerIndex is null',
    );
  }
  if (completions === undefined || !changed('completedIndexes', 'failedIndexes')) return;
  const common = firstCommonIndex(completedIndexes ?? '', failedIndexes ?? '', completions);
  if (common !== undefined) {
    at.field('failedIndexes').invalid(failedIndexes, `failedIndexes and completedIndexes overlap at index: ${common}`);
  }
}

function validatePodCounts({ job, old, at, changed }: Change): void {
  const { terminating = 0, ready = 0, active = 0 } = job.status;
  if (isFinished(job) && (!isFinished(old) || changed('terminating')) && terminating > 0) {
    at.field('terminating').invalid(terminating, 'terminating>0 is invalid for finished job');
  }
  if (changed('ready', 'active') && job.status.ready !== undefined && ready > active) {
    at.field('ready').invalid(ready, 'cannot set more ready pods than active');
  }
}

function validateProgress({ job, old, at, has, changed, refuseConditions }: Change): void {
  const { spec, status } = job;
  for (const type of ['Failed', 'Complete', 'FailureTarget']) {
    if (hasCondition(old, type) && !has(type)) refuseConditions(`cannot disable the terminal ${type}=True condition`);
  }
  // An elastic Job forgets the successes of the indexes that it sheds.
  const elastic = spec.completionMode === 'Indexed' && spec.completions === spec.parallelism;
  for (const counter of elastic ? (['failed'] as const) : (['failed', 'succeeded'] as const)) {
    const count = status[counter] ?? 0;
    if (count < (old.status[counter] ?? 0)) at.field(counter).invalid(count, `cannot decrease the ${counter} counter`);
  }
  if (old.status.completionTime && status.completionTime && changed('completionTime')) {
    at.field('completionTime').invalid(status.completionTime, 'field is immutable');
  }
  const mayRestart = spec.suspend || (at.release.has.jobStartTimeOnResume && isResuming(job, old));
  if (old.status.startTime && changed('startTime') && !mayRestart) {
    at.field('startTime').required('startTime cannot be removed for unsuspended job');
  }
}

function validateSuccessKept({ old, has, refuseConditions }: Change): void {
  if (hasCondition(old, MET) && !has(MET)) refuseConditions('cannot disable the SuccessCriteriaMet=True condition');
  if (hasCondition(old, 'Complete') && !hasCondition(old, MET) && has(MET)) {
    refuseConditions('cannot set SuccessCriteriaMet=True for Job already has Complete=true conditions');
  }
}

const isResuming = (job: Job, old: Job): boolean =>
  hasCondition(old, 'Suspended') &&
  Boolean(job.status.conditions?.some(({ type, status }) => type === 'Suspended' && status === 'False'));

function validateSuccess({ job, has, refuseConditions }: Change): void {
  for (const other of ['Failed', 'FailureTarget']) {
    if (has(MET) && has(other)) refuseConditions(`cannot set SuccessCriteriaMet=True and ${other}=true conditions`);
  }
  if (job.spec.successPolicy && has('Complete') && !has(MET)) {
    refuseConditions('cannot set Complete=True for Job with SuccessPolicy unless SuccessCriteriaMet=True');
  }
}

/** The condition was first for Jobs with a success policy alone. Either of two gates extends it to all. */
function validateSuccessScope({ job: { spec }, old, at, has, refuseConditions }: Change): void {
  if (at.release.gates.JobPodReplacementPolicy || !has(MET) || hasCondition(old, MET)) return;
  if (spec.completionMode !== 'Indexed') refuseConditions('cannot set SuccessCriteriaMet to NonIndexed Job');
  if (!spec.successPolicy) refuseConditions('cannot set SuccessCriteriaMet=True for Job without SuccessPolicy');
}

export function validateJobStatus(job: Job, old: Job, at: Check): void {
  const change: Change = {
    job,
    old,
    at,
    has: (type) => hasCondition(job, type),
    flipped: (...types) => types.some((type) => hasCondition(job, type) !== hasCondition(old, type)),
    changed: (...fields) => fields.some((field) => !deepEqual(job.status[field], old.status[field])),
    refuseConditions: (why) => invalidWithoutValue(at.field('conditions'), why),
  };
  validateCounts(job.status, at, ['active', 'succeeded', 'failed', 'ready', 'terminating']);
  validateUncounted(job.status, at);
  const rules = at.release.gates.JobManagedBy
    ? [validateOutcome, validateFinished, validateIndexes, validatePodCounts, validateSuccess, validateProgress]
    : [validateSuccessScope, validateSuccess];
  for (const rule of [...rules, validateSuccessKept]) rule(change);
}
