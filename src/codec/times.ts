import { quote } from '../api/go-format.ts';
import { formatTime } from '../api/time.ts';
import { DecodeError } from './decode-error.ts';

const ZERO = Date.parse('0001-01-01T00:00:00Z');
const FIRST_SECOND = Date.parse('0000-01-01T00:00:00Z') / 1000;
const LAST_SECOND = Date.parse('9999-12-31T23:59:59Z') / 1000;
const TIME_LENGTH = 20;
const MICRO_TIME_LENGTH = 27;
const STORED =
  /^[1-9]\d{3}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{6})?Z$/;

/** Each part of Go's layout for RFC 3339: its spelling, what it matches, and the name and bounds of its value. */
type Part = [layout: string, pattern: RegExp, range?: [name: string, min: number, max: number]];

const DATE_AND_TIME: Part[] = [
  ['2006', /^\d{4}/],
  ['-', /^-/],
  ['01', /^\d\d/, ['month', 1, 12]],
  ['-', /^-/],
  ['02', /^\d\d/],
  ['T', /^T/],
  ['15', /^\d\d?/, ['hour', 0, 23]],
  [':', /^:/],
  ['04', /^\d\d/, ['minute', 0, 59]],
  [':', /^:/],
  ['05', /^\d\d/, ['second', 0, 59]],
];
const ZONE: Part = ['Z07:00', /^(?:Z|[-+]\d\d:\d\d)/];
const SECONDS: Part[] = [...DATE_AND_TIME, ['', /^(?:[.,]\d+)?/], ZONE];
const MICROSECONDS: Part[] = [...DATE_AND_TIME, ['.000000', /^[.,]\d{6}/], ZONE];

function split(text: string, parts: Part[]): string[] {
  const fail = (why: string): never => {
    throw new DecodeError(`parsing time ${quote(text)}${why}`);
  };
  let rest = text;
  const found = parts.map(([layout, pattern, range]) => {
    const whole = parts.map(([each]) => each).join('');
    const match = pattern.exec(rest)?.[0] ?? fail(` as "${whole}": cannot parse ${quote(rest)} as "${layout}"`);
    if (range && (Number(match) < range[1] || Number(match) > range[2])) fail(`: ${range[0]} out of range`);
    rest = rest.slice(match.length);
    return match;
  });
  if (rest) fail(`: extra text: ${quote(rest)}`);
  return found;
}

/** RFC 3339 text as upstream stores it: in UTC, cut to the field's precision, and null for Go's zero time. */
export function canonicalTime(text: string, micro: boolean): string | null {
  if (text.length === (micro ? MICRO_TIME_LENGTH : TIME_LENGTH) && STORED.test(text)) return text;

  const [year, , month, , day, , hour, , minute, , second, fraction = '', zone = ''] = split(
    text,
    micro ? MICROSECONDS : SECONDS,
  );
  const date = new Date(0);
  date.setUTCFullYear(Number(year), Number(month) - 1, Number(day));
  if (date.getUTCDate() !== Number(day)) throw new DecodeError(`parsing time ${quote(text)}: day out of range`);
  const offset = zone === 'Z' ? 0 : Number(`${zone[0]}1`) * (Number(zone.slice(1, 3)) * 60 + Number(zone.slice(4)));
  date.setUTCHours(Number(hour), Number(minute) - offset, Number(second));
  return formatInstant(date.getTime() / 1000, micro ? Number(fraction.slice(1)) : undefined);
}

/** Without `micros`, the form of a Time; with, of a MicroTime. */
export function formatInstant(seconds: number, micros?: number): string | null {
  if (seconds * 1000 === ZERO && !micros) return null;
  if (!(seconds >= FIRST_SECOND && seconds <= LAST_SECOND)) throw new DecodeError('year outside of range [0,9999]');
  const text = formatTime(seconds * 1000);
  return micros === undefined ? text : `${text.slice(0, -1)}.${String(micros).padStart(6, '0')}Z`;
}
