import { isUtf8 } from 'node:buffer';
import type { Meter } from '../meter.ts';
import { type Overload, overload, scanning } from '../overload.ts';
import { checkedInt, fail, MAX_INT, MAX_UINT, MIN_INT, typeNameOf, typeValue, Uint, type Value } from '../values.ts';

/** Go's `%g`. */
export function formatDouble(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? 'NaN' : `${value > 0 ? '+' : '-'}Inf`;
  if (value === 0) return Object.is(value, -0) ? '-0' : '0';
  const exponential = value.toExponential();
  const exponent = Number(exponential.split('e')[1]);
  return exponent < -4 || exponent >= 6 ? exponential.replace(/e([-+])(\d)$/, 'e$10$2') : String(value);
}

export const unconvertible = (from: string, to: string): never =>
  fail(`type conversion error from '${from}' to '${to}'`);

function parseInteger(text: string, syntax: RegExp, min: bigint, max: bigint): bigint {
  const value = syntax.test(text) ? BigInt(text) : undefined;
  return value !== undefined && value >= min && value <= max ? value : unconvertible('string', min ? 'int' : 'uint');
}

function parseDouble(text: string): number {
  if (/^nan$/i.test(text)) return Number.NaN;
  if (/^[-+]?inf(?:inity)?$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  const valid = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i.test(text) && Number.isFinite(Number(text));
  return valid ? Number(text) : unconvertible('string', 'double');
}

function parseBool(text: string): boolean {
  if (/^(?:1|t|T|true|TRUE|True)$/.test(text)) return true;
  return /^(?:0|f|F|false|FALSE|False)$/.test(text) ? false : unconvertible('string', 'bool');
}

/** Counts the work of reading a string, for a function whose price does not. */
export const reading =
  <T extends Value>(read: (text: string) => T) =>
  (text: string, meter: Meter): T => {
    meter.work(text.length);
    return read(text);
  };

const same = (value: Value): Value => value;
const unsignedOverflow = (): never => fail('unsigned integer overflow');

export const conversions = (): Overload[] => [
  ...['bool', 'bytes', 'double', 'int', 'uint', 'string', 'duration', 'timestamp'].map((type) =>
    overload(`${type}(${type}) ${type}`, same),
  ),
  overload('dyn(A) dyn', same),
  overload('type(A) type<A>', (value: Value) => typeValue(typeNameOf(value))),
  overload('bool(string) bool', parseBool),
  overload(
    'bytes(string) bytes',
    reading((text) => Buffer.from(text)),
    {
      ...scanning(1, ({ min, max }) => ({ min, max: max * 4 })),
      needsStaticType: true,
    },
  ),
  overload('double(int) double', (value: bigint) => Number(value)),
  overload('double(uint) double', ({ value }: Uint) => Number(value)),
  overload('double(string) double', reading(parseDouble)),
  overload('int(uint) int', ({ value }: Uint) => checkedInt(value)),
  overload('int(double) int', (value: number) =>
    Math.abs(value) < 2 ** 63 ? BigInt(Math.trunc(value)) : fail('integer overflow'),
  ),
  overload(
    'int(string) int',
    reading((text) => parseInteger(text, /^[-+]?0*\d{1,19}$/, MIN_INT, MAX_INT)),
  ),
  overload('uint(int) uint', (value: bigint) => (value < 0n ? unsignedOverflow() : new Uint(value))),
  overload('uint(double) uint', (value: number) =>
    value >= 0 && value < 2 ** 64 ? new Uint(BigInt(Math.trunc(value))) : unsignedOverflow(),
  ),
  overload(
    'uint(string) uint',
    reading((text) => new Uint(parseInteger(text, /^0*\d{1,20}$/, 0n, MAX_UINT))),
  ),
  overload('string(bool) string', (value: boolean) => String(value)),
  overload('string(int) string', (value: bigint) => String(value)),
  overload('string(uint) string', ({ value }: Uint) => String(value)),
  overload('string(double) string', formatDouble),
  overload(
    'string(bytes) string',
    (bytes: Uint8Array, meter: Meter) => {
      meter.work(bytes.length);
      return isUtf8(bytes) ? Buffer.from(bytes).toString() : fail('invalid UTF-8 in bytes, cannot convert to string');
    },
    { ...scanning(1, ({ min, max }) => ({ min: Math.floor(min / 4), max })), needsStaticType: true },
  ),
];
