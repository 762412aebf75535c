const MAX_REMEMBERED = 1000;
/** ICU knows these three-letter names, which the IANA database does not. */
const ICU_ONLY = /^(?!CET|EET|EST|GMT|HST|MET|MST|PRC|ROC|ROK|UCT|UTC|WET)[A-Z]{3}$|^SystemV\//;

const formats = new Map<string, Intl.DateTimeFormat>();

function formatIn(timeZone: string): Intl.DateTimeFormat {
  const format = formats.get(timeZone) ?? new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  if (formats.size < MAX_REMEMBERED) formats.set(timeZone, format);
  return format;
}

/** Whether the IANA database has this name. Unlike Intl, it minds case. */
export function isTimeZone(name: string): boolean {
  if (!/^[A-Z][-+\w]*(?:\/[A-Z][-+\w]*)*$/.test(name) || ICU_ONLY.test(name)) return false;
  try {
    const { timeZone } = formatIn(name).resolvedOptions();
    return timeZone === name || timeZone.toLowerCase() !== name.toLowerCase();
  } catch {
    return false;
  }
}

/** How far that zone's clocks are ahead of UTC at an instant, in milliseconds. */
export function zoneOffset(timeZone: string, ms: number): number {
  if (timeZone === 'UTC') return 0;
  const [, sign, hours = 0, minutes = 0] = /GMT([-+−])(\d\d):(\d\d)/.exec(formatIn(timeZone).format(ms)) ?? [];
  return (sign === '+' ? 1 : -1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
}
