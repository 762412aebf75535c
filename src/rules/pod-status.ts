import type { Pod, PodCondition } from '../api/generated/core-v1.ts';
import { findCondition, isConditionTrue, stamped } from './conditions.ts';

/** It has ended for good, and holds nothing on its node. */
export const isPodTerminal = ({ status }: Pod): boolean => status.phase === 'Succeeded' || status.phase === 'Failed';

/** It counts towards its controller's replicas. */
export const isPodActive = (pod: Pod): boolean => !isPodTerminal(pod) && !pod.metadata.deletionTimestamp;

export const isPodReady = ({ status }: Pod): boolean => isConditionTrue(status.conditions, 'Ready');

/** When it became ready; undefined if it is not ready, or does not say. */
export function readySince({ status }: Pod): number | undefined {
  const ready = findCondition(status.conditions, 'Ready');
  return ready?.status === 'True' && ready.lastTransitionTime ? Date.parse(ready.lastTransitionTime) : undefined;
}

/** When it will have been ready for long enough to count as available; infinite if it is not ready. */
export function availableAt(pod: Pod, minReadySeconds = 0): number {
  if (minReadySeconds === 0) return isPodReady(pod) ? 0 : Infinity;
  return (readySince(pod) ?? Infinity) + minReadySeconds * 1000;
}

/** The condition that says why a pod is about to be deleted, so that a Job need not count it as a failure. */
export function disruption({ metadata, status }: Pod, reason: string, message: string, now: number): PodCondition {
  const fields = { type: 'DisruptionTarget', status: 'True', reason, message, observedGeneration: metadata.generation };
  return stamped(status.conditions, { ...fields, lastProbeTime: null }, now);
}
