import { printable } from '../base/log.ts';
import { IS_WINDOWS } from '../base/platform.ts';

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

/** JSON leaves some control characters as they are, and a terminal would obey them. */
export function sayJson(value: unknown, indent = 2): void {
  const text = JSON.stringify(value, (_, each) => (typeof each === 'bigint' ? String(each) : each), indent);
  write(
    'stdout',
    `${text.replace(/[\u007f-\u009f]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`)}\n`,
  );
}

/** Writes lines that are for people to standard error, where they stay out of a command's own output. */
export function tell(...lines: string[]): void {
  write('stderr', `${lines.map(printable).join('\n')}\n`);
}

/** A word that a shell would read back unchanged. On Windows that is PowerShell, to which curly quotes are quotes too. */
export function shellWord(text: string): string {
  if (IS_WINDOWS) return /^[\w./\\:=-]+$/.test(text) ? text : powerShellString(text);
  return /^[\w./:@%+=-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

const powerShellString = (text: string): string => `'${text.replace(/['\u2018-\u201b]/g, '$&$&')}'`;

/** The line that points a shell at a kubeconfig. */
export const kubeconfigLine = (file: string): string =>
  IS_WINDOWS ? `$env:KUBECONFIG = ${powerShellString(file)}` : `export KUBECONFIG=${shellWord(file)}`;

export function columns(rows: string[][]): string[] {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? [];
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('   ')
      .trimEnd(),
  );
}
