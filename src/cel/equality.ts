import type { Meter } from './meter.ts';
import { fail, isList, type List, Mapping, Opaque, Optional, Struct, Uint, type Value } from './values.ts';

/** A step through a structure takes about as long as this many characters. */
export const STEP_WORK = 4;

function numeric(value: Value): bigint | number | undefined {
  if (typeof value === 'bigint' || typeof value === 'number') return value;
  return value instanceof Uint ? value.value : undefined;
}

function order<T extends bigint | number | boolean>(a: T, b: T): number {
  // An integer is compared with a double as a double.
  if (typeof a !== typeof b) return order(Number(a), Number(b));
  return a < b ? -1 : a > b ? 1 : a === b ? 0 : Number.NaN;
}

function equalLists(a: List, b: List, meter: Meter): boolean {
  if (a.length !== b.length) return false;
  const { identify } = a;
  if (!identify) return a.every((item, index) => equal(item, b[index] as Value, meter));
  meter.work(a.length * STEP_WORK * 4);
  const items = new Map(a.map((item) => [identify(item), item]));
  return b.every((item) => {
    const counterpart = items.get(identify(item));
    return counterpart !== undefined && equal(counterpart, item, meter);
  });
}

function equalMappings(a: Mapping, b: Mapping, meter: Meter): boolean {
  if (a.size !== b.size || ((a instanceof Struct || b instanceof Struct) && a.type !== b.type)) return false;
  meter.work(a.size * STEP_WORK);
  return a.keys().every((key) => {
    const other = b.get(key);
    return other !== undefined && equal(a.get(key) as Value, other, meter);
  });
}

export function equal(a: Value, b: Value, meter: Meter): boolean {
  if (typeof a === 'string') {
    meter.work(1 + (a.length >> 6));
    return a === b;
  }
  meter.work(STEP_WORK);
  const number = numeric(a);
  if (number !== undefined) return order(number, numeric(b) ?? Number.NaN) === 0;
  if (isList(a)) return isList(b) && equalLists(a, b, meter);
  if (a instanceof Mapping) return b instanceof Mapping && equalMappings(a, b, meter);
  if (a instanceof Opaque) return b instanceof Opaque && a.type === b.type && a.identity === b.identity;
  if (a instanceof Uint8Array) {
    meter.work(a.length >> 6);
    return b instanceof Uint8Array && Buffer.compare(a, b) === 0;
  }
  if (!(a instanceof Optional && b instanceof Optional)) return a === b;
  return a.value === undefined || b.value === undefined ? a.value === b.value : equal(a.value, b.value, meter);
}

export const includes = (list: List, value: Value, meter: Meter): boolean =>
  list.some((item) => equal(value, item, meter));

/** Orders two numbers, or two values of one ordered type. */
export function compare(a: Value, b: Value, meter: Meter): number {
  const left = numeric(a);
  const right = numeric(b);
  if (left !== undefined && right !== undefined) {
    const result = order(left, right);
    return Number.isNaN(result) ? fail('NaN values cannot be ordered') : result;
  }
  if (typeof a === 'string' && typeof b === 'string') {
    meter.work((a.length + b.length) >> 2);
    // JavaScript orders by UTF-16 code unit, which differs from the order of code points.
    return Buffer.compare(Buffer.from(a), Buffer.from(b));
  }
  if (typeof a === 'boolean' && typeof b === 'boolean') return order(a, b);
  if (a instanceof Uint8Array && b instanceof Uint8Array) return Buffer.compare(a, b);
  if (a instanceof Opaque && b instanceof Opaque && a.type === b.type && typeof a.identity === 'bigint') {
    return order(a.identity, b.identity as bigint);
  }
  return fail('no such overload');
}
