import { printable } from '../base/log.ts';

type Write = (stream: 'stdout' | 'stderr', text: string) => unknown;

const direct: Write = (stream, text) => process[stream].write(text);
let write = direct;

/** Sends what is said elsewhere, until the function that it returns is called. */
export function divertOutput(to: Write): () => void {
  write = to;
  return () => {
    write = direct;
  };
}

/** Writes one line to standard error, whatever the text holds. */
export function complain(text: string): void {
  write('stderr', `coracle: ${printable(text.trim().replace(/\s*\n\s*/g, ' '))}\n`);
}

export function say(...lines: string[]): void {
  write('stdout', `${lines.map(printable).join('\n')}\n`);
}

/** A word that a shell would read back unchanged. */
export const shellWord = (text: string): string =>
  /^[\w./:@%+=-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

export function columns(rows: string[][]): string[] {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? [];
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('   ')
      .trimEnd(),
  );
}
