// How the capacity of a device may be shared out among requests.
import type {
  CapacityRequestPolicy,
  CapacityRequestPolicyRange,
  DeviceCapacity,
} from '../../api/generated/resource-v1.ts';
import { addQuantities, compareQuantities, wholeValue } from '../../api/quantity.ts';
import type { Check } from '../../api/validation/check.ts';
import { validateDistinct, validateList } from './vocabulary.ts';

const exceeds = (a: string, b: string): boolean => compareQuantities(a, b) > 0;

function validateValues(values: string[], list: Check, usual: string, capacity: string): void {
  list.each(values, (value, at, index) => {
    if (exceeds(values[index - 1] ?? value, value)) at.invalid(value, 'values must be sorted in ascending order');
  });
  validateList(values, list, 10, (value, at) => {
    if (exceeds(value, capacity)) at.invalid(value, `option is larger than capacity value: ${capacity}`);
  });
  validateDistinct(values, list, (value) => String(wholeValue(value)));
  if (values.every((value) => compareQuantities(value, usual)))
    list.invalid(usual, 'default value is not valid according to the requestPolicy');
}

function validateRange(
  { min, max, step }: CapacityRequestPolicyRange,
  at: Check,
  usual: string,
  capacity: string,
): void {
  if (!at.field('min').present(min, undefined, 'required when validRange is defined')) return;
  const tooLarge = `is larger than capacity value: ${capacity}`;
  const bounds: [field: string, low: string | undefined, high: string | undefined, shown: unknown, why: string][] = [
    ['min', min, capacity, min, `min ${tooLarge}`],
    ['min', min, usual, usual, `default is less than min: ${min}`],
    ['max', min, max, min, `min is larger than max: ${max}`],
    ['max', max, capacity, max, `max ${tooLarge}`],
    ['max', usual, max, usual, `default is more than max: ${max}`],
  ];
  for (const [field, low, high, shown, why] of bounds)
    if (low && high && exceeds(low, high)) at.field(field).invalid(shown, why);
  if (!step) return;
  const stepAt = at.field('step');
  const second = addQuantities(min, step);
  if (exceeds(second, capacity)) stepAt.invalid(step, `one step ${second} ${tooLarge}`);
  // Nothing is a multiple of a step of zero, at which upstream panics.
  for (const value of max ? [usual, max] : [usual])
    if ((wholeValue(value) - wholeValue(min)) % wholeValue(step) !== 0)
      stepAt.invalid(value, `value is not a multiple of a given step (${step}) from (${min})`);
}

function validatePolicy(policy: CapacityRequestPolicy, at: Check, capacity: string): void {
  const { default: usual, validValues, validRange } = policy;
  const choice = validValues ? 'validValues' : 'validRange';
  if (validValues && validRange)
    at.forbidden('exactly one policy can be specified, cannot specify "validValues" and "validRange" at the same time');
  else if (policy[choice] && at.field('default').present(usual, undefined, `required when ${choice} is defined`)) {
    if (validValues) validateValues(validValues, at.field(choice), usual, capacity);
    if (validRange) validateRange(validRange, at.field(choice), usual, capacity);
  }
}

export function validateCapacity({ value, requestPolicy }: DeviceCapacity, at: Check, isShared: boolean): void {
  if (!requestPolicy) return;
  if (isShared) validatePolicy(requestPolicy, at.field('requestPolicy'), value);
  else at.field('requestPolicy').forbidden('allowMultipleAllocations must be true');
}
