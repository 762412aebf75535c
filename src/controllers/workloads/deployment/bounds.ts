import type { Deployment, ReplicaSet } from '../../../api/generated/apps-v1.ts';

export const sizeOf = ({ spec }: Deployment | ReplicaSet): number => spec.replicas ?? 1;

export const availableOf = ({ status }: ReplicaSet): number => status.availableReplicas ?? 0;

export const total = (sets: readonly ReplicaSet[], count: (set: ReplicaSet) => number | undefined): number =>
  sets.reduce((sum, set) => sum + (count(set) ?? 0), 0);

export const isRolling = ({ spec }: Deployment): boolean => spec.strategy.type !== 'Recreate';

/** How many pods there may be in all, and how many must stay available. */
export function boundsOf(deployment: Deployment): { most: number; leastAvailable: number } {
  const size = sizeOf(deployment);
  if (!isRolling(deployment)) return { most: size, leastAvailable: size };
  const resolve = (value: number | string = 0, round: (share: number) => number): number =>
    typeof value === 'number' ? value : round((Number.parseInt(value, 10) * size) / 100);
  const { maxSurge, maxUnavailable } = deployment.spec.strategy.rollingUpdate ?? {};
  const surge = resolve(maxSurge, Math.ceil);
  // With both rounded to nothing, a rollout could never move.
  const unavailable = resolve(maxUnavailable, Math.floor) || (surge === 0 ? 1 : 0);
  return { most: size + surge, leastAvailable: Math.max(0, size - unavailable) };
}
