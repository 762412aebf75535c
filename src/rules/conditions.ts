import { formatTime } from '../api/time.ts';

export interface Condition {
  type: string;
  status: string;
  lastTransitionTime?: string | null;
}

export const findCondition = <C extends Condition>(conditions: readonly C[] | undefined, type: string): C | undefined =>
  conditions?.find((condition) => condition.type === type);

export const isConditionTrue = (conditions: readonly Condition[] | undefined, type: string): boolean =>
  findCondition(conditions, type)?.status === 'True';

export const withoutCondition = <C extends Condition>(conditions: readonly C[] | undefined, type: string): C[] =>
  conditions?.filter((condition) => condition.type !== type) ?? [];

/** Dates a condition: from now if its status differs from that in `previous`, and otherwise as before. */
export function stamped<C extends Condition>(
  previous: readonly Condition[] | undefined,
  condition: C,
  now: number,
): C & { lastTransitionTime: string } {
  const old = findCondition(previous, condition.type);
  const since = old?.status === condition.status ? old.lastTransitionTime : undefined;
  return { ...condition, lastTransitionTime: since ?? formatTime(now) };
}

/** Replaces the condition of the same type where it stands, or adds it at the end. */
export function withCondition<C extends Condition>(conditions: readonly C[] | undefined, condition: C): C[] {
  const index = conditions?.findIndex(({ type }) => type === condition.type) ?? -1;
  return conditions && index >= 0 ? conditions.with(index, condition) : [...(conditions ?? []), condition];
}
