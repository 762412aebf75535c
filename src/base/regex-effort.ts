import { exert } from './effort.ts';

/** RE2 refuses counts that come to more than this, even when nested. */
const MAX_REPEATS = 1000;
const UNICODE_CLASS_SIZE = 100;
const TOKEN = /\\.|\[\^?\]?(?:\\.|[^\\\]]){0,200}\]|\{(\d{1,4})(?:,(\d{0,4}))?\}|./gs;

/** To be called before compiling. Counted repeats are written out, so a short pattern can make a vast program. */
export function exertCompiling(pattern: string): void {
  exert(pattern.length * 4);
  const groups: number[] = [];
  let size = 0;
  let last = 0;
  for (const [token, least, most] of pattern.matchAll(TOKEN)) {
    if (token === '(') groups.push(size);
    if (least) size += last * Math.min(Number(most || least), MAX_REPEATS);
    else if (token === ')') last = size - (groups.pop() ?? 0);
    else {
      last = 1;
      size += 1 + (token.split(/\\p/i).length - 1) * UNICODE_CLASS_SIZE;
    }
  }
  exert(size * 4);
}

/** To be called before searching. At worst, every instruction runs for every character. */
export const exertMatching = (characters: number, instructions: number): void =>
  exert((characters * (instructions + 10)) / 20);
