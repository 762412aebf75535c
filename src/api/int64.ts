// An int64 is a number where that is exact, and a bigint beyond.
import { narrowInteger } from '../base/json.ts';

export type Int64 = number | bigint;

/** As Go's `strconv.ParseInt`, but undefined where that fails. */
export function parseInt64(text = ''): Int64 | undefined {
  const [, sign, digits] = /^([-+]?)0*(\d{1,19})$/.exec(text) ?? [];
  const value = digits && BigInt(`${sign}${digits}`);
  return typeof value === 'bigint' && BigInt.asIntN(64, value) === value ? narrowInteger(value) : undefined;
}

/** It wraps around, as Go's does. */
export const successor = (value: Int64 = 0): Int64 =>
  typeof value === 'number' && value < Number.MAX_SAFE_INTEGER
    ? value + 1
    : narrowInteger(BigInt.asIntN(64, BigInt(value) + 1n));

export const maxInt64 = (a: Int64, b: Int64): Int64 => (compareInt64(a, b) > 0 ? a : b);

export const compareInt64 = (a: Int64, b: Int64): number => Number(a > b) - Number(a < b);
