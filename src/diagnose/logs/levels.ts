// Whether a line is at error level, in the ways that loggers and commands say so.

/** Every such line has one of these, and few others do. */
export const ERROR_HINTS = String.raw`[EF]\d{4} \d|ERRO|FATA|SEVERE|CRITICAL|rror|fatal|panic|Exception|"err\\?":`;

const KLOG_LEVEL = /([IWEF])\d{4} \d\d:\d\d:\d\d\.\d{6} /;
const LEVEL_FIELD = /(?:"(?:level|levelname|severity|log\.level)": ?"|\blevel=)(\w+)/;
const LEVEL_WORD = /\b(?:TRACE|DEBUG?|INFO|WARN(?:ING)?|ERROR?|FATAL?|D?PANIC|SEVERE|CRITICAL)\b|^[a-z]+(?=\t)/;
const GRAVE = /^(?:e|f|erro|error|fata|fatal|d?panic|severe|critical)$/i;
const COMPLAINT =
  /^(?:##\[error\]|(?:[Ee]rror|fatal)(?: from server(?: \(\w+\))?)?:|error \w+ing |Exception in thread|[\w.]+(?:Error|Exception): )/;

/** `message` is without the prefixes of collectors. */
export function isError(message: string): boolean {
  if (COMPLAINT.test(message)) return true;
  const head = message.slice(0, 120);
  const level = KLOG_LEVEL.exec(head)?.[1] ?? LEVEL_FIELD.exec(message)?.[1] ?? LEVEL_WORD.exec(head)?.[0];
  // In klog's JSON, an error is a line with no verbosity.
  return level ? GRAVE.test(level) : /^\{"ts":.*"err":/.test(message) && !message.includes('"v":');
}
