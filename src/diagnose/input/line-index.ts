import { lazy } from '../../base/lazy.ts';
import { countWhile } from '../sorted.ts';

/** What is said about an object is looked for this far after its name. */
const REACH = 64 << 10;

/** Gives the line on which some text first comes after an object's name, or else the name's, or 1. */
export function lineIndex(text: string): (wanted: string, name?: string) => number {
  const breaks = lazy(() => Array.from(text.matchAll(/\n/g), ({ index }) => index));
  const names = lazy(() => {
    const offsets = new Map<string | undefined, number>();
    for (const { 1: name, index } of text.matchAll(/\bname"?: ?["']?([^\s"',}]+)/g))
      if (!offsets.has(name)) offsets.set(name, index);
    return offsets;
  });
  return (wanted, name) => {
    const from = names().get(name) ?? 0;
    const at = from + Math.max(0, text.slice(from, from + REACH).indexOf(wanted));
    return 1 + countWhile(breaks(), (offset) => offset < at);
  };
}
