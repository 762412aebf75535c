import { itemsOf, type Schema, valuesOf } from '../../api/crd-schema.ts';
import { goFloat, goJson, quote } from '../../api/go-format.ts';
import { Check } from '../../api/validation/check.ts';
import { exert } from '../../base/effort.ts';
import { deepEqual, isObject, type JsonObject, own } from '../../base/json.ts';
import { isUnchanged } from '../../cel/schema/unchanged.ts';
import { withSortedKeys } from '../../codec/prune.ts';
import { correlator } from './list-types.ts';
import { matchesPattern } from './patterns.ts';
import { formatTest } from './string-formats.ts';

/** Where a value is. Upstream's messages repeat the path, counted from the top of whatever it validated. */
interface Place {
  at: Check;
  top: Check;
}

const nameOf = ({ at, top }: Place): string => at.path.slice(top.path.length).replace(/^\./, '');
const should = (place: Place, value: unknown, rule: string): void =>
  place.at.invalid(value, `${nameOf(place)} in body should ${rule}`);
const below = ({ at, top }: Place, step: string | number): Place => ({
  at: typeof step === 'string' ? at.field(step) : at === top ? at.field(`[${step}]`) : at.item(step),
  top,
});
const mustBe = (place: Place, type: string, shown: string): void =>
  place.at.typeInvalid(shown, `${nameOf(place)} in body must be of type ${type}: ${quote(shown)}`);

function typeOf(value: unknown): string {
  if (value === null) return 'null';
  if (typeof value === 'bigint' || Number.isSafeInteger(value)) return 'integer';
  return Array.isArray(value) ? 'array' : typeof value;
}

function checkType(schema: Schema, value: unknown, place: Place): void {
  const expected = schema['x-kubernetes-int-or-string']
    ? ['integer', 'string']
    : schema.type
      ? [schema.type]
      : undefined;
  const found = typeOf(value);
  if (
    !expected ||
    expected.includes(found) ||
    (found === 'null' && schema.nullable) ||
    (found === 'integer' && schema.type === 'number')
  )
    return;
  const format = schema.type === 'string' && formatTest(schema.format) && schema.format;
  // Upstream takes a list for a string that has a format.
  if (!format || found === 'null') mustBe(place, expected.join(','), found);
  else if (found !== 'array') mustBe(place, format, { integer: 'int64', number: 'float64' }[found] ?? '');
}

function checkString({ maxLength, minLength, pattern, format }: Schema, text: string, place: Place): void {
  const length =
    maxLength === undefined && minLength === undefined
      ? 0
      : text.length - (text.match(/[\udc00-\udfff]/g)?.length ?? 0);
  if (maxLength !== undefined && length > maxLength) place.at.tooLong(Number(maxLength));
  else if (minLength !== undefined && length < minLength) should(place, text, `be at least ${minLength} chars long`);
  else if (pattern && !matchesPattern(pattern, text)) should(place, text, `match '${pattern}'`);
  if (format && formatTest(format)?.(text) === false) mustBe(place, format, text);
}

function checkNumber(schema: Schema, value: number | bigint, place: Place): void {
  const { multipleOf, minimum, maximum, exclusiveMinimum, exclusiveMaximum } = schema;
  // An integer is held to the whole part of each bound.
  const bound = (limit: number): number => (typeOf(value) === 'integer' ? Math.trunc(limit) : limit);
  const shown = (limit: number): string => (typeOf(value) === 'integer' ? String(bound(limit)) : goFloat(limit));
  if (multipleOf !== undefined) {
    const times = Number(value) / bound(multipleOf);
    if (bound(multipleOf) <= 0)
      place.at.invalid(
        bound(multipleOf),
        `factor MultipleOf declared for ${nameOf(place)} must be positive: ${bound(multipleOf)}`,
      );
    else if (Math.abs(times - Math.round(times)) > 1e-9 * Math.abs(times))
      should(place, value, `be a multiple of ${shown(multipleOf)}`);
  }
  if (minimum !== undefined && (exclusiveMinimum ? value <= bound(minimum) : value < bound(minimum))) {
    should(place, value, `be greater than ${exclusiveMinimum ? '' : 'or equal to '}${shown(minimum)}`);
  }
  if (maximum !== undefined && (exclusiveMaximum ? value >= bound(maximum) : value > bound(maximum))) {
    should(place, value, `be less than ${exclusiveMaximum ? '' : 'or equal to '}${shown(maximum)}`);
  }
}

