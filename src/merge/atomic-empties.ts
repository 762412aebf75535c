// Upstream compares a built-in kind's atomic values as Go structs, so an empty list inside one makes it another value.
import { HAS_EMPTIES, isIdentical, type Noted } from '../api/sent-empty.ts';
import type { Shape } from '../api/shape.ts';
import { isObject, type JsonObject, setOwn } from '../base/json.ts';
import { fieldShape, hasGranularFields, hasGranularItems } from './structure.ts';

function mark(value: unknown, shape: Shape): unknown {
  if (typeof value !== 'object' || value === null || isIdentical(value, value)) return value;
  if (hasGranularItems(shape)) return (value as unknown[]).map((item) => mark(item, shape.items));
  if (!isObject(value)) return [...(value as unknown[]), null];
  if (!hasGranularFields(shape, value)) return { ...value, '': null };
  const marked: JsonObject = { ...value };
  for (const name in value) setOwn<unknown>(marked, name, mark(value[name], fieldShape(shape, name)));
  return marked;
}

/** A draft for working out ownership only, in which each such atomic value differs from whatever is stored. */
export const withAtomicEmpties = <T extends object>(draft: T, shape: Shape): T =>
  (draft as Noted)[HAS_EMPTIES] ? (mark(draft, shape) as T) : draft;
