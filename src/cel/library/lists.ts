import { byteLength } from '../../api/go-format.ts';
import { compare, equal, includes } from '../equality.ts';
import type { Meter } from '../meter.ts';
import { type Overload, overload, type Pricing, traversal } from '../overload.ts';
import {
  checkedInt,
  fail,
  isList,
  type List,
  Mapping,
  noOverload,
  Opaque,
  sizeOf,
  typeNameOf,
  Uint,
  type Value,
} from '../values.ts';
import { checkedUint, ORDERED } from './operators.ts';
import { duration } from './time-text.ts';

/** Past this the exact figure no longer matters, and a list that repeats its parts could take forever to add up. */
const MAX_VISITS = 2_000_000;

function weigh(root: Value): number {
  const pending = [root];
  let weight = 0;
  for (let visits = 0; pending.length; visits++) {
    if (visits > MAX_VISITS) return visits;
    const value = pending.pop() as Value;
    if (typeof value === 'string') weight += Math.floor(byteLength(value) * 0.1);
    else if (value instanceof Uint8Array) weight += Math.floor(value.length * 0.1);
    else if (isList(value)) for (const item of value) pending.push(item);
    else if (value instanceof Mapping) for (const key of value.keys()) pending.push(key, value.get(key) as Value);
    else weight++;
  }
  return weight;
}

/** For the functions that go once through a list or a string. */
export const searching: Pricing = {
  estimate({ type, max, maxItem }) {
    const [item] = type.params;
    if (!item) return traversal(max);
    return max * (item.name === 'string' || item.name === 'bytes' ? 1 + traversal(maxItem) : 1);
  },
  cost: ([subject]) => weigh(subject as Value),
};

function add(a: Value, b: Value): Value {
  if (typeNameOf(a) !== typeNameOf(b)) return noOverload();
  if (typeof a === 'bigint') return checkedInt(a + (b as bigint));
  if (typeof a === 'number') return a + (b as number);
  const sum = (a as Uint).value + (b as Uint).value;
  return a instanceof Opaque ? duration(sum) : checkedUint(sum);
}

const extreme =
  (name: string, sign: number) =>
  (list: List, meter: Meter): Value => {
    if (!list.length) fail(`${name} called on empty list`);
    meter.work(list.length);
    return list.reduce((best, item) => (compare(item, best, meter) * sign > 0 ? item : best));
  };

function isSorted(list: List, meter: Meter): boolean {
  meter.work(list.length);
  return list.every((item, index) => index === 0 || compare(list[index - 1] as Value, item, meter) <= 0);
}

const locate =
  (method: 'findIndex' | 'findLastIndex') =>
  (list: List, value: Value, meter: Meter): bigint => {
    meter.work(list.length);
    return BigInt(list[method]((item) => equal(item, value, meter)));
  };

const covers = (a: List, b: List, meter: Meter): boolean => b.every((item) => includes(a, item, meter));

const pairing = (passes: number): Pricing => ({
  estimate: (a, b) => 1 + a.max * b.max * passes,
  cost: ([a, b]) => 1 + sizeOf(a) * sizeOf(b) * passes,
});

export const lists = (): Overload[] => [
  ...ORDERED.flatMap((type) => [
    overload(`list<${type}>:isSorted() bool`, isSorted, searching),
    overload(`list<${type}>:min() ${type}`, extreme('min', -1), searching),
    overload(`list<${type}>:max() ${type}`, extreme('max', 1), searching),
  ]),
  ...Object.entries({ int: 0n, uint: new Uint(0n), double: 0, duration: duration(0n) }).map(([type, zero]) =>
    overload(`list<${type}>:sum() ${type}`, (list: List) => list.reduce<Value>(add, zero), searching),
  ),
  overload('list<A>:indexOf(A) int', locate('findIndex'), searching),
  overload('list<A>:lastIndexOf(A) int', locate('findLastIndex'), searching),
  overload('sets.contains(list<A>, list<A>) bool', covers, pairing(1)),
  overload(
    'sets.equivalent(list<A>, list<A>) bool',
    (a: List, b: List, meter: Meter) => covers(a, b, meter) && covers(b, a, meter),
    pairing(2),
  ),
  overload(
    'sets.intersects(list<A>, list<A>) bool',
    (a: List, b: List, meter: Meter) => {
      meter.work(a.length);
      return a.some((item) => includes(b, item, meter));
    },
    pairing(1),
  ),
];
