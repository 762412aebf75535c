/** An `int` is a bigint and a `double` a number. */
export type Value = null | boolean | bigint | number | string | Uint8Array | List | Boxed;

export interface List extends ReadonlyArray<Value> {
  /** For a schema's sets and keyed lists, whose order does not count: what tells their items apart. */
  readonly identify?: (item: Value) => unknown;
}

export const MIN_INT = -(2n ** 63n);
export const MAX_INT = 2n ** 63n - 1n;
export const MAX_UINT = 2n ** 64n - 1n;

/** An error of the language, which `&&` and `||` can absorb. It is not an Error, whose stack would be costly. */
export class Failure {
  constructor(readonly message: string) {}
}

export function fail(message: string): never {
  throw new Failure(message);
}

export const noOverload = (): never => fail('no such overload');

/** Any value for which JavaScript has no type of its own. */
export abstract class Boxed {
  abstract readonly type: string;
}

export class Uint extends Boxed {
  readonly type = 'uint';
  constructor(readonly value: bigint) {
    super();
  }
}

/** A value of a library's type. Two of one type are equal if their `identity` is. */
export class Opaque<T = unknown> extends Boxed {
  constructor(
    readonly type: string,
    readonly value: T,
    readonly identity: unknown = value,
  ) {
    super();
  }
}

export class Optional extends Boxed {
  readonly type = 'optional_type';
  constructor(readonly value: Value | undefined) {
    super();
  }
}

export const NONE = new Optional(undefined);

/** A map or an object. */
export abstract class Mapping extends Boxed {
  readonly type: string = 'map';
  abstract get size(): number;
  abstract get(key: Value): Value | undefined;
  abstract keys(): readonly Value[];

  has(key: Value): boolean {
    return this.get(key) !== undefined;
  }
}

/** Numbers of different types are the same key if they are equal. */
export function keyOf(key: Value): unknown {
  if (key instanceof Uint) return key.value;
  if (key instanceof Opaque) return key.identity;
  if (key instanceof Uint8Array) return `\0${Buffer.from(key).toString('latin1')}`;
  return typeof key === 'number' && Number.isInteger(key) ? BigInt(key) : key;
}

/** A map that an expression builds. */
export class BuiltMap extends Mapping {
  readonly #entries = new Map<unknown, [Value, Value]>();

  get size(): number {
    return this.#entries.size;
  }

  get(key: Value): Value | undefined {
    return this.#entries.get(keyOf(key))?.[1];
  }

  keys(): Value[] {
    return Array.from(this.#entries.values(), ([key]) => key);
  }

  set(key: Value, value: Value): this {
    this.#entries.set(keyOf(key), [key, value]);
    return this;
  }
}

/** What `Name{field: value}` makes. A field that it was not given is null. */
export class Struct extends Mapping {
  constructor(
    override readonly type: string,
    readonly fields: ReadonlyMap<string, Value>,
  ) {
    super();
  }

  get size(): number {
    return this.fields.size;
  }

  get(key: Value): Value {
    return this.fields.get(key as string) ?? null;
  }

  override has(key: Value): boolean {
    return this.fields.has(key as string);
  }

  keys(): string[] {
    return [...this.fields.keys()];
  }
}

export const isList = (value: Value | undefined): value is List => Array.isArray(value);

export function typeNameOf(value: Value): string {
  switch (typeof value) {
    case 'string':
      return 'string';
    case 'bigint':
      return 'int';
    case 'boolean':
      return 'bool';
    case 'number':
      return 'double';
  }
  if (value instanceof Boxed) return value.type;
  if (value === null) return 'null_type';
  return isList(value) ? 'list' : 'bytes';
}

export const typeValue = (name: string): Value => new Opaque('type', name);

export const checkedInt = (value: bigint): bigint =>
  value < MIN_INT || value > MAX_INT ? fail('integer overflow') : value;

const SURROGATE = /[\ud800-\udfff]/;

/** A string as something indexed by code point. */
export const codePoints = (text: string): string | string[] => (SURROGATE.test(text) ? [...text] : text);

/** As costs count it: 1 for whatever has no length. */
export function sizeOf(value: Value | undefined): number {
  if (typeof value === 'string') return codePoints(value).length;
  if (typeof value !== 'object') return 1;
  if (isList(value) || value instanceof Uint8Array) return value.length;
  if (value instanceof Optional) return sizeOf(value.value);
  return value instanceof Mapping ? value.size : 1;
}
