import { isObject, type JsonObject, own } from '../base/json.ts';
import { Mapping, type Value } from './values.ts';

/** A JSON object seen as a map. Members are converted when they are first read. */
export class JsonMapping extends Mapping {
  #members: Map<string, Value> | undefined;
  #keys: string[] | undefined;

  constructor(
    readonly json: JsonObject,
    readonly convert: (member: unknown, key: string) => Value,
  ) {
    super();
  }

  get size(): number {
    return this.keys().length;
  }

  keys(): string[] {
    this.#keys ??= Object.keys(this.json).filter((key) => this.json[key] !== undefined);
    return this.#keys;
  }

  get(key: Value): Value | undefined {
    if (typeof key !== 'string') return undefined;
    const known = this.#members?.get(key);
    if (known !== undefined) return known;
    const member = own(this.json, key);
    if (member === undefined) return undefined;
    const value = this.convert(member, key);
    if (typeof value === 'object') this.#members = (this.#members ?? new Map()).set(key, value);
    return value;
  }
}

/** JSON that has no schema: whole numbers are ints. */
export function fromJson(json: unknown): Value {
  if (typeof json === 'number') return Number.isSafeInteger(json) ? BigInt(json) : json;
  if (Array.isArray(json)) return json.map(fromJson);
  return isObject(json) ? new JsonMapping(json, fromJson) : ((json ?? null) as Value);
}
