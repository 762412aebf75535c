import type { Deployment, DeploymentStatus, ReplicaSet } from '../../../api/generated/apps-v1.ts';
import type { ApiSchema } from '../../../api/schema.ts';
import { deepEqual } from '../../../base/json.ts';
import { isRolling, sizeOf } from './bounds.ts';
import { expiredSets, isObserved, newReplicaSet, promoted, REVISION, resized, rolloutOf } from './revisions.ts';
import { rescaledSizes, rolloutSizes, roomForCurrent, type Sizes, wasRescaled } from './sizes.ts';
import { countedStatus, isComplete, openingStatus, progressStatus, timeToDeadline, withProgress } from './status.ts';

export interface DeploymentState {
  deployment: Deployment;
  sets: readonly ReplicaSet[];
  /** Whether any pod of the set has yet to end, even one that is being deleted. */
  hasLivePods(set: ReplicaSet): boolean;
  /** A template's hash depends on the fields that the release has. */
  schema: ApiSchema;
}

/** One step. Each write causes another pass, which plans the next. */
export interface DeploymentPlan {
  create?: ReplicaSet;
  update?: { from: ReplicaSet; to: ReplicaSet }[];
  delete?: ReplicaSet[];
  /** What to record once the rest is done. */
  status: DeploymentStatus;
  revision?: string;
  requeueAfter?: number;
}

export function plan({ deployment, sets, hasLivePods, schema }: DeploymentState, now: number): DeploymentPlan {
  const rollout = rolloutOf(deployment, sets);
  const { current, old } = rollout;
  if (deployment.metadata.deletionTimestamp) return { status: countedStatus(rollout, deployment.status, now) };

  const latest = current && promoted(current, rollout);
  if (current && latest && !deepEqual(current, latest)) {
    return { update: [{ from: current, to: latest }], status: deployment.status };
  }

  const revision = current?.metadata.annotations?.[REVISION];
  const opening = openingStatus(rollout, now);
  const counted = countedStatus(rollout, opening, now);
  const resize = (sizes: Sizes): NonNullable<DeploymentPlan['update']> =>
    sizes
      .map(([from, replicas]) => ({ from, to: resized(from, replicas, deployment) }))
      .filter(({ from, to }) => !deepEqual(from, to));

  const { paused } = deployment.spec;
  // A rollout waits until every set is sized for the Deployment, which on upstream too can be never.
  if (paused || wasRescaled(rollout)) {
    const update = resize(rescaledSizes(rollout));
    return { update, delete: paused && update.length === 0 ? expiredSets(rollout) : [], status: counted, revision };
  }

  const oldPodsRemain =
    !isRolling(deployment) &&
    old.some((set) => sizeOf(set) > 0 || set.status.replicas > 0 || !isObserved(set) || hasLivePods(set));
  if (!current && !oldPodsRemain) {
    const create = newReplicaSet(schema, rollout, roomForCurrent(rollout));
    const message = `Created new replica set "${create.metadata.name}"`;
    const status = withProgress(deployment, ['True', 'NewReplicaSetCreated', message], now);
    return { create, status, revision: create.metadata.annotations?.[REVISION] };
  }

  const update = resize(rolloutSizes(rollout, oldPodsRemain));
  const status = progressStatus(rollout, counted, now);
  const expired = update.length === 0 && isComplete(deployment, status) ? expiredSets(rollout) : [];
  return { update, delete: expired, status, revision, requeueAfter: timeToDeadline(deployment, status, now) };
}
