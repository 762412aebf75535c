// The rules that the kinds of dynamic resource allocation share.
import type { Device, DeviceConfiguration, DeviceSelector } from '../../api/generated/resource-v1.ts';
import { byteLength } from '../../api/go-format.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain, patternMessage, qualifiedName } from '../../api/validation/formats.ts';
import { isObject, stringify } from '../../base/json.ts';

export const DEVICES = { group: 'resource.k8s.io', version: 'v1', returnsDeletedObject: true } as const;

const MAX_TEXT_BYTES = 10 * 1024;
const IDENTIFIER_RULE = patternMessage(
  "a valid C identifier must start with alphabetic character or '_', followed by a string of alphanumeric characters or '_'",
  '[A-Za-z_][A-Za-z0-9_]*',
  'my_name',
  'MY_NAME',
  'MyName',
);

type Items<T> = readonly T[] | null | undefined;

export function validateList<T>(items: Items<T>, at: Check, max: number, check: (item: T, at: Check) => void): void {
  at.each(items, check);
  if (items && items.length > max) at.tooMany(items.length, max);
}

/** No two items may have the same key, which is reported at `keyField` of the item. */
export function validateDistinct<T>(
  items: Items<T>,
  at: Check,
  keyOf: (item: T) => string,
  keyField = '',
  shown?: object,
): void {
  const seen = new Set<string>();
  at.each(items, (item, each) => {
    const key = keyOf(item);
    if (seen.has(key)) each.field(keyField).duplicate(shown ?? keyOf(item));
    seen.add(key);
  });
}

export function validateBytes(text: string | undefined, at: Check, max: number): void {
  if (byteLength(text ?? '') > max) at.tooLong(max);
}

export function validateDriver(name: string, at: Check): void {
  at.present(name);
  validateBytes(name, at, 63);
  at.format(name, (value) => dnsSubdomain(value.toLowerCase()));
}

export function validatePoolName(name: string, at: Check): void {
  if (!at.present(name)) return;
  validateBytes(name, at, 253);
  for (const part of name.split('/')) at.format(part, dnsSubdomain);
}

/** A C identifier, with an optional domain. Upstream lets through anything with more than one slash. */
export function validateAttributeName(name: string, at: Check): void {
  if (!at.present(name, undefined, 'name required')) return;
  const parts = name.split('/');
  if (parts.length > 2) return;
  const [identifier = '', domain] = parts.reverse();
  if (domain !== undefined && at.present(domain, undefined, 'the domain must not be empty')) validateDriver(domain, at);
  if (!at.present(identifier, undefined, 'the name must not be empty')) return;
  validateBytes(identifier, at, 32);
  if (/^[A-Za-z_]\w*$/.test(identifier)) return;
  if (at.release.has.attributeNameReason) at.invalid(identifier, IDENTIFIER_RULE);
  else at.typeInvalid(identifier, IDENTIFIER_RULE);
}

export function validateJsonObject(value: unknown, at: Check): void {
  if (value == null) at.required();
  else if (byteLength(stringify(value)) > MAX_TEXT_BYTES) at.tooLong(MAX_TEXT_BYTES);
  else if (!isObject(value)) at.invalid('<value omitted>', 'must be a valid JSON object');
}

export function validateConfiguration({ opaque }: DeviceConfiguration, at: Check): void {
  if (!opaque) {
    at.field('opaque').required();
    return;
  }
  validateDriver(opaque.driver, at.field('opaque.driver'));
  validateJsonObject(opaque.parameters, at.field('opaque.parameters'));
}

export function validateBindingConditions(
  holder: Pick<Device, 'bindingConditions' | 'bindingFailureConditions'>,
  at: Check,
): void {
  const { bindingConditions: successes, bindingFailureConditions: failures } = holder;
  for (const field of ['bindingConditions', 'bindingFailureConditions'] as const) {
    validateList(holder[field], at.field(field), 4, (type, item) => item.format(type, qualifiedName));
    validateDistinct(holder[field], at.field(field), (type) => type);
  }
  at.field('bindingFailureConditions').each(failures, (type, item) => {
    if (successes?.includes(type))
      item.invalid(type, 'bindingFailureConditions must not overlap with bindingConditions');
  });
  if (failures && !successes)
    at.field('bindingConditions').invalid(null, 'bindingConditions are required to use bindingFailureConditions');
  if (successes && !failures)
    at.field('bindingFailureConditions').invalid(
      null,
      'bindingFailureConditions are required to use bindingConditions',
    );
}

export type SelectorRule = (selectors: Items<DeviceSelector>, at: Check) => void;

/** The rule for lists of selectors. CEL is loaded only if `needed`. */
export async function selectorRule(needed: boolean): Promise<SelectorRule> {
  const cel = needed ? await import('../../cel/device-selector.ts') : undefined;
  return (selectors, list) =>
    validateList(selectors, list, 32, (selector, item) => {
      const expression = selector.cel?.expression;
      const at = item.field('cel.expression');
      if (expression === undefined) item.field('cel').required();
      else if (byteLength(expression) > MAX_TEXT_BYTES) at.tooLong(MAX_TEXT_BYTES);
      else {
        const problem = cel?.deviceSelectorProblem(expression);
        if (problem?.type === 'forbidden') at.forbidden(problem.detail);
        else if (problem) at.invalid(expression, problem.detail);
      }
    });
}
