import { RE2JS } from 're2js';
import { messageOf } from '../../base/log.ts';
import { exertCompiling, exertMatching } from '../../base/regex-effort.ts';

const MAX_REMEMBERED = 2000;

/** CRDs repeat a few patterns very often. What is kept here depends on nothing but the text. */
const compiled = new Map<string, RE2JS | string>();

/** Go's syntax, matched in linear time. A pattern that is wrong gives Go's complaint. */
export function compilePattern(pattern: string): RE2JS | string {
  let result = compiled.get(pattern);
  if (result === undefined) {
    exertCompiling(pattern);
    try {
      result = RE2JS.compile(pattern);
    } catch (error) {
      result = messageOf(error);
    }
    if (compiled.size >= MAX_REMEMBERED) compiled.clear();
    compiled.set(pattern, result);
  }
  return result;
}

/** Nothing matches a pattern that is wrong. */
export function matchesPattern(pattern: string, text: string): boolean {
  const regex = compilePattern(pattern);
  if (typeof regex === 'string') return false;
  exertMatching(text.length, regex.programSize());
  return regex.test(text);
}
