import { byteLength } from '../api/go-format.ts';
import { trimSpace } from './library/strings.ts';
import type { Outcome } from './program.ts';

const MAX_MESSAGE = 5 * 1024;

export const hasLineBreak = (text: string): boolean => /[\n\r]/.test(text);

/** The text that a message expression gave, if it can be used. */
export function usableMessage({ value }: Outcome): string | undefined {
  const text = typeof value === 'string' ? trimSpace(value) : '';
  return text && !hasLineBreak(text) && byteLength(text) <= MAX_MESSAGE ? text : undefined;
}
