// The records on one line of a log. All text here is Latin-1, in which bytes are searched.
import { isObject } from '../../base/json.ts';
import { INNER_RECORD, withoutColour } from '../input/decoration.ts';
import { MAX_RECORD_BYTES } from '../input/sections.ts';
import { headerOf } from './header.ts';

/** The words of a journal's entry that is worth reading, whatever its message says. */
export const JOURNAL_WORDS = ['"MESSAGE":[', '"MESSAGE" : [', ...[0, 1, 2, 3].map((level) => `"PRIORITY":"${level}"`)];

/** From Latin-1. It is also a copy, so that it does not keep its whole chunk alive. */
export const decoded = (text: string): string => Buffer.from(text, 'latin1').toString();

/** A line of `journalctl -o json` or of Docker's json-file driver, as it would be in plain text. */
function unwrapped(line: string): string {
  if (!line.startsWith('{') || !(line.startsWith('{"log":"') || line.includes('"__REALTIME_TIMESTAMP"'))) return line;
  try {
    const entry: unknown = JSON.parse(decoded(line));
    if (!isObject(entry)) return line;
    const { log, time, MESSAGE, PRIORITY, _HOSTNAME = 'localhost', SYSLOG_IDENTIFIER = 'journal', _PID = 0 } = entry;
    if (log) return Buffer.from(`${time} ${log}`.trimEnd()).toString('latin1');
    const stamp = new Date(Number(entry.__REALTIME_TIMESTAMP) / 1000).toISOString();
    // A message with control characters is a list of bytes.
    const message = withoutColour(Buffer.from(MESSAGE as string).toString('latin1'));
    const level = Number(PRIORITY) <= 3 && !headerOf(message).own && !/^(?:panic|fatal error): /.test(message);
    return `${stamp} ${_HOSTNAME} ${SYSLOG_IDENTIFIER}[${_PID}]: ${level ? 'ERROR ' : ''}${message}`;
  } catch {
    return line;
  }
}

/** A line is several records if their line breaks were lost. What stands before a record's header stays with it. */
export function recordsIn(line: string): string[] {
  const [first = '', ...others] = unwrapped(line).split(INNER_RECORD);
  const isPrefix = others.length > 0 && first.length < 1000 && headerOf(first).message === '';
  const records = isPrefix ? [`${first} ${others.shift()}`, ...others] : [first, ...others];
  return records.map((record) => record.slice(0, MAX_RECORD_BYTES));
}
