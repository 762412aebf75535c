import type { Job, JobStatus } from '../../../api/generated/batch-v1.ts';
import type { Pod } from '../../../api/generated/core-v1.ts';
import { keyOf } from '../../../api/object.ts';
import { hasReason } from '../../../api/status.ts';
import { formatTime } from '../../../api/time.ts';
import { deepEqual } from '../../../base/json.ts';
import {
  type Controller,
  type ControllerContext,
  type Outcome,
  on,
  type Reconciler,
} from '../../../client/controller.ts';
import { byOwner } from '../../../client/indexes.ts';
import { isConditionTrue } from '../../../rules/conditions.ts';
import { controllerOf } from '../../../rules/ownership.ts';
import { isPodReady } from '../../../rules/pod-status.ts';
import { withClusterFullCondition } from '../cluster-full.ts';
import { bySelector, Dependents } from '../dependents.ts';
import { inBatches, podControl } from '../pod-control.ts';
import { extendStreak, NO_FAILURES, type Streak } from './failures.ts';
import { finishOf } from './finish.ts';
import { type PodPlan, planPods } from './plan.ts';
import { counting, recording, withSuspension } from './status.ts';
import { isTracked, TRACKING, tallyPods } from './tally.ts';
import { deadlineOf, endsBySuspension, verdictOn } from './verdict.ts';

/** Begins the key of a pod that may have no Job left to release it. */
const STRAY = 'pod ';

const isOurs = ({ spec }: Job): boolean => !spec.managedBy || spec.managedBy === 'kubernetes.io/job-controller';

function setUp(context: ControllerContext): Reconciler {
  const { collection, clock, events } = context;
  const jobs = collection('batch/v1', 'Job');
  const pods = collection('v1', 'Pod');
  const dependents = new Dependents(jobs, pods, {
    selects: bySelector,
    onAdoption: ({ metadata }) => ({ finalizers: [...new Set([...(metadata.finalizers ?? []), TRACKING])] }),
  });
  const control = podControl(context, pods);
  /** By the Job's uid. As on upstream, a restart forgets a back-off. */
  const streaks = new Map<string | undefined, Streak>();

  async function release(pod: Pod): Promise<void> {
    try {
      await pods.patch(pod, { metadata: { '$deleteFromPrimitiveList/finalizers': [TRACKING] } });
    } catch (error) {
      if (!hasReason(error, 'NotFound')) throw error;
    }
    // That may have been the end of the pod. While the cache has it as tracked, it would be counted again.
    await pods.cache.until(() => {
      const cached = pods.cache.get(keyOf(pod.metadata));
      return cached?.metadata.uid !== pod.metadata.uid || !isTracked(cached);
    });
  }

  function isStray(pod: Pod): boolean {
    const { kind = 'Job', apiVersion = 'batch/v1' } = controllerOf(pod) ?? {};
    if (!isTracked(pod) || kind !== 'Job' || apiVersion !== 'batch/v1') return false;
    const job = dependents.ownerOf(pod);
    return !job || (isOurs(job) && finishOf(job) !== undefined);
  }

  async function store(job: Job, status: JobStatus): Promise<Job> {
    if (deepEqual(status, job.status)) return job;
    const stored = await jobs.update({ ...job, status }, 'status');
    const subject = jobs.reference(job);
    const finish = finishOf(stored);
    const [was, is] = [job, stored].map((each) => isConditionTrue(each.status.conditions, 'Suspended'));
    if (was !== is) events.normal(subject, is ? 'Suspended' : 'Resumed', is ? 'Job suspended' : 'Job resumed');
    if (finish?.type === 'Complete') events.normal(subject, 'Completed', 'Job completed');
    else if (finish) events.warning(subject, finish.reason ?? '', finish.message ?? '');
    return stored;
  }

  async function run(stored: Job): Promise<Outcome> {
    const now = clock.now();
    const owner = jobs.reference(stored);
    const startTime = stored.status.startTime ?? (stored.spec.suspend ? undefined : formatTime(now));
    let job: Job = { ...stored, status: { ...stored.status, startTime } };
    const isDeleted = job.metadata.deletionTimestamp !== undefined;
    const owned = await dependents.claim(job);
    const tally = tallyPods(job, owned);
    if (!isDeleted && !endsBySuspension(job, tally)) job = { ...job, status: withSuspension(job, now) };
    const verdict = verdictOn(job, tally, now);
    const streak = extendStreak(streaks.get(owner.uid) ?? NO_FAILURES, tally.newlySucceeded, tally.newlyFailed);
    const plan: PodPlan = verdict || isDeleted ? {} : planPods(job, tally, streak, now);
    // While it backs off, upstream counts no pod as active. If one is ready that status is invalid, and the old one stays.
    const isBackingOff = plan.notBefore !== undefined && plan.notBefore < Infinity && !plan.create?.length;
    const next = verdict ? Infinity : Math.min(plan.notBefore ?? Infinity, deadlineOf(job));
    const outcome = (): Outcome => ({ requeueAfter: next < Infinity ? Math.max(1, next - clock.now()) : undefined });
    if (isBackingOff && tally.active.some(isPodReady)) return outcome();
    const act = async (): Promise<void> => {
      // A pod that the Job has no more use for is released first, so that it does not count as failed.
      await inBatches(context, plan.delete ?? [], release);
      await control.delete(owner, verdict ? tally.active : (plan.delete ?? []));
      await control.create(owner, plan.create ?? []);
    };
    // What has ended is counted even if no pod can be made.
    const [acted] = await Promise.allSettled([act()]);
    job = {
      ...job,
      status: { ...job.status, conditions: withClusterFullCondition(job.status.conditions, acted, now) },
    };
    const { active, terminating } = tallyPods(job, dependents.of(job));
    const record = recording(job, owned, { ...tally, active: isBackingOff ? [] : active, terminating }, verdict, now);
    const recorded = await store(stored, record.status);
    streaks.set(owner.uid, streak);
    await inBatches(context, record.release, release);
    await store(recorded, counting(recorded.status, record.isPartial ? undefined : verdict, now));
    if (acted.status === 'rejected') throw acted.reason;
    return outcome();
  }

  const strays = (candidates: Pod[]): string[] =>
    candidates.filter(isStray).map(({ metadata }) => `${STRAY}${keyOf(metadata)}`);

  return {
    triggers: [
      on(jobs, ({ object, current }) => {
        if (current && !finishOf(current)) return [keyOf(current.metadata)];
        streaks.delete(object.metadata.uid);
        return strays(pods.cache.by(byOwner, object.metadata.uid));
      }),
      on(pods, (change) => [...dependents.concerned(change), ...strays(change.current ? [change.current] : [])]),
    ],
    async reconcile(key) {
      if (key.startsWith(STRAY)) {
        const pod = pods.cache.get(key.slice(STRAY.length));
        return pod && isStray(pod) ? release(pod) : undefined;
      }
      const job = jobs.cache.get(key);
      return job && isOurs(job) && !finishOf(job) ? run(job) : undefined;
    },
  };
}

export const jobController: Controller = { name: 'job-controller', setUp };
