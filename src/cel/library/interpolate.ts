import { quote } from '../../api/go-format.ts';
import type { Meter } from '../meter.ts';
import { DURATION, TIMESTAMP } from '../types.ts';
import { fail, isList, type List, Mapping, Opaque, typeNameOf, Uint, type Value } from '../values.ts';
import { formatDouble } from './conversions.ts';
import { formatSeconds, formatTimestamp, Instant } from './time-text.ts';

const ESCAPES: Record<string, string> = {
  '\x07': 'a',
  '\b': 'b',
  '\f': 'f',
  '\n': 'n',
  '\r': 'r',
  '\t': 't',
  '\v': 'v',
  '\\': '\\',
  '"': '"',
};

export const quoteString = (text: string): string =>
  `"${text.replace(/[^ !#-[\]-~]/g, (character) => (ESCAPES[character] ? `\\${ESCAPES[character]}` : character))}"`;

const INTEGERS = ['int', 'uint'];

/** For each verb: the types that it takes, and how it refuses the rest. */
const VERBS: Record<string, [types: string[], complaint: string]> = {
  s: [
    [
      ...INTEGERS,
      'string',
      'bool',
      'bytes',
      'double',
      'map',
      'list',
      'type',
      'null_type',
      DURATION.name,
      TIMESTAMP.name,
    ],
    'string clause can only be used on strings, bools, bytes, ints, doubles, maps, lists, types, durations, and timestamps',
  ],
  d: [INTEGERS, 'decimal clause can only be used on integers'],
  f: [['double', 'string'], 'fixed-point clause can only be used on doubles'],
  e: [['double', 'string'], 'scientific clause can only be used on doubles'],
  b: [[...INTEGERS, 'bool'], 'only integers and bools can be formatted as binary'],
  x: [[...INTEGERS, 'string', 'bytes'], 'only integers, byte buffers, and strings can be formatted as hex'],
  o: [INTEGERS, 'octal clause can only be used on integers'],
};

/** Fails unless the verb can show a value of this type. */
export function checkVerb(verb: string, type: string): void {
  const [types = [], complaint] = VERBS[verb.toLowerCase()] ?? [];
  if (!types.includes(type)) fail(`error during formatting: ${complaint}, was given ${type}`);
}

/** Replaces each clause of a template with what `show` makes of it. Gives the text and the number of clauses. */
export function expand(
  template: string,
  available: number,
  show: (index: number, verb: string, precision: number) => string,
): [string, number] {
  let used = 0;
  const text = template.replace(
    /%(?:%|(\.\d*)?(.?))/gsu,
    (clause: string, precision: string | undefined, verb: string) => {
      if (clause === '%%') return '%';
      if (used >= available) fail(`index ${used} out of range`);
      if (clause === '%') fail('unexpected end of string');
      const unparsed = (why: string): never => fail(`could not parse formatting clause: ${why}`);
      if (!verb) unparsed('error while parsing precision: could not find end of precision specifier');
      if (precision === '.') {
        unparsed(
          'error while parsing precision: error while converting precision to integer: strconv.Atoi: parsing "": invalid syntax',
        );
      }
      if (!/[sdfebxXo]/.test(verb)) unparsed(`unrecognized formatting clause "${verb}"`);
      return show(used++, verb, precision ? Number(precision.slice(1)) : 6);
    },
  );
  return [text, used];
}

/** How a value looks inside a list or a map. */
function nested(value: Value, meter: Meter): string {
  const text = plain(value, meter);
  if (typeof value === 'string') return quote(value);
  if (value instanceof Uint8Array) return `b${quote(text)}`;
  if (typeof value === 'number') return Number.isFinite(value) ? value.toFixed(6) : quote(text);
  if (!(value instanceof Opaque) || value.type === 'type') return text;
  return `${value.type === DURATION.name ? 'duration' : 'timestamp'}("${text}")`;
}

function plain(value: Value, meter: Meter): string {
  meter.work(typeof value === 'string' || value instanceof Uint8Array ? value.length + 8 : 8);
  if (value instanceof Mapping) {
    const entries = value.keys().map((key) => `${nested(key, meter)}:${nested(value.get(key) as Value, meter)}`);
    return `{${entries.sort().join(', ')}}`;
  }
  checkVerb('s', typeNameOf(value));
  if (isList(value)) return `[${value.map((item) => nested(item, meter)).join(', ')}]`;
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  if (typeof value === 'number') return formatDouble(value);
  if (!(value instanceof Opaque || value instanceof Uint)) return String(value);
  if (value.type === DURATION.name) return formatSeconds(value.value as bigint);
  return value instanceof Instant ? formatTimestamp(value) : String(value.value);
}

function decimal(value: Value, verb: string, precision: number): string {
  if (typeof value === 'string' && !/^(?:NaN|-?Infinity)$/.test(value)) {
    fail(`error during formatting: ${VERBS[verb]?.[1]}, was given string`);
  }
  const number = Number(value);
  const digits = Math.min(precision, 20);
  if (verb === 'f' || !Number.isFinite(number)) {
    const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, roundingMode: 'halfEven' } as const;
    return number.toLocaleString('en-US', options);
  }
  const [mantissa, exponent = ''] = number.toExponential(6).split('e');
  const raised = exponent
    .slice(1)
    .padStart(2, '0')
    .replace(/\d/g, (digit) => '⁰¹²³⁴⁵⁶⁷⁸⁹'.charAt(Number(digit)));
  return `${mantissa}×10${exponent.startsWith('-') ? '⁻' : ''}${raised}`;
}

const RADIXES: Record<string, number> = { d: 10, b: 2, o: 8, x: 16, X: 16 };
/** Upstream takes the precision of `%e` for a width. */
const MAX_WIDTH = 255;
const LOCALE_WORK = 2000;

/** `template.format(args)` */
export function interpolate(template: string, args: List, meter: Meter): string {
  return expand(template, args.length, (index, verb, precision) => {
    const value = args[index] as Value;
    if (verb === 's') return plain(value, meter);
    checkVerb(verb, typeNameOf(value));
    const radix = RADIXES[verb];
    meter.work(radix ? plain(value, meter).length : LOCALE_WORK);
    if (!radix) return decimal(value, verb, precision).padStart(verb === 'e' ? Math.min(precision, MAX_WIDTH) : 0);
    const digits =
      typeof value === 'string' || value instanceof Uint8Array
        ? Buffer.from(value).toString('hex')
        : BigInt(value instanceof Uint ? value.value : (value as bigint | boolean)).toString(radix);
    return verb === 'X' ? digits.toUpperCase() : digits;
  })[0];
}
