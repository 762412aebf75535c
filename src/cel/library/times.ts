import { parseNanos } from '../../api/time.ts';
import { RecentMap } from '../../base/recent-map.ts';
import type { Meter } from '../meter.ts';
import { type Overload, overload } from '../overload.ts';
import { DURATION, TIMESTAMP } from '../types.ts';
import { fail } from '../values.ts';
import { reading, unconvertible } from './conversions.ts';
import {
  duration,
  floorDivide,
  formatSeconds,
  formatTimestamp,
  HOUR,
  Instant,
  MILLISECOND,
  MINUTE,
  type Nanos,
  parseTimestamp,
  SECOND,
} from './time-text.ts';

const DAY_MS = 86_400_000;
const ZONE_LOOKUP_WORK = 2000;

const PARTS: Record<string, (date: Date) => number> = {
  getFullYear: (date) => date.getUTCFullYear(),
  getMonth: (date) => date.getUTCMonth(),
  getDayOfYear: (date) => Math.floor((date.getTime() - new Date(date).setUTCMonth(0, 1)) / DAY_MS),
  getDayOfMonth: (date) => date.getUTCDate() - 1,
  getDate: (date) => date.getUTCDate(),
  getDayOfWeek: (date) => date.getUTCDay(),
  getHours: (date) => date.getUTCHours(),
  getMinutes: (date) => date.getUTCMinutes(),
  getSeconds: (date) => date.getUTCSeconds(),
  getMilliseconds: (date) => date.getUTCMilliseconds(),
};

const UNITS = { getHours: HOUR, getMinutes: MINUTE, getSeconds: SECOND, getMilliseconds: MILLISECOND };

const zones = new RecentMap<Intl.DateTimeFormat>(32);

function namedOffset(timeZone: string, ms: number): string {
  try {
    const format = zones.ensure(
      timeZone,
      () => new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' }),
    );
    return format.format(ms).split('GMT')[1] || '0:0';
  } catch {
    return fail(`unknown time zone ${timeZone}`);
  }
}

/** A zone is a name, or an offset such as `-08:00`. */
function offsetMs(zone: string, ms: number): number {
  const offset = zone.includes(':') ? zone : namedOffset(zone || 'UTC', ms);
  const [hours = 0, minutes = 0, seconds = 0] = offset.split(':').map((part) => {
    return /^[-+]?\d+$/.test(part) ? Math.abs(Number(part)) : fail(`strconv.Atoi: parsing "${part}": invalid syntax`);
  });
  if (hours > 1e6 || minutes > 1e6 || seconds > 60) fail(`timezone offset out of range: ${zone}`);
  return (hours * 3600 + minutes * 60 + seconds) * (offset.startsWith('-') ? -1000 : 1000);
}

function* accessors(): Iterable<Overload> {
  for (const [name, part] of Object.entries(PARTS)) {
    const read = (time: Nanos, zone?: string): bigint => {
      const ms = Number(floorDivide(time.value, MILLISECOND));
      return BigInt(part(new Date(ms + (zone ? offsetMs(zone, ms) : 0))));
    };
    yield overload(`timestamp:${name}() int`, (time: Nanos) => read(time));
    yield overload(`timestamp:${name}(string) int`, (time: Nanos, zone: string, meter: Meter) => {
      meter.work(ZONE_LOOKUP_WORK + zone.length);
      return read(time, zone);
    });
  }
  for (const [name, unit] of Object.entries(UNITS))
    yield overload(`duration:${name}() int`, ({ value }: Nanos) => value / unit);
}

export const times = (): Overload[] => [
  ...accessors(),
  overload(
    'duration(string) duration',
    reading((text) => duration(parseNanos(text) ?? unconvertible('string', DURATION.name))),
  ),
  overload(
    'timestamp(string) timestamp',
    reading((text) => parseTimestamp(text) ?? unconvertible('string', TIMESTAMP.name)),
  ),
  overload('timestamp(int) timestamp', (seconds: bigint) => new Instant(seconds * SECOND)),
  overload('int(timestamp) int', ({ value }: Nanos) => floorDivide(value, SECOND)),
  overload('int(duration) int', ({ value }: Nanos) => value),
  overload('string(timestamp) string', formatTimestamp),
  overload('string(duration) string', ({ value }: Nanos) => formatSeconds(value)),
  overload('_+_(duration, duration) duration', (a: Nanos, b: Nanos) => duration(a.value + b.value)),
  overload('_+_(duration, timestamp) timestamp', (a: Nanos, b: Instant) => new Instant(a.value + b.value, b.zone)),
  overload('_+_(timestamp, duration) timestamp', (a: Instant, b: Nanos) => new Instant(a.value + b.value, a.zone)),
  overload('_-_(duration, duration) duration', (a: Nanos, b: Nanos) => duration(a.value - b.value)),
  overload('_-_(timestamp, duration) timestamp', (a: Instant, b: Nanos) => new Instant(a.value - b.value, a.zone)),
  overload('_-_(timestamp, timestamp) duration', (a: Nanos, b: Nanos) => duration(a.value - b.value)),
];
