// Upstream compares a built-in kind's atomic lists as Go values, so an empty list inside one makes it another value.
import { HAS_EMPTIES, isIdentical, type Noted, NULL_BYTES, sentEmpty } from '../api/sent-empty.ts';
import type { Shape } from '../api/shape.ts';
import { type JsonObject, setOwn } from '../base/json.ts';
import { fieldShape, hasGranularFields, hasGranularItems } from './structure.ts';

function mark(value: unknown, shape: Shape, isAtomic: boolean): unknown {
  if (typeof value !== 'object' || value === null || isIdentical(value, value)) return value;
  if (Array.isArray(value))
    return !isAtomic && hasGranularItems(shape)
      ? value.map((item) => mark(item, shape.items, false))
      : [...value, null];
  const marked: JsonObject = { ...value };
  const hasAtomicFields = isAtomic || !hasGranularFields(shape, value);
  for (const [name, member] of Object.entries(value)) {
    const sent = member === null ? (sentEmpty(value, name) ?? null) : member;
    const type = fieldShape(shape, name);
    const nulls = type.type === 'map' && type.values.type === 'bytes' && sentEmpty(value, NULL_BYTES);
    const restored = nulls && { ...member, ...Object.fromEntries((nulls as string[]).map((key) => [key, null])) };
    setOwn<unknown>(marked, name, restored || mark(sent, type, hasAtomicFields));
  }
  return marked;
}

/** A draft for working out ownership only, in which each such list differs from whatever is stored. */
export const withAtomicEmpties = <T extends object>(draft: T, shape: Shape): T =>
  (draft as Noted)[HAS_EMPTIES] ? (mark(draft, shape, false) as T) : draft;
