import type { PodCondition, PodStatus } from '../../api/generated/core-v1.ts';
import { formatTime } from '../../api/time.ts';

export const conditionOf = (status: PodStatus, type: string): PodCondition | undefined =>
  status.conditions?.find((condition) => condition.type === type);

export const isFinished = ({ phase }: PodStatus): boolean => phase === 'Succeeded' || phase === 'Failed';

/** Replaces the condition of that type in a draft. Its transition time moves only if its status does. */
export function setCondition(status: PodStatus, change: Omit<PodCondition, `last${string}`>, now: number): void {
  const old = conditionOf(status, change.type);
  const lastTransitionTime = old?.status === change.status ? old.lastTransitionTime : formatTime(now);
  const condition = { ...change, lastProbeTime: null, lastTransitionTime };
  const { conditions = [] } = status;
  status.conditions = old ? conditions.map((each) => (each === old ? condition : each)) : [...conditions, condition];
}
