import { MAX_DEPTH } from './decode-error.ts';
import { type Document, parseExactly } from './json-parser.ts';

// A number that JSON.parse would change: a long integer, or one that only looks like a float.
const INEXACT_NUMBER = /[:,[]\s*-?\d+?(?:\d{15}|\.0+[\s,}\]]|(?:\.\d+)?[eE][-+]?\d+[\s,}\]])/;

/** NaN if the value nests too deeply. */
function countKeys(value: unknown, depth: number): number {
  if (typeof value !== 'object' || value === null) return 0;
  if (depth >= MAX_DEPTH) return Number.NaN;
  let count = 0;
  if (Array.isArray(value)) for (const item of value) count += countKeys(item, depth + 1);
  else for (const key in value) count += 1 + countKeys(value[key as keyof typeof value], depth + 1);
  return count;
}

/** Counts the colons that follow a closing quote. Some strings add to the count, which only costs a slower parse. */
function countKeysIn(text: string): number {
  let count = 0;
  for (let colon = text.indexOf(':'); colon >= 0; colon = text.indexOf(':', colon + 1)) {
    let before = colon - 1;
    while (text.charCodeAt(before) <= 32) before--;
    const escaped = text.charCodeAt(before - 1) === 92 && text.charCodeAt(before - 2) !== 92;
    if (text.charCodeAt(before) === 34 && !escaped) count++;
  }
  return count;
}

/**
 * Parses JSON with exact integers, and notes duplicate keys. The native parser does the work whenever that is provably
 * the same. With `typed`, the result must go through `normalize`: see `parseExactly`.
 */
export function parseJson(text: string, typed = false): Document {
  if (!INEXACT_NUMBER.test(text)) {
    try {
      const value: unknown = JSON.parse(text);
      if (typeof value === 'object' && countKeys(value, 0) === countKeysIn(text)) return { value };
    } catch {
      // The exact parser words the error as upstream does.
    }
  }
  return parseExactly(text, typed);
}
