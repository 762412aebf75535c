import type { Deployment, DeploymentCondition, DeploymentStatus } from '../../../api/generated/apps-v1.ts';
import { formatTime } from '../../../api/time.ts';
import { findCondition, stamped, withoutCondition } from '../../../rules/conditions.ts';
import { availableOf, boundsOf, sizeOf, total } from './bounds.ts';
import type { Rollout } from './revisions.ts';

const PROGRESSING = 'Progressing';
const COMPLETE = 'NewReplicaSetAvailable';
const TIMED_OUT = 'ProgressDeadlineExceeded';
const PAUSED = 'DeploymentPaused';
const NO_DEADLINE = 2 ** 31 - 1;

type Verdict = [status: string, reason: string, message: string];

const hasDeadline = ({ spec }: Deployment): boolean => (spec.progressDeadlineSeconds ?? NO_DEADLINE) !== NO_DEADLINE;

const progressOf = ({ conditions }: DeploymentStatus): DeploymentCondition | undefined =>
  findCondition(conditions, PROGRESSING);

/** A condition that is written moves to the end of the list. */
function restated(old: DeploymentStatus, type: string, verdict: Verdict, now: number): DeploymentStatus {
  const [status, reason, message] = verdict;
  const condition = stamped(old.conditions, { type, status, lastUpdateTime: formatTime(now), reason, message }, now);
  return { ...old, conditions: [...withoutCondition(old.conditions, type), condition] };
}

/** As `restated`, unless the status and reason are as they were. */
function stated(old: DeploymentStatus, type: string, verdict: Verdict, now: number): DeploymentStatus {
  const existing = findCondition(old.conditions, type);
  return existing?.status === verdict[0] && existing.reason === verdict[1] ? old : restated(old, type, verdict, now);
}

const without = (old: DeploymentStatus, type: string): DeploymentStatus => ({
  ...old,
  conditions: withoutCondition(old.conditions, type),
});

/** The Deployment's status with this Progressing condition, if it keeps one. */
export const withProgress = (deployment: Deployment, verdict: Verdict, now: number): DeploymentStatus =>
  hasDeadline(deployment) ? stated(deployment.status, PROGRESSING, verdict, now) : deployment.status;

/** Notes a pause, a resumption or a set that was already there. Each starts the deadline afresh. */
export function openingStatus({ deployment, current }: Rollout, now: number): DeploymentStatus {
  const { paused } = deployment.spec;
  const progress = progressOf(deployment.status);
  let verdict: Verdict | undefined;
  if (paused && progress?.reason !== TIMED_OUT) verdict = ['Unknown', PAUSED, 'Deployment is paused'];
  else if (progress?.reason === PAUSED) verdict = ['Unknown', 'DeploymentResumed', 'Deployment is resumed'];
  else if (current && !progress)
    verdict = ['True', 'FoundNewReplicaSet', `Found new replica set "${current.metadata.name}"`];
  return verdict ? withProgress(deployment, verdict, now) : deployment.status;
}

/** Adds the counts of pods, and the Available condition that follows from them. */
export function countedStatus(
  { deployment, current, all }: Rollout,
  opening: DeploymentStatus,
  now: number,
): DeploymentStatus {
  const available = total(all, availableOf);
  const status = {
    observedGeneration: deployment.metadata.generation,
    replicas: total(all, (set) => set.status.replicas) || undefined,
    updatedReplicas: current?.status.replicas || undefined,
    readyReplicas: total(all, (set) => set.status.readyReplicas) || undefined,
    availableReplicas: available || undefined,
    unavailableReplicas: Math.max(0, total(all, sizeOf) - available) || undefined,
    terminatingReplicas: all.some(({ status }) => status.terminatingReplicas !== undefined)
      ? total(all, (set) => set.status.terminatingReplicas)
      : undefined,
    conditions: opening.conditions,
    collisionCount: opening.collisionCount,
  };
  const verdict: Verdict =
    available >= boundsOf(deployment).leastAvailable
      ? ['True', 'MinimumReplicasAvailable', 'Deployment has minimum availability.']
      : ['False', 'MinimumReplicasUnavailable', 'Deployment does not have minimum availability.'];
  return stated(status, 'Available', verdict, now);
}

export const isComplete = (deployment: Deployment, status: DeploymentStatus): boolean =>
  [status.replicas, status.updatedReplicas, status.availableReplicas].every(
    (count = 0) => count === sizeOf(deployment),
  );

/** Each of these rises when a rollout gets somewhere. */
const MEASURES: ((status: DeploymentStatus) => number)[] = [
  ({ updatedReplicas = 0 }) => updatedReplicas,
  ({ updatedReplicas = 0, replicas = 0 }) => updatedReplicas - replicas,
  ({ readyReplicas = 0 }) => readyReplicas,
  ({ availableReplicas = 0 }) => availableReplicas,
];

/** Milliseconds until the rollout has stood still for too long; undefined if it is not being timed. */
export function timeToDeadline({ spec }: Deployment, status: DeploymentStatus, now: number): number | undefined {
  const progress = progressOf(status);
  if (!progress?.lastUpdateTime || progress.reason === COMPLETE || progress.reason === TIMED_OUT) return undefined;
  // The extra second makes up for the fraction that the timestamp dropped.
  return Date.parse(progress.lastUpdateTime) + ((spec.progressDeadlineSeconds ?? 0) + 1) * 1000 - now;
}

function judged({ deployment, current }: Rollout, status: DeploymentStatus, now: number): DeploymentStatus {
  if (!hasDeadline(deployment)) return without(status, PROGRESSING);
  // Once a rollout is complete, scaling and the loss of pods do not reopen it.
  if (status.replicas === status.updatedReplicas && progressOf(status)?.reason === COMPLETE) return status;
  const subject = current ? `ReplicaSet "${current.metadata.name}"` : `Deployment "${deployment.metadata.name}"`;
  if (isComplete(deployment, status)) {
    return stated(status, PROGRESSING, ['True', COMPLETE, `${subject} has successfully progressed.`], now);
  }
  if (MEASURES.some((measure) => measure(status) > measure(deployment.status))) {
    return restated(status, PROGRESSING, ['True', 'ReplicaSetUpdated', `${subject} is progressing.`], now);
  }
  if ((timeToDeadline(deployment, status, now) ?? Infinity) > 0) return status;
  return stated(status, PROGRESSING, ['False', TIMED_OUT, `${subject} has timed out progressing.`], now);
}

/** Adds how the rollout is going, and any failure of a set to make or delete pods. */
export function progressStatus(rollout: Rollout, counted: DeploymentStatus, now: number): DeploymentStatus {
  const status = judged(rollout, counted, now);
  const type = 'ReplicaFailure';
  const failure = [rollout.current, ...rollout.old]
    .map((set) => findCondition(set?.status.conditions, type))
    .find(Boolean);
  if (!failure) return without(status, type);
  return stated(status, type, [failure.status, failure.reason ?? '', failure.message ?? ''], now);
}
