import { showKey } from '../access.ts';
import { compare, equal, includes, STEP_WORK } from '../equality.ts';
import type { Meter } from '../meter.ts';
import { type Extent, type Operand, type Overload, overload, type Pricing, traversal, UNBOUNDED } from '../overload.ts';
import {
  type BuiltMap,
  checkedInt,
  fail,
  type List,
  MAX_UINT,
  type Mapping,
  MIN_INT,
  noOverload,
  sizeOf,
  Uint,
  type Value,
} from '../values.ts';

const NUMBERS = ['int', 'uint', 'double'];
export const ORDERED = [...NUMBERS, 'bool', 'string', 'bytes', 'timestamp', 'duration'];

/** Operators whose arguments are not all evaluated first. They are declared here and carried out by the planner. */
const PLANNED = [
  '_&&_(bool, bool) bool',
  '_||_(bool, bool) bool',
  '_?_:_(bool, A, A) A',
  '@not_strictly_false(bool) bool',
  '_[_](list<A>, int) A',
  '_[_](map<K,V>, K) V',
  '_[_](optional<list<A>>, int) optional<A>',
  '_[_](optional<map<K,V>>, K) optional<V>',
  '_[?_](list<A>, int) optional<A>',
  '_[?_](map<K,V>, K) optional<V>',
  '_[?_](optional<list<A>>, int) optional<A>',
  '_[?_](optional<map<K,V>>, K) optional<V>',
  'optional<A>:or(optional<A>) optional<A>',
  'optional<A>:orValue(A) A',
];

const INTEGER_MATH: Record<string, (a: bigint, b: bigint) => bigint> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => (b ? a / b : fail('division by zero')),
  '%': (a, b) => {
    if (a === MIN_INT && b === -1n) fail('integer overflow');
    return b ? a % b : fail('modulus by zero');
  },
};

const RELATIONS: Record<string, (order: number) => boolean> = {
  '<': (order) => order < 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '>=': (order) => order >= 0,
};

export const checkedUint = (value: bigint): Uint =>
  value < 0n || value > MAX_UINT ? fail('unsigned integer overflow') : new Uint(value);

const comparing: Pricing = {
  estimate: (a, b) => traversal(Math.min(a.max, b.max)),
  cost: ([a, b]) => traversal(Math.min(sizeOf(a), sizeOf(b))),
  needsStaticType: true,
};

function estimateEquality(a: Operand, b: Operand): number {
  const { name } = a.type;
  if (name !== b.type.name || !/^(?:kubernetes|net)\./.test(name) || a.type.field)
    return traversal(Math.min(a.max, b.max));
  if (name === 'kubernetes.URL') return b.max < UNBOUNDED ? traversal(b.max) : 1;
  return name === 'kubernetes.NamedFormat' ? traversal(64) : 1;
}

const joined = (a: Extent, b: Extent): Extent => ({ min: a.min + b.min, max: a.max + b.max });

const joining: Pricing = {
  estimate: (a, b) => [traversal(a.max + b.max), joined(a, b)],
  cost: ([a, b]) => traversal(sizeOf(a) + sizeOf(b)),
  needsStaticType: true,
};

/** Adding to a set or a keyed list replaces the items that it has already. */
function concatenate(a: List, b: List, meter: Meter): List {
  const { identify } = a;
  meter.work((a.length + b.length) * (identify ? STEP_WORK * 4 : 2));
  if (!identify) return a.concat(b);
  const items = new Map([...a, ...b].map((item) => [identify(item), item]));
  return Object.assign([...items.values()], { identify });
}

function insert(map: BuiltMap, key: Value, value: Value): BuiltMap {
  return map.has(key) ? fail(`insert failed: key ${showKey(key)} already exists`) : map.set(key, value);
}

function* arithmetic(): Iterable<Overload> {
  for (const [symbol, apply] of Object.entries(INTEGER_MATH)) {
    yield overload(`_${symbol}_(int, int) int`, (a: bigint, b: bigint) => checkedInt(apply(a, b)));
    yield overload(`_${symbol}_(uint, uint) uint`, (a: Uint, b: Uint) => checkedUint(apply(a.value, b.value)));
  }
  yield overload('_+_(double, double) double', (a: number, b: number) => a + b);
  yield overload('_-_(double, double) double', (a: number, b: number) => a - b);
  yield overload('_*_(double, double) double', (a: number, b: number) => a * b);
  yield overload('_/_(double, double) double', (a: number, b: number) => a / b);
  yield overload('-_(int) int', (a: bigint) => checkedInt(-a));
  yield overload('-_(double) double', (a: number) => -a);
}

function* relations(): Iterable<Overload> {
  for (const [symbol, holds] of Object.entries(RELATIONS)) {
    const run = (a: Value, b: Value, meter: Meter): boolean => holds(compare(a, b, meter));
    for (const left of ORDERED) {
      const pricing = left === 'string' || left === 'bytes' ? comparing : undefined;
      for (const right of NUMBERS.includes(left) ? NUMBERS : [left]) {
        yield overload(`_${symbol}_(${left}, ${right}) bool`, run, pricing);
      }
    }
  }
}

function size(value: Value, meter: Meter): bigint {
  if (typeof value === 'string') meter.work(value.length >> 6);
  return BigInt(sizeOf(value));
}

export const operators = (): Overload[] => [
  ...PLANNED.map((signature) => overload(signature, noOverload)),
  ...arithmetic(),
  ...relations(),
  overload('!_(bool) bool', (a: boolean) => !a),
  overload('_==_(A, A) bool', equal, { ...comparing, estimate: estimateEquality }),
  overload('_!=_(A, A) bool', (a: Value, b: Value, meter: Meter) => !equal(a, b, meter), comparing),
  overload(
    '_+_(string, string) string',
    (a: string, b: string, meter: Meter) => {
      meter.work(a.length + b.length);
      return a + b;
    },
    joining,
  ),
  overload(
    '_+_(bytes, bytes) bytes',
    (a: Uint8Array, b: Uint8Array, meter: Meter) => {
      meter.work(a.length + b.length);
      return Buffer.concat([a, b]);
    },
    joining,
  ),
  overload('_+_(list<A>, list<A>) list<A>', concatenate, { estimate: (a, b) => [1, joined(a, b)] }),
  overload('@in(A, list<A>) bool', (value: Value, list: List, meter: Meter) => includes(list, value, meter), {
    estimate: (_, list) => list.max,
    cost: ([, list]) => sizeOf(list),
    needsStaticType: true,
  }),
  overload('@in(K, map<K,V>) bool', (key: Value, map: Mapping) => map.has(key)),
  ...['string', 'bytes', 'list<A>', 'map<K,V>'].flatMap((type) => [
    overload(`size(${type}) int`, size),
    overload(`${type}:size() int`, size),
  ]),
  overload('cel.@mapInsert(map<K,V>, K, V) map<K,V>', insert),
  overload('cel.@mapInsert(map<K,V>, map<K,V>) map<K,V>', (map: BuiltMap, more: Mapping, meter: Meter) => {
    meter.work(more.size * STEP_WORK * 2);
    for (const key of more.keys()) insert(map, key, more.get(key) as Value);
    return map;
  }),
];
