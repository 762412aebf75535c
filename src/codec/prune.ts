import type { Shape, StructShape } from '../api/shape.ts';
import { type JsonObject, mapShared, setOwn, sortedKeys } from '../base/json.ts';
import { isPlainObject } from './json-parser.ts';
import { plainJson } from './scalars.ts';

export interface Pruning {
  /** Reads a struct that has a Go type, as metadata does. */
  typed(shape: StructShape, value: unknown): unknown;
  dropped(): void;
  /** What needs no change is not copied. */
  reuse?: boolean;
}

/** The shape of an object's member, or nothing if it is unknown. Only `json` knows every key. */
export function memberShape(shape: Shape, key: string): Shape | undefined {
  if (shape.type === 'struct') return shape.byName.get(key)?.shape ?? shape.additional;
  return shape.type === 'map' ? shape.values : shape.type === 'json' ? shape : undefined;
}

const keepsAll = (shape: Shape): Shape | undefined =>
  shape.type === 'struct' && shape.additional?.type === 'json' ? shape.additional : undefined;

/** The items of what should not be a list have a shape with no members, unless unknown fields are kept there. */
export const itemShape = (shape: Shape): Shape =>
  shape.type === 'list' ? shape.items : shape.type === 'json' ? shape : (keepsAll(shape) ?? { type: 'string' });

function hasKeysInOrder(object: object, keys: string[]): boolean {
  let index = 0;
  for (const key in object) if (key !== keys[index++]) return false;
  return true;
}

/** A deep copy of a custom resource's value without the keys that its schema does not know. Types are not checked. */
export function prune(shape: Shape, value: unknown, pruning: Pruning): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (shape.type === 'struct' && !shape.unstructured) return pruning.typed(shape, value);
  if (Array.isArray(value)) {
    const items = itemShape(shape);
    const pruned = (item: unknown): unknown => prune(items, item, pruning);
    return pruning.reuse ? mapShared(value, pruned) : value.map(pruned);
  }
  if (!isPlainObject(value)) return plainJson(value);
  const keys = sortedKeys(value);
  // There is none for as long as the value will do.
  let copy: JsonObject | undefined = pruning.reuse && hasKeysInOrder(value, keys) ? undefined : {};
  for (let index = 0; index < keys.length; index++) {
    const key = keys[index] as string;
    const given = value[key];
    const member = memberShape(shape, key);
    const result = member && (typeof given === 'object' ? prune(member, given, pruning) : given);
    if (!copy && result === given && given !== undefined) continue;
    copy ??= Object.fromEntries(keys.slice(0, index).map((earlier) => [earlier, value[earlier]]));
    if (result !== undefined) setOwn(copy, key, result);
    else if (given !== undefined) pruning.dropped();
  }
  return copy ?? value;
}

/** A copy of any JSON with its keys in the order that Go writes a map's. */
export const withSortedKeys = (value: unknown): unknown => prune({ type: 'json' }, value, { typed() {}, dropped() {} });
