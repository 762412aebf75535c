import type { CronJob, CronJobStatus, Job } from '../../../api/generated/batch-v1.ts';
import type { ObjectReference } from '../../../api/generated/core-v1.ts';
import { keyOf } from '../../../api/object.ts';
import { formatTime } from '../../../api/time.ts';
import { deepEqual } from '../../../base/json.ts';
import { messageOf } from '../../../base/log.ts';
import {
  type Controller,
  type ControllerContext,
  type Enqueue,
  on,
  type Reconciler,
} from '../../../client/controller.ts';
import { byOwner } from '../../../client/indexes.ts';
import { isRace } from '../../../client/work-queue.ts';
import { controllerOf, controllerReference, isControlledBy } from '../../../rules/ownership.ts';
import { finishOf } from '../job/finish.ts';
import { formatZoned, timingOf } from './schedule.ts';

function jobFor(cronJob: CronJob, due: number): Job {
  const { name, namespace } = cronJob.metadata;
  const { metadata, spec } = cronJob.spec.jobTemplate;
  const scheduled = { 'batch.kubernetes.io/cronjob-scheduled-timestamp': formatZoned(due, cronJob.spec.timeZone) };
  return {
    metadata: {
      // The name is what keeps one time from getting two Jobs.
      name: `${name}-${Math.floor(due / 60_000)}`,
      namespace,
      labels: metadata.labels,
      annotations: { ...metadata.annotations, ...scheduled },
      ownerReferences: [controllerReference('batch/v1', 'CronJob', cronJob)],
    },
    spec,
    status: {},
  };
}

/** The finished Jobs beyond the history limits. */
function expiredJobs({ spec }: CronJob, owned: Job[]): Job[] {
  const start = ({ metadata, status }: Job): string => `${status.startTime ?? '~'} ${metadata.name}`;
  const beyond = (type: string, limit = Infinity): Job[] =>
    owned
      .filter((job) => finishOf(job)?.type === type)
      .sort((a, b) => (start(a) < start(b) ? 1 : -1))
      .slice(limit);
  return [...beyond('Complete', spec.successfulJobsHistoryLimit), ...beyond('Failed', spec.failedJobsHistoryLimit)];
}

function setUp({ collection, clock, events }: ControllerContext): Reconciler {
  const cronJobs = collection('batch/v1', 'CronJob');
  const jobs = collection('batch/v1', 'Job');

  async function remove(subject: ObjectReference, job: Job): Promise<void> {
    if (await jobs.delete(job, { propagationPolicy: 'Background' }))
      events.normal(subject, 'SuccessfulDelete', `Deleted job ${job.metadata.name}`);
  }

  /** Brings the status up to date with the Jobs that exist. */
  function review(cronJob: CronJob, owned: Job[], expired: Job[]): CronJobStatus {
    const subject = cronJobs.reference(cronJob);
    let { active = [], lastSuccessfulTime } = cronJob.status;
    for (const job of owned) {
      const { completionTime } = job.status;
      if (completionTime && completionTime > (lastSuccessfulTime ?? '')) lastSuccessfulTime = completionTime;
      if (!finishOf(job) && !job.metadata.deletionTimestamp && !active.some(({ uid }) => uid === job.metadata.uid))
        events.warning(
          subject,
          'UnexpectedJob',
          `Saw a job that the controller did not create or forgot: ${job.metadata.name}`,
        );
    }
    active = active.filter((reference) => {
      if (expired.some(({ metadata }) => metadata.uid === reference.uid)) return false;
      const job = jobs.cache.get(keyOf(reference));
      const finish = job && finishOf(job);
      if (!job) events.normal(subject, 'MissingJob', `Active job went missing: ${reference.name}`);
      if (finish)
        events.normal(subject, 'SawCompletedJob', `Saw completed job: ${reference.name}, condition: ${finish.type}`);
      return job && !finish;
    });
    return { ...cronJob.status, active: active.length > 0 ? active : undefined, lastSuccessfulTime };
  }

  async function launch(cronJob: CronJob, status: CronJobStatus, due: number): Promise<CronJobStatus> {
    const subject = cronJobs.reference(cronJob);
    const { concurrencyPolicy } = cronJob.spec;
    const wanted = jobFor(cronJob, due);
    let job = jobs.cache.get(keyOf(wanted.metadata));
    let { active = [] } = status;
    if (job && (!isControlledBy(job, cronJob) || active.some(({ name }) => name === wanted.metadata.name)))
      return status;
    if (concurrencyPolicy === 'Forbid' && active.length > 0) {
      const message = 'Not starting job because prior execution is running and concurrency policy is Forbid';
      events.normal(subject, 'JobAlreadyActive', message);
      return status;
    }
    if (concurrencyPolicy === 'Replace') {
      for (const old of active.flatMap((reference) => jobs.cache.get(keyOf(reference)) ?? []))
        await remove(subject, old);
      active = [];
    }
    try {
      job ??= await jobs.create(wanted);
    } catch (error) {
      if (!isRace(error)) events.warning(subject, 'FailedCreate', `Error creating job: ${messageOf(error)}`);
      throw error;
    }
    events.normal(subject, 'SuccessfulCreate', `Created job ${job.metadata.name}`);
    return { ...status, active: [...active, jobs.reference(job)], lastScheduleTime: formatTime(due) };
  }

  /** A new schedule counts from its next time, unless something else happens before that. */
  async function changes(enqueue: Enqueue): Promise<void> {
    cronJobs.cache.subscribe(({ object, old }) => {
      const isRescheduled =
        old && (old.spec.schedule !== object.spec.schedule || old.spec.timeZone !== object.spec.timeZone);
      const now = clock.now();
      enqueue(keyOf(object.metadata), isRescheduled ? (timingOf(object, now).upcoming ?? now) - now : 0);
    });
  }

  return {
    triggers: [
      changes,
      on(jobs, ({ object }) => {
        const owner = controllerOf(object);
        return owner?.kind === 'CronJob' ? [keyOf({ ...object.metadata, name: owner.name })] : [];
      }),
    ],
    async reconcile(key) {
      const cronJob = cronJobs.cache.get(key);
      if (!cronJob) return;
      const subject = cronJobs.reference(cronJob);
      const owned = jobs.cache.by(byOwner, subject.uid).filter((job) => isControlledBy(job, cronJob));
      const expired = expiredJobs(cronJob, owned);
      for (const job of expired) await remove(subject, job);
      let status = review(cronJob, owned, expired);
      const isPaused = cronJob.spec.suspend || cronJob.metadata.deletionTimestamp;
      const timing = isPaused ? undefined : timingOf(cronJob, clock.now());
      if (timing?.isFarBehind) {
        const advice = 'Set or decrease .spec.startingDeadlineSeconds or check clock skew';
        events.warning(subject, 'TooManyMissedTimes', `too many missed start times. ${advice}`);
      }
      try {
        if (timing?.due !== undefined) status = await launch(cronJob, status, timing.due);
      } finally {
        if (!deepEqual(status, cronJob.status)) await cronJobs.update({ ...cronJob, status }, 'status');
      }
      return { requeueAfter: timing?.upcoming && Math.max(1, timing.upcoming - clock.now()) };
    },
  };
}

export const cronJobController: Controller = { name: 'cronjob-controller', setUp };
