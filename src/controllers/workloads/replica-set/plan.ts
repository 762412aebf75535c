import type { ReplicaSetStatus } from '../../../api/generated/apps-v1.ts';
import type { Pod } from '../../../api/generated/core-v1.ts';
import { formatTime } from '../../../api/time.ts';
import { findCondition, withoutCondition } from '../../../rules/conditions.ts';
import { BURST } from '../pod-control.ts';
import type { ReplicaPodTracker, Replicator, Siblings } from './pod-tracker.ts';

export interface ReplicaSetState {
  set: Replicator;
  tracker: ReplicaPodTracker;
  siblings: Siblings;
}

export interface Failure {
  reason: 'FailedCreate' | 'FailedDelete';
  message: string;
}

export function plan({ set, tracker, siblings }: ReplicaSetState, now: number): { create: number; delete: Pod[] } {
  const missing = set.metadata.deletionTimestamp ? 0 : (set.spec.replicas ?? 1) - tracker.size;
  if (missing >= 0) return { create: Math.min(missing, BURST), delete: [] };
  return { create: 0, delete: tracker.leastMissed(Math.min(-missing, BURST), siblings, now) };
}

/** `requeueAfter` is the time until the next pod becomes available. */
export function planStatus(
  { metadata, status }: Replicator,
  tracker: ReplicaPodTracker,
  failure: Failure | undefined,
  now: number,
): { status: ReplicaSetStatus; requeueAfter?: number } {
  const { ready, available, nextAt } = tracker.readiness.at(now);
  const type = 'ReplicaFailure';
  const conditions = withoutCondition(status.conditions, type);
  if (failure) {
    const fresh = { type, status: 'True', lastTransitionTime: formatTime(now), ...failure };
    conditions.push(findCondition(status.conditions, type) ?? fresh);
  }
  return {
    status: {
      replicas: tracker.size,
      fullyLabeledReplicas: tracker.fullyLabeled || undefined,
      readyReplicas: ready || undefined,
      availableReplicas: available || undefined,
      observedGeneration: metadata.generation,
      conditions: conditions.length > 0 ? conditions : undefined,
    },
    requeueAfter: nextAt < Infinity ? nextAt - now : undefined,
  };
}
