import type { Deployment, ReplicaSet } from '../../../api/generated/apps-v1.ts';
import { shareOf } from '../../../rules/share.ts';

export const sizeOf = ({ spec }: Deployment | ReplicaSet): number => spec.replicas ?? 1;

export const availableOf = ({ status }: ReplicaSet): number => status.availableReplicas ?? 0;

export const total = (sets: readonly ReplicaSet[], count: (set: ReplicaSet) => number | undefined): number =>
  sets.reduce((sum, set) => sum + (count(set) ?? 0), 0);

export const isRolling = ({ spec }: Deployment): boolean => spec.strategy.type !== 'Recreate';

/** How many pods there may be in all, and how many must stay available. */
export function boundsOf(deployment: Deployment): { most: number; leastAvailable: number } {
  const size = sizeOf(deployment);
  if (!isRolling(deployment)) return { most: size, leastAvailable: size };
  const { maxSurge, maxUnavailable } = deployment.spec.strategy.rollingUpdate ?? {};
  const surge = shareOf(size, maxSurge, Math.ceil);
  // With both rounded to nothing, a rollout could never move.
  const unavailable = shareOf(size, maxUnavailable, Math.floor) || (surge === 0 ? 1 : 0);
  return { most: size + surge, leastAvailable: Math.max(0, size - unavailable) };
}
