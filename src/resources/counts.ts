// The rules for replica counts, and for amounts that are a number or a percentage.
import type { Check } from '../api/validation/check.ts';
import { patternMessage } from '../api/validation/formats.ts';

type Counts<Field extends string> = Partial<Record<Field, number | bigint>>;
type Amount = number | string | undefined;

const PERCENT_RULE = "a valid percent string must be a numeric string followed by an ending '%'";

export function validateCounts<Field extends string>(
  holder: Counts<NoInfer<Field>>,
  at: Check,
  fields: readonly Field[],
): void {
  for (const field of fields) at.field(field).nonNegative(holder[field]);
}

/** None of `fields` may exceed `bound`, which the message calls `label`. */
export function validateAtMost<Field extends string>(
  holder: Counts<NoInfer<Field>>,
  at: Check,
  fields: readonly Field[],
  bound: number | undefined,
  label = 'status.replicas',
): void {
  for (const field of fields) {
    const count = holder[field] ?? 0;
    if (count > (bound ?? 0)) at.field(field).invalid(count, `cannot be greater than ${label}`);
  }
}

export function validateCollisionCount(count: number | undefined, old: number | undefined, at: Check): void {
  if (old !== undefined && (count === undefined || count < old)) {
    at.field('collisionCount').invalid(count ?? 0, 'cannot be decremented');
  }
}

const isPercent = (amount: Amount): boolean => typeof amount === 'string' && /^\d+%$/.test(amount);

/** The number in an amount, whichever its unit, and 0 if it is malformed. */
export const figureOf = (amount: Amount): number =>
  typeof amount === 'string' ? Number(/^(?:\d+(?=%$)|[-+]?\d+$)/.exec(amount)?.[0] ?? 0) : (amount ?? 0);

export function validateAmount(amount: Amount, at: Check): void {
  if (typeof amount !== 'string') at.nonNegative(amount);
  else if (!isPercent(amount)) at.invalid(amount, patternMessage(PERCENT_RULE, '[0-9]+%', '1%', '93%'));
}

export function validateAtMostWhole(amount: Amount, at: Check): void {
  if (isPercent(amount) && figureOf(amount) > 100) at.invalid(amount, 'must not be greater than 100%');
}
