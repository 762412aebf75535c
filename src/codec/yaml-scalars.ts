import { narrowInteger } from '../base/json.ts';
import { DecodeError } from './decode-error.ts';
import type { Scalar } from './yaml-node.ts';

const NULL = /^(?:~|null|Null|NULL|)$/;
const TRUE = /^(?:y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(?:n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const INTEGER = /^[-+]?(?:0x0*[\da-f]{1,16}|0o?0*[0-7]{1,22}|0b0*[01]{1,64}|0|[1-9]\d{0,19})$/i;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?$/;
const NOT_FINITE = /^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;
const TIMESTAMP =
  /^\d{4}-(?:0?[1-9]|1[0-2])-(?:0?[1-9]|[12]\d|3[01])(?:[Tt]\d\d?:\d\d?:\d\d?(?:\.\d+)?(?:Z|[-+]\d\d:\d\d)| +\d\d?:\d\d?:\d\d?(?:\.\d+)?)?$/;
const BASE64 = /^[A-Za-z\d+/]*={0,2}$/;

/** An integer is a `bigint` and a float a `number`, since tags and keys tell them apart. */
export type Typed = string | bigint | number | boolean | null;

function integerOf(text: string): bigint | undefined {
  const digits = text.replace(/^0b([-+])/, '$10b');
  if (!INTEGER.test(digits)) return undefined;
  const magnitude = BigInt(digits.replace(/^[-+]/, '').replace(/^0(?=\d)/, '0o'));
  const value = digits.startsWith('-') ? -magnitude : magnitude;
  const fits = BigInt.asIntN(64, value) === value || (/^\d/.test(digits) && BigInt.asUintN(64, value) === value);
  return fits ? value : undefined;
}

/** What upstream makes of an unquoted scalar: YAML 1.1's booleans, Go's numbers, and no dates or base 60. */
export function resolvePlain(text: string): Typed {
  if (!/^[-+.\d]/.test(text)) {
    if (text.length > 5) return text;
    return NULL.test(text) ? null : TRUE.test(text) ? true : FALSE.test(text) ? false : text;
  }
  if (NOT_FINITE.test(text)) return Number(text.replace(/\.inf/i, 'Infinity'));
  const digits = text.replace(text.startsWith('.') ? /(?<=\d)_(?=\d)/g : /_/g, '');
  return integerOf(digits) ?? (FLOAT.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : text);
}

function tagOf(value: Typed): string {
  if (typeof value === 'string') return '!!str';
  return value === null
    ? '!!null'
    : typeof value === 'bigint'
      ? '!!int'
      : typeof value === 'number'
        ? '!!float'
        : '!!bool';
}

export function resolveScalar({ text, plain, tag, line }: Scalar): Typed {
  if (!tag) return plain ? resolvePlain(text) : text;
  if (tag === '!!binary') {
    const encoded = text.replace(/[\r\n]/g, '');
    if (BASE64.test(encoded) && encoded.length % 4 === 0) return Buffer.from(encoded, 'base64').toString();
    throw new DecodeError('yaml: !!binary value contains invalid base64 data', line);
  }
  if (!/^!!(?:int|float|bool|null|timestamp)$/.test(tag) || (tag === '!!timestamp' && TIMESTAMP.test(text)))
    return text;
  const value = resolvePlain(text);
  if (tag === '!!float' && typeof value === 'bigint' && value < 2n ** 63n) return Number(value);
  if (tagOf(value) === tag) return value;
  throw new DecodeError(`yaml: cannot decode ${tagOf(value)} \`${text}\` as a ${tag}`, line);
}

/** Upstream turns YAML into JSON text and reads that, so a float that is written without a fraction is an integer. */
export function asJson(value: Typed): unknown {
  if (typeof value === 'bigint') return BigInt.asIntN(64, value) === value ? narrowInteger(value) : Number(value);
  if (typeof value !== 'number') return value;
  return Number.isInteger(value) && Math.abs(value) < 2 ** 63 ? narrowInteger(BigInt(String(value))) : value;
}

/** A float as a key is rounded to 32 bits, and written as Go's `%g` writes it. */
export function floatKey(value: number): string {
  const single = Math.fround(value);
  if (!Number.isFinite(single)) return Number.isNaN(single) ? '.nan' : single > 0 ? '.inf' : '-.inf';
  if (Object.is(single, -0)) return '-0';
  let digits = 1;
  while (Math.fround(Number(single.toPrecision(digits))) !== single) digits++;
  const shortest = Number(single.toPrecision(digits));
  const isPositional = shortest === 0 || (Math.abs(shortest) >= 1e-4 && Math.abs(shortest) < 1e6);
  return isPositional ? String(shortest) : shortest.toExponential().replace(/(?<=e.)\d$/, '0$&');
}
