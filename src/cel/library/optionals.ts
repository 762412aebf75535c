import type { Meter } from '../meter.ts';
import { type Overload, overload } from '../overload.ts';
import { DURATION } from '../types.ts';
import { fail, type List, NONE, Opaque, Optional, sizeOf, Uint, type Value } from '../values.ts';

function isZero(value: Value): boolean {
  if (value instanceof Uint || (value instanceof Opaque && value.type === DURATION.name)) return value.value === 0n;
  if (typeof value === 'number') return value === 0;
  return !value || (!(value instanceof Optional) && sizeOf(value) === 0);
}

function unwrap(list: List, meter: Meter): Value[] {
  meter.work(list.length * 2);
  const held = list.map((item) => (item instanceof Optional ? item.value : fail('value is not optional')));
  return held.filter((item) => item !== undefined);
}

export const optionals = (): Overload[] => [
  overload('optional.of(A) optional<A>', (value: Value) => new Optional(value)),
  overload('optional.ofNonZeroValue(A) optional<A>', (value: Value) => (isZero(value) ? NONE : new Optional(value))),
  overload('optional.none() optional<A>', () => NONE),
  overload('optional<A>:hasValue() bool', ({ value }: Optional) => value !== undefined),
  overload('optional<A>:value() A', ({ value }: Optional) =>
    value === undefined ? fail('optional.none() dereference') : value,
  ),
  overload('list<A>:first() optional<A>', (list: List) => new Optional(list[0])),
  overload('list<A>:last() optional<A>', (list: List) => new Optional(list.at(-1))),
  overload('optional.unwrap(list<optional<A>>) list<A>', unwrap),
  overload('list<optional<A>>:unwrapOpt() list<A>', unwrap),
];
