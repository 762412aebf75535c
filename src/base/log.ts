import { channel } from 'node:diagnostics_channel';

export type LogFields = Record<string, unknown>;

export interface Log {
  info(message: string, fields?: LogFields): void;
  /** One of the lines that upstream writes as plain text. */
  warning(text: string): void;
  /** `error` may be undefined. */
  error(error: unknown, message: string, fields?: LogFields): void;
  /** One entry of several lines, about a slow request. */
  trace?(lines: string[]): void;
}

const caught = channel('coracle:caught');

/** Every caught error is put into words here, so this is where tests listen for those that are our own fault. */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (caught.hasSubscribers) caught.publish(error);
  return error.message;
}

export const silentLog: Log = { info() {}, warning() {}, error: (error) => void messageOf(error) };

/** Replaces control characters, so that text from a user cannot steer a terminal or forge a line. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

const causeOf = (error: unknown): LogFields => (error === undefined ? {} : { err: messageOf(error) });

/** Writes lines in klog's structured text form. */
export function textLog(write: (line: string) => void): Log {
  const emit = (severity: string, ...lines: string[]): void => {
    const time = new Date().toISOString();
    const header = `${severity}${time.slice(5, 7)}${time.slice(8, 10)} ${time.slice(11, 23)}000`;
    write(`${header} ${String(process.pid).padStart(7)} coracle:0] ${lines.map(printable).join('\n')}\n`);
  };
  const structured = (message: string, fields: LogFields = {}): string => {
    const pairs = Object.entries(fields).map(
      ([key, value]) => ` ${key}=${typeof value === 'number' ? value : JSON.stringify(String(value))}`,
    );
    return `${JSON.stringify(message)}${pairs.join('')}`;
  };
  return {
    info: (message, fields) => emit('I', structured(message, fields)),
    warning: (text) => emit('W', text),
    error: (error, message, fields) => emit('E', structured(message, { ...causeOf(error), ...fields })),
    trace: (lines) => emit('I', ...lines),
  };
}

/** Writes lines as upstream does with `--logging-format=json`, in which only errors have no `v`. */
export function jsonLog(write: (line: string) => void): Log {
  const emit = (msg: string, fields?: LogFields): void =>
    write(`${JSON.stringify({ ts: Date.now(), caller: 'coracle:0', msg, ...fields })}\n`);
  return {
    info: (message, fields) => emit(message, { v: 0, ...fields }),
    warning: (text) => emit(text, { v: 0 }),
    error: (error, message, fields) => emit(message, { ...causeOf(error), ...fields }),
    trace: (lines) => emit(lines.join('\n'), { v: 0 }),
  };
}
