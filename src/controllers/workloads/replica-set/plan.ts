import type { ReplicaSet, ReplicaSetStatus } from '../../../api/generated/apps-v1.ts';
import type { Pod, ReplicationController } from '../../../api/generated/core-v1.ts';
import { hasLabels } from '../../../api/label-selector.ts';
import { formatTime } from '../../../api/time.ts';
import { findCondition, withoutCondition } from '../../../rules/conditions.ts';
import { availableAt, isPodReady } from '../../../rules/pod-status.ts';
import { inDeletionOrder } from '../deletion-order.ts';
import { BURST } from '../pod-control.ts';

/** The two kinds differ only in the form of their selectors. */
export type Replicator = ReplicaSet | ReplicationController;

export interface ReplicaSetState {
  set: Replicator;
  /** Its active pods. */
  pods: readonly Pod[];
  /** The pods of every ReplicaSet that has the same controller. */
  relatives(): readonly Pod[];
}

export interface Failure {
  reason: 'FailedCreate' | 'FailedDelete';
  message: string;
}

export function plan({ set, pods, relatives }: ReplicaSetState, now: number): { create: number; delete: Pod[] } {
  const missing = set.metadata.deletionTimestamp ? 0 : (set.spec.replicas ?? 1) - pods.length;
  if (missing >= 0) return { create: Math.min(missing, BURST), delete: [] };
  return { create: 0, delete: inDeletionOrder(pods, relatives(), now, Math.min(-missing, BURST)) };
}

/** `requeueAfter` is the time until the next pod becomes available. */
export function planStatus(
  { metadata, spec, status }: Replicator,
  pods: readonly Pod[],
  failure: Failure | undefined,
  now: number,
): { status: ReplicaSetStatus; requeueAfter?: number } {
  let [labelled, ready, available, next] = [0, 0, 0, Infinity];
  for (const pod of pods) {
    if (hasLabels(spec.template?.metadata.labels, pod.metadata.labels)) labelled++;
    if (isPodReady(pod)) ready++;
    const due = availableAt(pod, spec.minReadySeconds);
    if (due <= now) available++;
    else next = Math.min(next, due);
  }
  const type = 'ReplicaFailure';
  const conditions = withoutCondition(status.conditions, type);
  if (failure) {
    const fresh = { type, status: 'True', lastTransitionTime: formatTime(now), ...failure };
    conditions.push(findCondition(status.conditions, type) ?? fresh);
  }
  return {
    status: {
      replicas: pods.length,
      fullyLabeledReplicas: labelled || undefined,
      readyReplicas: ready || undefined,
      availableReplicas: available || undefined,
      observedGeneration: metadata.generation,
      conditions: conditions.length > 0 ? conditions : undefined,
    },
    requeueAfter: next < Infinity ? next - now : undefined,
  };
}
