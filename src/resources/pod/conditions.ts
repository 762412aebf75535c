import type { PodCondition, PodStatus } from '../../api/generated/core-v1.ts';
import { stamped, withCondition } from '../../rules/conditions.ts';

/** Replaces the condition of that type in a draft. */
export function setCondition(status: PodStatus, change: Omit<PodCondition, `last${string}`>, now: number): void {
  const condition = stamped(status.conditions, { ...change, lastProbeTime: null }, now);
  status.conditions = withCondition(status.conditions, condition);
}
