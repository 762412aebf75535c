/** Formatting a date is slow, and most times that are handled together are of one day, or even of one second. */
let latestDay = { day: Number.NaN, text: '' };
let latest = { seconds: Number.NaN, text: '' };

const twoDigits = (value: number): string => `${value < 10 ? '0' : ''}${Math.floor(value)}`;

/** The form of a Time field: UTC, in whole seconds. */
export function formatTime(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  if (seconds === latest.seconds) return latest.text;
  const day = Math.floor(seconds / 86_400);
  if (day !== latestDay.day) latestDay = { day, text: new Date(day * 86_400_000).toISOString().slice(0, -13) };
  const second = seconds - day * 86_400;
  const clock = [second / 3600, (second / 60) % 60, second % 60].map(twoDigits).join(':');
  latest = { seconds, text: [latestDay.text, clock, 'Z'].join('') };
  return latest.text;
}

/** The form of a MicroTime field. */
export const formatMicroTime = (ms: number): string => `${new Date(ms).toISOString().slice(0, -1)}000Z`;

const UNIT_NANOS: Record<string, number> = { ns: 1, us: 1e3, µs: 1e3, μs: 1e3, ms: 1e6, s: 1e9, m: 6e10, h: 3.6e12 };

/** Nanoseconds in a Go duration such as `1h30m` or `100ms`, or undefined if it is not one. */
export function parseNanos(text: string): bigint | undefined {
  const body = text.replace(/^[-+]/, '');
  if (body === '0') return 0n;
  const part = /(?=\.?\d)(\d{0,40})(?:\.(\d{0,18})\d*)?(ns|us|µs|μs|ms|s|m|h)/y;
  let total = 0n;
  do {
    const [, whole = '', fraction = '', unit] = part.exec(body) ?? [];
    if (!unit) return undefined;
    total += (BigInt(whole + fraction) * BigInt(UNIT_NANOS[unit] ?? 0)) / 10n ** BigInt(fraction.length);
  } while (part.lastIndex < body.length);
  if (text.startsWith('-')) total = -total;
  return total === BigInt.asIntN(64, total) ? total : undefined;
}

/** The same in milliseconds. */
export function parseDuration(text: string): number | undefined {
  const nanos = parseNanos(text);
  return nanos === undefined ? undefined : Number(nanos / 1_000_000n) + Number(nanos % 1_000_000n) / 1e6;
}

/** A duration as Go prints it, such as `1m30s`. */
export function formatDuration(ms: number): string {
  if (ms < 0) return `-${formatDuration(-ms)}`;
  const trim = (value: number): number => Number(value.toFixed(9));
  if (ms === 0) return '0s';
  if (ms < 1e-3) return `${Math.round(ms * 1e6)}ns`;
  if (ms < 1) return `${trim(ms * 1e3)}µs`;
  if (ms < 1e3) return `${trim(ms)}ms`;
  const hours = Math.floor(ms / 3.6e6);
  const minutes = Math.floor(ms / 6e4) % 60;
  return `${hours ? `${hours}h` : ''}${hours || minutes ? `${minutes}m` : ''}${trim((ms % 6e4) / 1e3)}s`;
}

/** A duration as `kubectl get` shows an age: two units while the larger is small, then one. */
export function humanDuration(ms: number): string {
  const seconds = Math.trunc(ms / 1000);
  if (seconds < -1) return '<invalid>';
  if (seconds < 120) return `${Math.max(seconds, 0)}s`;
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(seconds / 3600);
  const days = Math.floor(seconds / 86_400);
  const pair = (large: string, rest: number, unit: string): string => (rest ? `${large}${rest}${unit}` : large);
  if (minutes < 180) return pair(`${minutes}m`, minutes < 10 ? seconds % 60 : 0, 's');
  if (hours < 48) return pair(`${hours}h`, hours < 8 ? minutes % 60 : 0, 'm');
  if (days < 730) return pair(`${days}d`, days < 8 ? hours % 24 : 0, 'h');
  return pair(`${Math.floor(days / 365)}y`, days < 8 * 365 ? days % 365 : 0, 'd');
}

export function age(time: string | null | undefined, now: number): string {
  return time ? humanDuration(now - Date.parse(time)) : '<unknown>';
}
