import { quote } from '../api/go-format.ts';
import { parseDuration } from '../api/time.ts';
import { own } from '../base/json.ts';
import { isTimeZone, zoneOffset } from './time-zone.ts';

interface Field {
  values: Set<number>;
  /** Written as a plain `*` or `?`. */
  open: boolean;
}

export type Schedule =
  | { everyMs: number }
  | { minute: Field; hour: Field; day: Field; month: Field; weekday: Field; timeZone: string | undefined };

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const WEEKDAYS = 'sun mon tue wed thu fri sat'.split(' ');
const SHORTHANDS: Record<string, string> = {
  '@yearly': '0 0 1 1 *',
  '@annually': '0 0 1 1 *',
  '@monthly': '0 0 1 * *',
  '@weekly': '0 0 * * 0',
  '@daily': '0 0 * * *',
  '@midnight': '0 0 * * *',
  '@hourly': '0 * * * *',
};

function refuse(message: string): never {
  throw new RangeError(message);
}

function readNumber(text: string): number {
  const problem = /^[-+]?\d+$/.test(text)
    ? Math.abs(Number(text)) >= 2 ** 63 && 'value out of range'
    : 'invalid syntax';
  if (problem) refuse(`failed to parse int from ${text}: strconv.Atoi: parsing ${quote(text)}: ${problem}`);
  return Number(text) < 0 ? refuse(`negative number (${Number(text)}) not allowed: ${text}`) : Number(text);
}

function readField(text: string, min: number, max: number, names: string[] = []): Field {
  const field: Field = { values: new Set(), open: false };
  const readValue = (word: string): number =>
    names.includes(word.toLowerCase()) ? min + names.indexOf(word.toLowerCase()) : readNumber(word);
  for (const term of text.split(',').filter(Boolean)) {
    const [span = '', stepText, extraStep] = term.split('/');
    const [from = '', to, extraBound] = span.split('-');
    const star = from === '*' || from === '?';
    const first = star ? min : readValue(from);
    if (!star && extraBound !== undefined) refuse(`too many hyphens: ${term}`);
    const bound = star || to === undefined ? undefined : readValue(to);
    if (extraStep !== undefined) refuse(`too many slashes: ${term}`);
    const step = stepText === undefined ? 1 : readNumber(stepText);
    const last = bound ?? (star || stepText !== undefined ? max : first);
    if (first < min) refuse(`beginning of range (${first}) below minimum (${min}): ${term}`);
    if (last > max) refuse(`end of range (${last}) above maximum (${max}): ${term}`);
    if (first > last) refuse(`beginning of range (${first}) beyond end of range (${last}): ${term}`);
    if (!step) refuse(`step of range should be a positive number: ${term}`);
    for (let value = first; value <= last; value += step) field.values.add(value);
    field.open ||= star && step === 1;
  }
  return field;
}

function durationProblem(text: string): string {
  const rest = text.replace(/^[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:ns|us|µs|μs|ms|s|m|h)(?![^\d.]))*/, '');
  const unit = /^(?:\d+(?:\.\d*)?|\.\d+)([^\d.]*)/.exec(rest)?.[1];
  if (unit === undefined) return 'invalid duration';
  return unit ? `unknown unit ${quote(unit)} in duration` : 'missing unit in duration';
}

function readInterval(text: string): Schedule {
  const duration = text.slice('@every '.length);
  const ms = parseDuration(duration);
  if (ms === undefined)
    refuse(`failed to parse duration ${text}: time: ${durationProblem(duration)} ${quote(duration)}`);
  return { everyMs: Math.max(Math.floor(ms / 1000), 1) * 1000 };
}

/** Reads five fields or a shorthand, after an optional `TZ=zone`. Throws a RangeError with upstream's message. */
export function parseSchedule(schedule: string): Schedule {
  const [, timeZone, rest] = /^(?:CRON_)?TZ=([^ ]*) (.*)$/s.exec(schedule) ?? [];
  if (timeZone && timeZone !== 'Local' && !isTimeZone(timeZone))
    refuse(`provided bad location ${timeZone}: unknown time zone ${timeZone}`);
  const text = rest?.trim() ?? schedule;
  if (text.startsWith('@every ')) return readInterval(text);
  const expanded = text.startsWith('@') ? (own(SHORTHANDS, text) ?? refuse(`unrecognized descriptor: ${text}`)) : text;
  const words = expanded.split(/\s+/).filter(Boolean);
  if (words.length !== 5) refuse(`expected exactly 5 fields, found ${words.length}: [${words.join(' ')}]`);
  const [minute = '', hour = '', day = '', month = '', weekday = ''] = words;
  return {
    minute: readField(minute, 0, 59),
    hour: readField(hour, 0, 23),
    day: readField(day, 1, 31),
    month: readField(month, 1, 12, MONTHS),
    weekday: readField(weekday, 0, 6, WEEKDAYS),
    timeZone: timeZone && timeZone !== 'Local' ? timeZone : undefined,
  };
}

/**
 * The first time after `afterMs` at which the schedule fires, or undefined if there is none within five years. A time
 * that the clocks skip does not fire, and one that they repeat fires twice.
 */
export function next(schedule: Schedule, afterMs: number, timeZone = 'UTC'): number | undefined {
  if ('everyMs' in schedule) return Math.floor(afterMs / 1000) * 1000 + schedule.everyMs;
  const { minute, hour, day, month, weekday } = schedule;
  for (let time = (Math.floor(afterMs / MINUTE) + 1) * MINUTE; time < afterMs + 5 * 366 * DAY; ) {
    const wall = new Date(time + zoneOffset(schedule.timeZone ?? timeZone, time));
    const onDay = day.values.has(wall.getUTCDate());
    const onWeekday = weekday.values.has(wall.getUTCDay());
    const today =
      month.values.has(wall.getUTCMonth() + 1) && (day.open || weekday.open ? onDay && onWeekday : onDay || onWeekday);
    const toNextHour = HOUR - wall.getUTCMinutes() * MINUTE;
    // A jump stops two hours short of midnight, in case the clocks go forward on the way.
    if (!today) time += toNextHour + Math.max(21 - wall.getUTCHours(), 0) * HOUR;
    else if (!hour.values.has(wall.getUTCHours())) time += Math.min(toNextHour, 30 * MINUTE);
    else if (!minute.values.has(wall.getUTCMinutes())) time += MINUTE;
    else return time;
  }
  return undefined;
}
