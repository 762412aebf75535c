// Upstream's messages print values with Go's formatting, and clients match on those messages.
import { stringify } from '../base/json.ts';

const ESCAPES: Record<string, string> = {
  '"': '\\"',
  '\\': '\\\\',
  '\x07': '\\a',
  '\b': '\\b',
  '\f': '\\f',
  '\n': '\\n',
  '\r': '\\r',
  '\t': '\\t',
  '\v': '\\v',
};

const hex = (character: string, digits: number): string =>
  (character.codePointAt(0) ?? 0).toString(16).padStart(digits, '0');

/** `%q` */
export function quote(text: string): string {
  const escaped = text.replace(/["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, (character) => {
    if (character < '\x80') return ESCAPES[character] ?? `\\x${hex(character, 2)}`;
    return character.length === 1 ? `\\u${hex(character, 4)}` : `\\U${hex(character, 8)}`;
  });
  return `"${escaped}"`;
}

/** `json.Marshal`, which also escapes the characters that matter in HTML. */
export function goJson(value: unknown): string {
  return stringify(value ?? null).replace(/[<>&\u2028\u2029]/g, (character) => `\\u${hex(character, 4)}`);
}

/** Go's `len` of a string: its UTF-8 bytes. */
export const byteLength = (text: string): number => Buffer.byteLength(text);

/** Several errors as one line, without repeats. */
export function aggregate(messages: readonly string[]): string {
  const distinct = [...new Set(messages)];
  return distinct.length === 1 ? (distinct[0] ?? '') : `[${distinct.join(', ')}]`;
}

/** `%v` of a float64. */
export function goFloat(value: number): string {
  const plain = value === 0 || (Math.abs(value) >= 1e-4 && Math.abs(value) < 1e6);
  return plain ? String(value) : value.toExponential().replace(/e([-+])(\d)$/, 'e$10$2');
}
