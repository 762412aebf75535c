import { isEmbedded, itemsOf, type Schema, valuesOf } from '../../api/crd-schema.ts';
import { parseNanos } from '../../api/time.ts';
import { isObject, type JsonObject, own, stringify } from '../../base/json.ts';
import { fromJson, JsonMapping } from '../json-values.ts';
import { duration, HOUR, MILLISECOND, MINUTE, parseTimestamp, SECOND } from '../library/time-text.ts';
import { fail, keyOf, type List, Mapping, type Value } from '../values.ts';
import { fieldNamesOf, withResourceFields } from './fields.ts';

/** An object with declared properties. Rules spell their names escaped, and take a null one for absent. */
class TypedObject extends JsonMapping {
  readonly #names: ReadonlyMap<string, string>;

  constructor(json: JsonObject, schema: Schema) {
    super(json, (member, key) => {
      const child = own(schema.properties, key);
      return child ? typedValue(member, child) : fromJson(member);
    });
    this.#names = fieldNamesOf(schema);
  }

  override keys(): string[] {
    return super.keys().filter((key) => this.json[key] !== null);
  }

  override get(key: Value): Value | undefined {
    const name = this.#names.get(key as string) ?? key;
    return this.json[name as string] === null ? undefined : super.get(name);
  }
}

const UNIT_WORDS: [RegExp, bigint][] = [
  [/^(?:ns$|nano)/, 1n],
  [/^(?:[uµ]s$|micro)/, 1000n],
  [/^(?:ms$|milli)/, MILLISECOND],
  [/^(?:s$|sec)/, SECOND],
  [/^(?:m$|min)/, MINUTE],
  [/^(?:hr?$|hour)/, HOUR],
  [/^(?:d$|day)/, 24n * HOUR],
  [/^(?:wk?$|week)/, 168n * HOUR],
];

/** The `duration` format also allows words, as in `3 days`. */
function parseWordyDuration(text: string): bigint | undefined {
  let total: bigint | undefined;
  for (const [, count = '', word = ''] of text.matchAll(/(?<!\d)(\d{1,18})\s*([a-zµ]+)/gi)) {
    const unit = UNIT_WORDS.find(([pattern]) => pattern.test(word.toLowerCase()))?.[1];
    if (unit) total = (total ?? 0n) + BigInt(count) * unit;
  }
  return total;
}

function formatted(text: string, format: string | undefined): Value {
  const malformed = (what: string): never => fail(`Invalid ${what} ${text}`);
  switch (format) {
    case 'duration':
      return duration(parseNanos(text) ?? parseWordyDuration(text) ?? malformed('duration'));
    case 'date':
      return parseTimestamp(`${text}T00:00:00Z`) ?? malformed('date formatted string');
    case 'date-time':
      return parseTimestamp(text) ?? parseTimestamp(`${text}Z`) ?? malformed('date-time formatted string');
    case 'byte':
      return Buffer.from(text, 'base64');
    default:
      return text;
  }
}

/** What tells apart the items of a list of type `map`. */
export const itemKey = (item: JsonObject, schema: Schema): string =>
  stringify((schema['x-kubernetes-list-map-keys'] ?? []).map((key) => own(item, key) ?? null));

function typedList(json: unknown[], schema: Schema): List {
  const items = itemsOf(schema) ?? {};
  const list = json.map((item) => typedValue(item, items));
  const listType = schema['x-kubernetes-list-type'];
  if (listType !== 'set' && listType !== 'map') return list;
  const identify = (item: Value): unknown => {
    if (!(item instanceof JsonMapping)) return item instanceof Mapping ? item : keyOf(item);
    return listType === 'map' ? itemKey(item.json, schema) : stringify(item.json);
  };
  return Object.assign(list, { identify });
}

function goTypeOf(json: unknown): string {
  if (typeof json === 'object') return Array.isArray(json) ? '[]interface {}' : 'map[string]interface {}';
  if (typeof json === 'string') return 'string';
  if (typeof json === 'boolean') return 'bool';
  return typeof json === 'bigint' || Number.isInteger(json) ? 'int64' : 'float64';
}

/** JSON as the type that its schema declares. */
export function typedValue(json: unknown, schema: Schema, resource = isEmbedded(schema)): Value {
  if (json === null) return schema.nullable ? null : fail('invalid data, got null for schema with nullable=false');
  const whole = typeof json === 'bigint' || Number.isInteger(json);
  if (schema['x-kubernetes-int-or-string']) {
    if (whole || typeof json === 'string') return fromJson(json);
    return fail('invalid data, expected XIntOrString value to be either a string or integer');
  }
  const expected = (what: string): never => fail(`invalid data, expected ${what}, got ${goTypeOf(json)}`);
  switch (schema.type) {
    case 'object': {
      if (!isObject(json)) return fail('invalid data, expected a map for the provided schema with type=object');
      const values = valuesOf(schema);
      if (values) return new JsonMapping(json, (member) => typedValue(member, values));
      return new TypedObject(json, resource ? withResourceFields(schema) : schema);
    }
    case 'array':
      if (Array.isArray(json)) return typedList(json, schema);
      return fail('invalid data, expected an array for the provided schema with type=array');
    case 'string':
      return typeof json === 'string' ? formatted(json, schema.format) : expected('string');
    case 'number':
      return whole || typeof json === 'number' ? Number(json) : expected('float');
    case 'integer':
      return whole ? BigInt(json as number) : expected('int');
    case 'boolean':
      return typeof json === 'boolean' ? json : expected('bool');
    default:
      return fromJson(json);
  }
}
