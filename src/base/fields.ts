// Checks for the nested parts of options. Each throws a TypeError that begins with `at`, the place of the value.
import { isObject } from './json.ts';
import { suggestion } from './suggestion.ts';

export function mappingAt(value: unknown, at: string, known?: readonly string[]): Record<string, unknown> {
  if (!isObject(value)) throw new TypeError(`${at} must be a mapping${known ? ` of ${known.join(', ')}` : ''}`);
  const unknown = known && Object.keys(value).find((field) => !known.includes(field));
  if (known && unknown !== undefined)
    throw new TypeError(`${at} has no field ${unknown}; ${suggestion(unknown, known)}`);
  return value;
}

export function listAt<T>(value: unknown, at: string, read: (item: unknown, at: string) => T): T[] {
  if (!Array.isArray(value)) throw new TypeError(`${at} must be a list`);
  return value.map((item, index) => read(item, `${at}[${index}]`));
}

/** `format` gives what is wrong with the text. */
export function textAt(value: unknown, at: string, format: (text: string) => readonly string[] = () => []): string {
  if (typeof value !== 'string') throw new TypeError(`${at} must be text`);
  const [problem] = format(value);
  if (problem) throw new TypeError(`${at} cannot be ${JSON.stringify(value)}: ${problem}`);
  return value;
}
