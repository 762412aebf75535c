import { quote } from '../api/go-format.ts';
import { canonicalQuantity } from '../api/quantity.ts';
import type { ScalarShape } from '../api/shape.ts';
import { formatDuration, parseDuration } from '../api/time.ts';
import { isObject, type JsonObject, narrowInteger, setOwn, stringify } from '../base/json.ts';
import { messageOf } from '../base/log.ts';
import { DecodeError } from './decode-error.ts';
import { NumberLiteral } from './json-parser.ts';
import { canonicalTime } from './times.ts';

/** A value of the wrong JSON type. The structs that it passes through on its way up fill in where it was. */
export class Mismatch extends Error {
  readonly found: string;
  expected: string;
  struct = '';
  readonly path: string[] = [];

  constructor(value: unknown, expected: string) {
    super();
    const literal = value instanceof NumberLiteral ? value.text : value;
    const numeric = value instanceof NumberLiteral || typeof value === 'number' || typeof value === 'bigint';
    const other = Array.isArray(value) ? 'array' : typeof value === 'boolean' ? 'bool' : typeof value;
    this.found = numeric ? `number${/^(int|float)/.test(expected) ? ` ${literal}` : ''}` : other;
    this.expected = expected;
  }

  explain(): string {
    const where = this.struct ? `Go struct field ${this.struct}.${this.path.join('.')}` : 'Go value';
    return `json: cannot unmarshal ${this.found} into ${where} of type ${this.expected}`;
  }
}

function mismatch(value: unknown, expected: string): never {
  throw new Mismatch(value, expected);
}

const text = (value: unknown): string => (typeof value === 'string' ? value : mismatch(value, 'string'));
const int32 = (value: unknown): number =>
  typeof value === 'number' && (value | 0) === value ? value | 0 : mismatch(value, 'int32');

function int64(value: unknown): number | bigint {
  if (Number.isSafeInteger(value)) return (value as number) || 0;
  return typeof value === 'bigint' && BigInt.asIntN(64, value) === value
    ? narrowInteger(value)
    : mismatch(value, 'int64');
}

function double(value: unknown): number {
  const number =
    value instanceof NumberLiteral ? Number(value.text) : typeof value === 'bigint' ? Number(value) : value;
  return Number.isFinite(number) ? (number as number) : mismatch(value, 'float64');
}

/** Where Go's base64 decoder would stop, or -1. It skips line breaks and insists on padding. */
export function base64ErrorAt(encoded: string): number {
  const stop = encoded.search(/[^A-Za-z0-9+/\r\n]/);
  const partial = (stop < 0 ? encoded : encoded.slice(0, stop)).replace(/[\r\n]/g, '').length % 4;
  if (stop < 0) return partial ? encoded.length - partial : -1;
  if (encoded[stop] !== '=' || partial < 2) return stop;
  const padding = (partial === 2 ? /^=[\r\n]*=[\r\n]*/ : /^=[\r\n]*/).exec(encoded.slice(stop))?.[0];
  if (padding === undefined) return stop + 1 === encoded.length ? encoded.length : stop;
  return stop + padding.length < encoded.length ? stop + padding.length : -1;
}

function bytes(value: unknown): string {
  if (Array.isArray(value)) {
    const byte = (item: unknown): number =>
      typeof item === 'number' && (item & 255) === item ? item : mismatch(item, 'uint8');
    return Buffer.from(value.map(byte)).toString('base64');
  }
  if (typeof value !== 'string') return mismatch(value, '[]uint8');
  const canonical = Buffer.from(value, 'base64').toString('base64');
  if (canonical === value) return value;
  const at = base64ErrorAt(value);
  if (at >= 0) throw new DecodeError(`illegal base64 data at input byte ${at}`);
  return canonical;
}

function quantity(value: unknown): string {
  try {
    return canonicalQuantity(
      typeof value === 'string' ? value.trim() : value instanceof NumberLiteral ? value.text : stringify(value),
    );
  } catch (error) {
    throw new DecodeError(messageOf(error));
  }
}

function duration(value: unknown): string {
  const ms = parseDuration(text(value));
  if (ms === undefined) throw new DecodeError(`time: invalid duration ${quote(text(value))}`);
  return formatDuration(ms);
}

/** A deep copy of any JSON, with NumberLiterals as numbers. */
export function plainJson(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(plainJson);
  if (value instanceof NumberLiteral) return double(value);
  if (!isObject(value)) return value;
  const copy: JsonObject = {};
  for (const key in value) if (value[key] !== undefined) setOwn(copy, key, plainJson(value[key]));
  return copy;
}

interface Scalar {
  /** Takes anything but null. */
  read(value: unknown): unknown;
  /** What an unset field of this type holds, unless it is a pointer. */
  zero: unknown;
  /** Whether `omitempty` can leave it out. The rest are structs in Go, which it never does. */
  omittable?: true;
  goName: string;
}

export const SCALARS: Record<ScalarShape['type'], Scalar> = {
  string: { read: text, zero: '', omittable: true, goName: 'string' },
  bool: {
    read: (value) => (typeof value === 'boolean' ? value : mismatch(value, 'bool')),
    zero: false,
    omittable: true,
    goName: 'bool',
  },
  int32: { read: int32, zero: 0, omittable: true, goName: 'int32' },
  int64: { read: int64, zero: 0, omittable: true, goName: 'int64' },
  double: { read: double, zero: 0, omittable: true, goName: 'float64' },
  bytes: { read: bytes, zero: null, omittable: true, goName: '[]uint8' },
  time: { read: (value) => canonicalTime(text(value), false), zero: null, goName: 'v1.Time' },
  microTime: { read: (value) => canonicalTime(text(value), true), zero: null, goName: 'v1.MicroTime' },
  duration: { read: duration, zero: '0s', goName: 'v1.Duration' },
  quantity: { read: quantity, zero: '0', goName: 'resource.Quantity' },
  intOrString: {
    read: (value) => (typeof value === 'string' ? value : int32(value)),
    zero: 0,
    goName: 'intstr.IntOrString',
  },
  raw: { read: plainJson, zero: null, goName: 'runtime.RawExtension' },
  json: { read: plainJson, zero: null, goName: 'v1.JSON' },
  // Field sets are large and nothing modifies one in place, so they are not copied.
  fieldsV1: { read: (value) => value, zero: null, goName: 'v1.FieldsV1' },
};
