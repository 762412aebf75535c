import { parseQuantity } from '../../api/quantity.ts';
import { messageOf } from '../../base/log.ts';
import { compare } from '../equality.ts';
import type { Meter } from '../meter.ts';
import { type Overload, overload, scanning } from '../overload.ts';
import { fail, MAX_INT, MIN_INT, Opaque, type Value } from '../values.ts';

const NANO = 1_000_000_000n;

/** Upstream calls an amount an integer only if it was never written with a fraction, as `1.0` and `1000m` are. */
type Amount = Opaque<{ nanos: bigint; whole: boolean }>;

function amount(nanos: bigint, whole: boolean): Amount {
  const fits = nanos >= MIN_INT * NANO && nanos <= MAX_INT * NANO;
  return new Opaque('kubernetes.Quantity', { nanos, whole: whole && fits }, nanos);
}

function isWrittenWhole(text: string): boolean {
  const [, whole = '', fraction = '', suffix = ''] = /^[-+]?0*(\d*)\.?(\d*)(.*)$/.exec(text) ?? [];
  const digits = (whole || '0').length + fraction.length;
  if (suffix.endsWith('i')) return !fraction && digits <= 11 - 'KMGTPE'.indexOf(suffix.charAt(0)) * 3;
  const exponent = suffix.length > 1 ? Number(suffix.slice(1)) : 'num kMGTPE'.indexOf(suffix || ' ') * 3 - 9;
  return digits <= 18 && exponent >= fraction.length;
}

export function readQuantity(text: string): Amount | string {
  try {
    return amount(parseQuantity(text).nanos, isWrittenWhole(text));
  } catch (error) {
    return messageOf(error);
  }
}

/** The value that was read, or a failure with the message that came in its place. */
export const orFail = <T extends Opaque>(read: T | string): T => (typeof read === 'string' ? fail(read) : read);

/** The three comparisons that quantities and versions share. */
export const comparisons = <T extends Value>(type: string, order: (a: T, b: T, meter: Meter) => number): Overload[] => [
  overload(`${type}:isGreaterThan(${type}) bool`, (a: T, b: T, meter: Meter) => order(a, b, meter) > 0),
  overload(`${type}:isLessThan(${type}) bool`, (a: T, b: T, meter: Meter) => order(a, b, meter) < 0),
  overload(`${type}:compareTo(${type}) int`, (a: T, b: T, meter: Meter) => BigInt(order(a, b, meter))),
];

export const quantities = (): Overload[] => [
  overload('quantity(string) Quantity', (text: string) => orFail(readQuantity(text)), scanning()),
  overload('isQuantity(string) bool', (text: string) => typeof readQuantity(text) !== 'string', scanning()),
  overload('sign(Quantity) int', ({ value }: Amount) => BigInt(Math.sign(Number(value.nanos)))),
  overload('Quantity:isInteger() bool', ({ value }: Amount) => value.whole),
  overload('Quantity:asInteger() int', ({ value }: Amount) =>
    value.whole ? value.nanos / NANO : fail('cannot convert value to integer'),
  ),
  overload('Quantity:asApproximateFloat() double', ({ value }: Amount) => Number(`${value.nanos}e-9`)),
  ...comparisons('Quantity', compare),
  ...Object.entries({ add: 1n, sub: -1n }).flatMap(([name, sign]) => [
    overload(`Quantity:${name}(Quantity) Quantity`, ({ value: a }: Amount, { value: b }: Amount) =>
      amount(a.nanos + sign * b.nanos, a.whole && b.whole),
    ),
    overload(`Quantity:${name}(int) Quantity`, ({ value: a }: Amount, b: bigint) =>
      amount(a.nanos + sign * b * NANO, a.whole),
    ),
  ]),
];
