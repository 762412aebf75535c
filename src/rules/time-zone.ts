const MAX_REMEMBERED = 1000;
/** ICU knows these names, which the IANA database does not. */
const ICU_ONLY = /^(?:[A-Z][a-z]{2}|ACT|CST|PST)$|^Systemv\/|^US\/Pacific-New$|^Canada\/East-Saskatchewan$/;

/** The words of the database's names that are not written with one capital. */
const IRREGULAR_WORDS = new Map(
  `ACT BajaNorte BajaSur CDT CET CHAT ComodRivadavia CST DeNoronha DumontDUrville EasterIsland EDT EET EST GB GMT HST IN LHI
  McMurdo MDT MET MST NSW NZ PDT PRC PST ROC ROK SU UCT US UTC WET au es of`
    .split(/\s+/)
    .map((word) => [word.toLowerCase(), word]),
);

const spelledProperly = (name: string): string =>
  name
    .toLowerCase()
    .replace(/[a-z]+/g, (word) => IRREGULAR_WORDS.get(word) ?? `${word.charAt(0).toUpperCase()}${word.slice(1)}`);

const formats = new Map<string, Intl.DateTimeFormat>();

function formatIn(timeZone: string): Intl.DateTimeFormat {
  const format = formats.get(timeZone) ?? new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  if (formats.size < MAX_REMEMBERED) formats.set(timeZone, format);
  return format;
}

/** Whether the IANA database has this name. Unlike Intl, it minds case. */
export function isTimeZone(name: string): boolean {
  if (!/^[A-Z]/.test(name) || name !== spelledProperly(name) || ICU_ONLY.test(name)) return false;
  try {
    return Boolean(formatIn(name));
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
