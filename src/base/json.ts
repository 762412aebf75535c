/** A JSON object. Integers beyond 2^53 are bigints, and a key whose value is `undefined` counts as absent. */
export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Reads a key that a user chose, so that `constructor` finds nothing inherited. */
export function own<T>(map: Readonly<Record<string, T>> | null | undefined, key: string): T | undefined {
  return map && Object.hasOwn(map, key) ? map[key] : undefined;
}

/** Writes a key that a user chose, so that `__proto__` is a key like any other. */
export function setOwn<T>(map: Record<string, T>, key: string, value: NoInfer<T>): void {
  if (key !== '__proto__') map[key] = value;
  else Object.defineProperty(map, key, { value, enumerable: true, writable: true, configurable: true });
}

export function deepEqual(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return false;
  if (Array.isArray(a)) {
    if (!Array.isArray(b) || a.length !== b.length) return false;
    for (let index = 0; index < a.length; index++) if (!deepEqual(a[index], b[index])) return false;
    return true;
  }
  if (Array.isArray(b)) return false;
  const left = a as JsonObject;
  const right = b as JsonObject;
  let unmatched = 0;
  for (const key in left) {
    const value = left[key];
    if (value === undefined) continue;
    // Nothing that an object inherits can be equal to a scalar.
    if (typeof value === 'object' ? !Object.hasOwn(right, key) || !deepEqual(value, right[key]) : value !== right[key])
      return false;
    unmatched--;
  }
  for (const key in right) if (right[key] !== undefined) unmatched++;
  return unmatched === 0;
}

export function clone<T>(value: T): T {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(clone) as T;
  const copy: JsonObject = {};
  for (const key in value) if (value[key] !== undefined) setOwn(copy, key, clone(value[key]));
  return copy as T;
}

/** As `map`, but the list itself if no item changes. */
export function mapShared<T>(list: T[], change: (item: T) => T): T[] {
  let changed = list;
  for (let index = 0; index < list.length; index++) {
    const item = change(list[index] as T);
    if (item === list[index]) continue;
    if (changed === list) changed = [...list];
    changed[index] = item;
  }
  return changed;
}

/** Keys are mostly in order already, and to see that is far cheaper than to sort them. */
export function sortedKeys(object: object): string[] {
  const keys = Object.keys(object);
  for (let index = 1; index < keys.length; index++)
    if ((keys[index - 1] as string) > (keys[index] as string)) return keys.sort();
  return keys;
}

export function deepFreeze<T>(value: T): T {
  if (typeof value === 'object' && value !== null && !Object.isFrozen(value)) {
    for (const key in value) deepFreeze(value[key]);
    Object.freeze(value);
  }
  return value;
}

/**
 * Returns a value equal to `next` that reuses every part of `previous` that did not change, and `previous` itself if
 * nothing did. Revisions of one object then share memory. Neither argument is modified, and neither may hold `undefined`.
 */
export function share<T>(previous: unknown, next: T): T {
  if (previous === next || typeof next !== 'object' || next === null) return next;
  if (Array.isArray(next)) {
    if (!Array.isArray(previous)) return next;
    const items = next.map((item, index) => share(previous[index], item));
    const same = items.length === previous.length && items.every((item, index) => item === previous[index]);
    return (same ? previous : items) as T;
  }
  if (!isObject(previous)) return next;
  let result = next as JsonObject;
  let same = true;
  let keys = 0;
  for (const key in next) {
    keys++;
    const given: unknown = next[key];
    if (previous[key] === given) continue;
    const before = own(previous, key);
    const value = share(before, given);
    same &&= value === before;
    if (value === given) continue;
    if (result === next) result = { ...result };
    setOwn(result, key, value);
  }
  return (same && keys === Object.keys(previous).length ? previous : result) as T;
}

/** `JSON.stringify` with exact bigints. */
export function stringify(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch (error) {
    if (error instanceof TypeError) return stringifyExactly(value);
    throw error;
  }
}

function stringifyExactly(value: unknown): string {
  if (typeof value === 'bigint') return String(value);
  if (Array.isArray(value)) return `[${value.map(stringifyExactly).join(',')}]`;
  if (!isObject(value)) return JSON.stringify(value) ?? 'null';
  const present = Object.keys(value).filter((key) => value[key] !== undefined);
  return `{${present.map((key) => `${JSON.stringify(key)}:${stringifyExactly(value[key])}`).join(',')}}`;
}

/** A number where that is exact, and a bigint beyond. */
export function narrowInteger(value: bigint): number | bigint {
  return value >= Number.MIN_SAFE_INTEGER && value <= Number.MAX_SAFE_INTEGER ? Number(value) : value;
}
