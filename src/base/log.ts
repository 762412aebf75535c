export type LogFields = Record<string, unknown>;

export interface Log {
  info(message: string, fields?: LogFields): void;
  error(error: unknown, message: string, fields?: LogFields): void;
}

export const silentLog: Log = { info() {}, error() {} };

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Replaces control characters, so that text from a user cannot steer a terminal or forge a line. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

/** Writes lines in klog's structured text form. */
export function textLog(write: (line: string) => void): Log {
  const emit = (severity: string, message: string, fields: LogFields = {}): void => {
    const time = new Date().toISOString();
    const header = `${severity}${time.slice(5, 7)}${time.slice(8, 10)} ${time.slice(11, 23)}000`;
    const pairs = Object.entries(fields).map(
      ([key, value]) => ` ${key}=${typeof value === 'number' ? value : JSON.stringify(String(value))}`,
    );
    const text = printable(`${JSON.stringify(message)}${pairs.join('')}`);
    write(`${header} ${String(process.pid).padStart(7)} coracle:0] ${text}\n`);
  };
  return {
    info: (message, fields) => emit('I', message, fields),
    error: (error, message, fields) => emit('E', message, { err: messageOf(error), ...fields }),
  };
}
