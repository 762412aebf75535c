// Patch errors print decoded JSON the way Go's fmt does.
import { quote } from '../api/go-format.ts';
import { isObject, type JsonObject } from '../base/json.ts';

const isInteger = (value: unknown): boolean => typeof value === 'bigint' || Number.isSafeInteger(value);

/** `%T` */
export function goType(value: unknown): string {
  if (value === null || value === undefined) return '<nil>';
  if (typeof value === 'object') return Array.isArray(value) ? '[]interface {}' : 'map[string]interface {}';
  if (typeof value === 'string') return 'string';
  if (typeof value === 'boolean') return 'bool';
  return isInteger(value) ? 'int64' : 'float64';
}

const pairs = (map: JsonObject, print: (value: unknown) => string): string[] =>
  Object.keys(map)
    .sort()
    .map((key) => `${print(key)}:${print(map[key])}`);

/** `%v` */
export function goValue(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(goValue).join(' ')}]`;
  return isObject(value) ? `map[${pairs(value, goValue).join(' ')}]` : String(value ?? '<nil>');
}

/** `%#v` */
export function goSyntax(value: unknown): string {
  if (Array.isArray(value)) return `${goType(value)}{${value.map(goSyntax).join(', ')}}`;
  if (isObject(value)) return `${goType(value)}{${pairs(value, goSyntax).join(', ')}}`;
  return typeof value === 'string' ? quote(value) : String(value ?? 'interface {}(nil)');
}

/** What Go's JSON decoder calls a value that it cannot use. */
export function jsonType(value: unknown): string {
  if (typeof value === 'object') return Array.isArray(value) ? 'array' : 'object';
  return typeof value === 'string' ? 'string' : typeof value === 'boolean' ? 'bool' : 'number';
}
