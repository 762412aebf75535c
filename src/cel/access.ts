import { formatDouble } from './library/conversions.ts';
import { fail, isList, Mapping, NONE, Optional, typeNameOf, Uint, type Value } from './values.ts';

/** A key as messages show it. */
export function showKey(key: Value): string {
  if (typeof key === 'number') return formatDouble(key);
  return String(key instanceof Uint ? key.value : key);
}

function position(key: Value): number {
  if (typeof key === 'bigint') return Number(key);
  if (key instanceof Uint) return Number(key.value);
  if (typeof key !== 'number') return fail(`unsupported index type '${typeNameOf(key)}' in list`);
  return Number.isInteger(key) ? key : fail(`unsupported index value ${showKey(key)} in list`);
}

function find(holder: Value, key: Value): Value | undefined {
  if (holder instanceof Mapping) return holder.get(key);
  return isList(holder) ? holder[position(key)] : undefined;
}

/** `holder.?key` and `holder[?key]` */
export function optionalMember(holder: Value, key: Value): Optional {
  const inner = holder instanceof Optional ? holder.value : holder;
  const found = inner === undefined ? undefined : find(inner, key);
  return found === undefined ? NONE : new Optional(found);
}

/** `holder.key` and `holder[key]` */
export function member(holder: Value, key: Value): Value {
  const found = find(holder, key);
  if (found !== undefined) return found;
  if (holder instanceof Optional) return optionalMember(holder, key);
  return fail(`${isList(holder) ? 'index out of bounds' : 'no such key'}: ${showKey(key)}`);
}

/** `has(holder.key)` */
export function hasMember(holder: Value, key: string): boolean {
  return holder instanceof Mapping ? holder.has(key) : optionalMember(holder, key).value !== undefined;
}
