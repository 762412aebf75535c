// Timestamps and durations are both counts of nanoseconds.
import { DURATION, TIMESTAMP } from '../types.ts';
import { checkedInt, fail, Opaque } from '../values.ts';

export const MILLISECOND = 1_000_000n;
export const SECOND = 1000n * MILLISECOND;
export const MINUTE = 60n * SECOND;
export const HOUR = 60n * MINUTE;
const YEAR_1 = -62_135_596_800n * SECOND;
const YEAR_10000 = 253_402_300_800n * SECOND;

export type Nanos = Opaque<bigint>;

export const duration = (nanos: bigint): Nanos => new Opaque(DURATION.name, checkedInt(nanos));

/** A timestamp remembers the offset that it was written with, although only its text shows it. */
export class Instant extends Opaque<bigint> {
  constructor(
    nanos: bigint,
    readonly zone = 'Z',
  ) {
    super(TIMESTAMP.name, nanos < YEAR_1 || nanos >= YEAR_10000 ? fail('timestamp overflow') : nanos);
  }
}

function offsetOf(zone: string): bigint {
  if (zone === 'Z') return 0n;
  return (BigInt(zone.slice(1, 3)) * HOUR + BigInt(zone.slice(4)) * MINUTE) * (zone.startsWith('-') ? -1n : 1n);
}

export const floorDivide = (value: bigint, by: bigint): bigint => value / by - (value % by < 0n ? 1n : 0n);

const RFC_3339 = /^(\d{4}-\d\d-\d\d)T(\d\d?)(:\d\d:\d\d)(?:[.,](\d+))?(Z|[-+](?:[01]\d|2[0-4]):(?:[0-5]\d|60))$/;

export function parseTimestamp(text: string): Instant | undefined {
  const [, date, hour = '', rest, fraction = '', zone = 'Z'] = RFC_3339.exec(text) ?? [];
  const local = `${date}T${hour.padStart(2, '0')}${rest}`;
  const ms = date ? Date.parse(`${local}Z`) : Number.NaN;
  if (Number.isNaN(ms) || !new Date(ms).toISOString().startsWith(local)) return undefined;
  const offset = offsetOf(zone);
  const nanos = BigInt(ms) * MILLISECOND + BigInt(fraction.slice(0, 9).padEnd(9, '0')) - offset;
  return nanos < YEAR_1 || nanos >= YEAR_10000 ? undefined : new Instant(nanos, offset ? zone : 'Z');
}

const fractionText = (nanos: bigint): string => `.${String(nanos).padStart(9, '0')}`.replace(/\.?0*$/, '');

export function formatTimestamp({ value, zone }: Instant): string {
  const nanos = value + offsetOf(zone);
  const seconds = floorDivide(nanos, SECOND);
  return `${new Date(Number(seconds) * 1000).toISOString().slice(0, -5)}${fractionText(nanos - seconds * SECOND)}${zone}`;
}

export function formatSeconds(nanos: bigint): string {
  return nanos < 0n ? `-${formatSeconds(-nanos)}` : `${nanos / SECOND}${fractionText(nanos % SECOND)}s`;
}
