import type { Meter } from './meter.ts';
import { DURATION, named, TIMESTAMP, type Type } from './types.ts';
import { sizeOf, type Value } from './values.ts';

/** What is known before evaluation about the length of a value. */
export interface Extent {
  min: number;
  max: number;
}

/** An argument as the estimate sees it. */
export interface Operand extends Extent {
  type: Type;
  /** The longest that an item of it can be. */
  maxItem: number;
  literal: Value | undefined;
}

/** The price of a call, which is 1 unless told. A method's receiver is its first argument. */
export interface Pricing {
  estimate?(...args: Operand[]): number | [cost: number, result: Extent];
  cost?(args: readonly Value[], result: Value): number;
  /** The cost applies only where the checker could tell that this overload is the one. */
  needsStaticType?: boolean;
}

export interface Overload extends Pricing {
  name: string;
  method: boolean;
  params: Type[];
  result: Type;
  generic: boolean;
  /** Gets the meter after its arguments. */
  run(...args: (Value | Meter)[]): Value;
}

const ALIASES: Record<string, string> = {
  timestamp: TIMESTAMP.name,
  duration: DURATION.name,
  optional: 'optional_type',
  URL: 'kubernetes.URL',
  Quantity: 'kubernetes.Quantity',
  Semver: 'kubernetes.Semver',
  Format: 'kubernetes.NamedFormat',
  IP: 'net.IP',
  CIDR: 'net.CIDR',
};

/** Reads types such as `map<K,list<int>>`, between commas. A single capital is a variable. */
function readTypes(text: string): Type[] {
  const open: Type[][] = [[]];
  for (const token of text.match(/[\w.]+<?|>/g) ?? []) {
    const params: Type[] = [];
    const name = token.replace('<', '');
    if (token === '>') open.pop();
    else open.at(-1)?.push({ ...named(ALIASES[name] ?? name), params, variable: name.length === 1 });
    if (token.endsWith('<')) open.push(params);
  }
  return open[0] ?? [];
}

/** Declares `name(int, int) int`, or for a method `string:name(int) int`. */
export function overload<Args extends unknown[]>(
  signature: string,
  run: (...args: Args) => Value,
  pricing?: Pricing,
): Overload {
  const [, receiver, name = '', list = '', result = ''] =
    /^(?:(\w[\w.<>,]*):)?(.+)\((.*)\) (.+)$/.exec(signature) ?? [];
  return {
    name,
    method: Boolean(receiver),
    params: readTypes(`${receiver ?? ''},${list}`),
    result: readTypes(result)[0] as Type,
    generic: /\b[A-Z]\b/.test(signature),
    run: run as Overload['run'],
    ...pricing,
  };
}

/** Upstream's sizes and costs are unsigned 64-bit numbers that stick at their maximum. */
export const UNBOUNDED = 2 ** 64;

/** The cost of going through so many characters, `passes` times. */
export const traversal = (size: number, passes = 1): number => Math.ceil(Math.min(size, UNBOUNDED) * (passes * 0.1));

/** The pricing of a call that goes through its first argument. `extent` gives the length of the result. */
export function scanning(passes = 1, extent?: (input: Operand) => Extent): Pricing {
  return {
    estimate: (input) => (extent ? [traversal(input.max, passes), extent(input)] : traversal(input.max, passes)),
    cost: ([input]) => traversal(sizeOf(input), passes),
  };
}
