// Turns the result of a mutation's expression into JSON. Upstream can take only some values, and we take the same.
import { quote } from '../api/go-format.ts';
import { type JsonObject, narrowInteger, setOwn } from '../base/json.ts';
import { JsonMapping } from './json-values.ts';
import { formatSeconds, formatTimestamp, Instant } from './library/time-text.ts';
import { CALL_COST_LIMIT, Meter } from './meter.ts';
import { DURATION } from './types.ts';
import { fail, isList, Mapping, Opaque, Optional, Struct, typeNameOf, Uint, type Value } from './values.ts';

const MAX_DEPTH = 500;
/** A value may hold another many times over, which costs little until it is written out. */
const WORK_PER_VALUE = 50;
const NOT_JSON = 'JSONPath valueExpression evaluated to a type that could not marshal to JSON';

/** A part of an `Object` that upstream cannot use, and where it is. */
export interface Unusable {
  path: string;
  type: string;
}

/** What upstream's handler crashes on. No failure policy excuses it. */
export class Unsupported extends Error {}

export class PatchWriter {
  readonly unusable: Unusable[] = [];
  readonly #meter = new Meter(CALL_COST_LIMIT);
  #depth = 0;

  #nested<T>(value: Value, write: () => T): T {
    this.#meter.work(WORK_PER_VALUE + (typeof value === 'string' || value instanceof Uint8Array ? value.length : 0));
    if (++this.#depth > MAX_DEPTH) fail(`the patch nests more than ${MAX_DEPTH} levels deep`);
    const result = write();
    this.#depth--;
    return result;
  }

  #members(map: Mapping, write: (value: Value, key: string) => unknown, badKey: (type: string) => void): JsonObject {
    const json: JsonObject = {};
    for (const key of map.keys()) {
      if (typeof key === 'string') setOwn(json, key, write(map.get(key) as Value, key));
      else badKey(typeNameOf(key));
    }
    return json;
  }

  /** The fields of a literal, each of whose inner literals must be named for the way to it. */
  object(literal: Struct, name = literal.type, path = ''): JsonObject {
    if (literal.type !== name)
      fail(
        `type mismatch: unexpected type name ${quote(literal.type)}, expected ${quote(name)}, which matches field name path from root Object type`,
      );
    return this.#members(literal, (value, key) => this.#field(value, `${name}.${key}`, `${path}.${key}`), fail);
  }

  #field(value: Value, name: string, path: string): unknown {
    return this.#nested(value, () => {
      if (isList(value)) return value.map((item) => this.#item(item, name, path));
      if (!(value instanceof Mapping) || value instanceof Struct) return this.#item(value, name, path);
      const badKey = (type: string): unknown => this.unusable.push({ path, type: `map with ${type} keys` });
      return this.#members(value, (member, key) => this.#item(member, name, `${path}.${key}`), badKey);
    });
  }

  /** Lists and maps that an expression made count only as a field's own value. */
  #item(value: Value, name: string, path: string): unknown {
    return this.#nested(value, () => {
      if (value instanceof Optional && value.value !== undefined) return this.#item(value.value, name, path);
      if (value instanceof Struct) return this.object(value, name, path);
      if (value instanceof JsonMapping) return this.#whole(value);
      if (typeof value === 'bigint') return narrowInteger(value);
      if (typeof value !== 'object') return value;
      this.unusable.push({ path, type: typeNameOf(value) });
      return null;
    });
  }

  /** A part of the request's own objects. */
  #whole({ json }: JsonMapping): JsonObject {
    const count = (part: unknown): void => {
      this.#meter.work(WORK_PER_VALUE + (typeof part === 'string' ? part.length : 0));
      if (typeof part === 'object' && part) for (const inner of Object.values(part)) count(inner);
    };
    count(json);
    return json;
  }

  /** The `value` of a JSON patch's operation, by protobuf's mapping to JSON. */
  value(value: Value): unknown {
    return this.#nested(value, () => {
      if (value instanceof Struct) return this.#literal(value);
      if (value instanceof JsonMapping) return this.#whole(value);
      if (isList(value)) return value.map((item) => this.value(item));
      const badKey = (type: string): never => fail(`${NOT_JSON}: unsupported type conversion from '${type}' to string`);
      if (value instanceof Mapping) return this.#members(value, (member) => this.value(member), badKey);
      if (value instanceof Optional)
        return value.value === undefined ? fail(`${NOT_JSON}: optional.none() dereference`) : this.value(value.value);
      return scalarOf(value);
    });
  }

  #literal(literal: Struct): JsonObject {
    if (this.#depth > 1)
      throw new Unsupported(
        `the value of a JSONPatch has ${literal.type}{} in a list or map, on which kube-apiserver crashes: write it as a map`,
      );
    const json = this.object(literal);
    const [first] = this.unusable;
    const goTypes: Record<string, string> = {
      map: 'map[ref.Val]ref.Val',
      list: '[]ref.Val',
      null_type: 'structpb.NullValue',
    };
    return first ? fail(`${NOT_JSON}: proto: invalid type: ${goTypes[first.type] ?? first.type}`) : json;
  }
}

function scalarOf(value: Value): unknown {
  const integer = value instanceof Uint ? value.value : value;
  if (typeof integer === 'bigint') return Number.isSafeInteger(Number(integer)) ? Number(integer) : String(integer);
  if (typeof value === 'number' && !Number.isFinite(value)) fail(`${NOT_JSON}: invalid value: ${value}`);
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  if (value instanceof Instant) return formatTimestamp(value);
  if (value instanceof Opaque && value.type === DURATION.name) return formatSeconds(value.value);
  if (typeof value !== 'object' || value === null) return value;
  const type = typeNameOf(value).replace(/^kubernetes\./, '');
  return fail(`${NOT_JSON}: type conversion error from '${type}' to '*structpb.Value'`);
}
