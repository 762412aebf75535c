// How large each ReplicaSet should be next.
import type { ReplicaSet } from '../../../api/generated/apps-v1.ts';
import { availableOf, boundsOf, isRolling, sizeOf, total } from './bounds.ts';
import { DESIRED_REPLICAS, MAX_REPLICAS, numberIn, type Rollout } from './revisions.ts';

export type Sizes = [set: ReplicaSet, replicas: number][];

const active = (sets: readonly ReplicaSet[]): ReplicaSet[] => sets.filter((set) => sizeOf(set) > 0);

const emptied = (sets: readonly ReplicaSet[]): Sizes => active(sets).map((set) => [set, 0]);

/** The size that the current set may have now. */
export function roomForCurrent({ deployment, current, all }: Rollout): number {
  if (!isRolling(deployment)) return sizeOf(deployment);
  const room = Math.max(0, boundsOf(deployment).most - total(all, sizeOf));
  return Math.min(sizeOf(deployment), (current ? sizeOf(current) : 0) + room);
}

/** The old sets, oldest first, give up their unavailable pods, and then as many others as can be spared. */
function shrinkOld({ deployment, old, all }: Rollout, current: ReplicaSet): Sizes {
  const { leastAvailable } = boundsOf(deployment);
  // A set that has just shrunk may still report the pods that it is about to delete.
  const staying = (set: ReplicaSet): number => Math.min(availableOf(set), sizeOf(set));
  let removable = total(old, sizeOf) + staying(current) - leastAvailable;
  let spare = total(all, staying) - leastAvailable;
  const sizes: Sizes = [];
  for (const set of old) {
    const unavailable = Math.max(0, Math.min(removable, sizeOf(set) - staying(set)));
    const available = Math.max(0, Math.min(spare, sizeOf(set) - unavailable));
    removable -= unavailable;
    spare -= available;
    if (unavailable + available > 0) sizes.push([set, sizeOf(set) - unavailable - available]);
  }
  return sizes;
}

/** The next step towards running only the current template. */
export function rolloutSizes(rollout: Rollout, oldPodsRemain: boolean): Sizes {
  const { deployment, current, old } = rollout;
  if (oldPodsRemain) return emptied(old);
  if (!current) return [];
  const size = roomForCurrent(rollout);
  if (size !== sizeOf(current)) return [[current, size]];
  return isRolling(deployment) ? shrinkOld(rollout, current) : [];
}

/** Whether the Deployment's size has changed since its sets were last sized. */
export function wasRescaled({ deployment, all }: Rollout): boolean {
  const size = sizeOf(deployment);
  return active(all).some((set) => (numberIn(set, DESIRED_REPLICAS) ?? size) !== size);
}

/** Follows a change of size without advancing the rollout: each set that has pods keeps its share. */
export function rescaledSizes({ deployment, current, old, all }: Rollout): Sizes {
  const size = sizeOf(deployment);
  const sets = active(all);
  if (sets.length <= 1) {
    const only = sets[0] ?? current ?? old.at(-1);
    return only && sizeOf(only) !== size ? [[only, size]] : [];
  }
  const isSaturated = (set: ReplicaSet): boolean =>
    [sizeOf(set), availableOf(set), numberIn(set, DESIRED_REPLICAS)].every((count) => count === size);
  if (current && isSaturated(current)) return emptied(old);
  if (!isRolling(deployment)) return [];

  const most = size > 0 ? boundsOf(deployment).most : 0;
  let left = most - total(sets, sizeOf);
  const growing = left > 0;
  // The largest go first. Among equals, the newer grows first and the older shrinks first.
  const ordered = (growing ? sets.toReversed() : sets).toSorted((a, b) => sizeOf(b) - sizeOf(a));
  const sizes: Sizes = ordered.map((set) => {
    const before = numberIn(set, MAX_REPLICAS) || deployment.status.replicas;
    const share = before ? Math.round((sizeOf(set) * most) / before) - sizeOf(set) : 0;
    const change = left === 0 ? 0 : (growing ? Math.min : Math.max)(share, left);
    left -= change;
    return [set, sizeOf(set) + change];
  });
  return sizes.map(([set, replicas], index) => [set, Math.max(0, index === 0 ? replicas + left : replicas)]);
}
