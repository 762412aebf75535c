import { printable } from '../base/log.ts';
import { complain } from './output.ts';

const QUIET_MS = 1000;

export interface Progress {
  show(text: string): void;
  end(): void;
}

/** Work that takes over a second says how far it is: in one line on a terminal, and elsewhere every few seconds. */
export function showProgress(): Progress {
  const { stderr, env } = process;
  let due = performance.now() + QUIET_MS;
  let isShown = false;
  const rewrite = (text: string): void => {
    // The cursor goes back to the start, so that anything else that is said covers the line.
    stderr.write(`\x1b[K${printable(text).slice(0, (stderr.columns || 80) - 1)}\r`);
    isShown = text !== '';
  };
  return {
    show(text) {
      if (performance.now() < due) return;
      const isTerminal = stderr.isTTY && !env.NO_COLOR && env.TERM !== 'dumb';
      due = performance.now() + (isTerminal ? 100 : 5000);
      (isTerminal ? rewrite : complain)(text);
    },
    end: () => void (isShown && rewrite('')),
  };
}
