import type { Shape, StructShape } from '../api/shape.ts';
import { type JsonObject, setOwn } from '../base/json.ts';
import { isPlainObject } from './json-parser.ts';
import { plainJson } from './scalars.ts';

export interface Pruning {
  /** Reads a struct that has a Go type, as metadata does. */
  typed(shape: StructShape, value: unknown): unknown;
  dropped(): void;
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

/** A deep copy of a custom resource's value without the keys that its schema does not know. Types are not checked. */
export function prune(shape: Shape, value: unknown, pruning: Pruning): unknown {
  if (typeof value !== 'object' || value === null) return plainJson(value);
  if (shape.type === 'struct' && !shape.unstructured) return pruning.typed(shape, value);
  if (Array.isArray(value)) return value.map((item) => prune(itemShape(shape), item, pruning));
  if (!isPlainObject(value)) return plainJson(value);
  const copy: JsonObject = {};
  for (const key of Object.keys(value).sort()) {
    if (value[key] === undefined) continue;
    const member = memberShape(shape, key);
    if (member) setOwn(copy, key, prune(member, value[key], pruning));
    else pruning.dropped();
  }
  return copy;
}

/** A copy of any JSON with its keys in the order that Go writes a map's. */
export const withSortedKeys = (value: unknown): unknown => prune({ type: 'json' }, value, { typed() {}, dropped() {} });