function checkList(schema: Schema, list: unknown[], old: unknown, place: Place): number {
  const { minItems, maxItems } = schema;
  const items = itemsOf(schema);
  const earlier = correlator(schema, old);
  let score = 0;
  if (items)
    for (const [index, item] of list.entries()) score += check(items, item, earlier(item), below(place, index));
  if (minItems !== undefined && list.length < minItems) should(place, list.length, `have at least ${minItems} items`);
  if (maxItems !== undefined && list.length > maxItems) place.at.tooMany(list.length, Number(maxItems));
  return score;
}

function checkObject(schema: Schema, object: JsonObject, old: unknown, place: Place): number {
  const { minProperties, maxProperties, properties, required = [] } = schema;
  const keys = Object.keys(object);
  if (minProperties !== undefined && keys.length < minProperties)
    should(place, keys.length, `have at least ${minProperties} properties`);
  if (maxProperties !== undefined && keys.length > maxProperties) place.at.tooMany(keys.length, Number(maxProperties));
  let score = 0;
  for (const key of keys) {
    const member = own(properties, key) ?? valuesOf(schema);
    if (member) score += check(member, object[key], isObject(old) ? own(old, key) : undefined, below(place, key));
    else if (schema.additionalProperties === false)
      place.at.invalid(key, `${nameOf(place)}.${key} in body is a forbidden property`);
  }
  for (const key of required) if (!Object.hasOwn(object, key)) place.at.field(key).required();
  return score;
}

function checkAlternatives({ anyOf, oneOf, allOf, not }: Schema, value: unknown, place: Place): void {
  const attempt = (schema: Schema) => {
    const top = new Check(undefined, place.top.path);
    return { score: check(schema, value, undefined, { at: new Check(top, nameOf(place)), top }), causes: top.causes };
  };
  type Attempt = ReturnType<typeof attempt>;
  const passes = ({ causes }: Attempt): boolean => !causes.length;
  const refuse = (rule: string): void => place.top.invalid('', `${quote(nameOf(place))} must ${rule}`);
  // Of several that fail, upstream explains the one that got furthest.
  const explain = (failed: Attempt[]): number =>
    place.at.causes.push(...failed.reduce((best, each) => (each.score > best.score ? each : best)).causes);

  const any = anyOf?.map(attempt);
  if (any && !any.some(passes)) {
    refuse('validate at least one schema (anyOf)');
    explain(any);
  }
  const one = oneOf?.map(attempt);
  const valid = one?.filter(passes).length;
  if (one && valid !== 1) {
    refuse(`validate one and only one schema (oneOf). Found ${valid ? `${valid} valid alternatives` : 'none valid'}`);
    if (!valid) explain(one);
  }
  const all = allOf?.map(attempt);
  if (all && !all.every(passes)) {
    place.at.causes.push(...all.flatMap(({ causes }) => causes));
    refuse(`validate all the schemas (allOf)${all.some(passes) ? '' : '. None validated'}`);
  }
  if (not && passes(attempt(not))) refuse('not validate the schema (not)');
}

/** Upstream first converts a number to the type of the choice, so 1.5 is taken for 1. */
const isChoice = (choice: unknown, value: unknown): boolean =>
  choice !== null &&
  deepEqual(choice, typeof value === 'number' && Number.isInteger(choice) ? Math.trunc(value) : value);

/** Returns a measure of how much of the schema applied. */
function check(schema: Schema, value: unknown, old: unknown, place: Place): number {
  // What has not changed is not held to a schema that may have.
  if (old !== undefined && isUnchanged(schema, value, old)) return 0;
  exert(1 + (schema.enum?.length ?? 0) / 4);
  checkType(schema, value, place);
  let score = 1;
  if (value !== null && (schema.anyOf || schema.oneOf || schema.allOf || schema.not))
    checkAlternatives(schema, value, place);
  if (typeof value === 'string') checkString(schema, value, place);
  else if (typeof value === 'number' || typeof value === 'bigint') checkNumber(schema, value, place);
  else if (Array.isArray(value)) score += checkList(schema, value, old, place);
  if (schema.enum && !schema.enum.some((choice) => isChoice(choice, value))) {
    place.at.notSupported(
      value,
      schema.enum.map((choice) => (typeof choice === 'string' ? choice : goJson(withSortedKeys(choice)))),
    );
  }
  return isObject(value) ? score + checkObject(schema, value, old, place) : score;
}

/** Holds a value to an OpenAPI schema. With `old`, only what has changed is checked. */
export function validateValue(schema: Schema, value: unknown, old: unknown, at: Check): void {
  const first = at.causes.length;
  check(schema, value, old, { at, top: at });
  const found = at.causes.splice(first);
  for (const cause of new Map(found.map((each) => [`${each.field} ${each.message}`, each])).values())
    at.causes.push(cause);
}
