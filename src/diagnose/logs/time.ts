// Times as logs write them.

/** A leap year, in which a time with no year is held until one is known. */
const NO_YEAR = 1972;
const MONTHS = 'JanFebMarAprMayJunJulAugSepOctNovDec';

export interface Stamp {
  /** With `isLocal`, what the clock showed, read as if it were UTC. */
  time: number;
  isLocal: boolean;
  /** How far ahead of UTC it says that it is. */
  offset?: number;
}

export const hasYear = (time: number): boolean => time >= Date.UTC(NO_YEAR + 2, 0);

export const monthOf = (name: string): number => MONTHS.indexOf(name) / 3;

const valid = (stamp: Stamp): Stamp | undefined => (stamp.time > 0 && stamp.time < 2 ** 44 ? stamp : undefined);

/** `clock` is as `09:12:29.227`. */
export function localStamp(month: number, day: number, clock: string, year = NO_YEAR): Stamp | undefined {
  const minute = Date.UTC(year, month, day, Number(clock.slice(0, 2)), Number(clock.slice(3, 5)));
  return valid({ time: minute + Math.round(Number(clock.slice(6, 12)) * 1000), isLocal: true });
}

/** RFC 3339 and its relatives, or seconds or milliseconds since 1970. */
export function parseStamp(text: string): Stamp | undefined {
  const number = Number(text);
  if (!Number.isNaN(number)) return valid({ time: Math.round(number < 1e11 ? number * 1000 : number), isLocal: false });
  const [, clock, zone, sign, hours = 0, minutes = 0] =
    /^.(\d\d:\d\d:\d\d(?:[.,]\d+)?)(Z| UTC| ?([-+])(\d\d):?(\d\d))?/.exec(text.slice(10)) ?? [];
  const offset = (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
  const shown = Date.parse(`${text.slice(0, 10).replaceAll('/', '-')}T${clock?.replace(',', '.')}Z`);
  return valid({ time: shown - offset, isLocal: !zone, offset });
}

/** The time in the year that puts it nearest to `reference`. */
export function inYearOf(time: number, reference: number): number {
  const year = new Date(reference).getUTCFullYear();
  const candidates = [year - 1, year, year + 1].map((each) => new Date(time).setUTCFullYear(each));
  return candidates.reduce((best, each) => (Math.abs(each - reference) < Math.abs(best - reference) ? each : best));
}

/** The last time up to `limit` at which the calendar showed this. */
export function latestBefore(time: number, limit: number): number {
  const year = new Date(limit).getUTCFullYear();
  const candidate = new Date(time).setUTCFullYear(year);
  return candidate <= limit ? candidate : new Date(time).setUTCFullYear(year - 1);
}

export function formatZone(offset: number): string {
  return offset === 0 ? 'UTC' : `UTC${offset < 0 ? '-' : '+'}${new Date(Math.abs(offset)).toISOString().slice(11, 16)}`;
}
