// What apply sees of a Shape: which values have parts that can be owned separately.
import type { ListShape, Shape } from '../api/shape.ts';
import { isObject, type JsonObject } from '../base/json.ts';

/** Stands in for a field that the shape does not know. */
const OPAQUE: Shape = { type: 'raw' };
const NO_FIELDS: JsonObject = Object.freeze({});
const NO_ITEMS: readonly unknown[] = Object.freeze([]);

/** Untyped JSON is granular wherever it happens to be an object. */
export function hasGranularFields(shape: Shape, value: unknown): boolean {
  if (shape.type === 'struct' || shape.type === 'map') return !shape.atomic;
  return shape.type === 'json' && (value === null || isObject(value));
}

export const hasGranularItems = (shape: Shape): shape is ListShape =>
  shape.type === 'list' && shape.listType !== 'atomic';

export const isDeclared = (shape: Shape, name: string): boolean => shape.type === 'struct' && shape.byName.has(name);

export function fieldShape(shape: Shape, name: string): Shape {
  if (shape.type === 'struct') return shape.byName.get(name)?.shape ?? shape.additional ?? OPAQUE;
  return shape.type === 'map' ? shape.values : shape.type === 'json' ? shape : OPAQUE;
}

export function elementShape(shape: Shape, element: string): Shape {
  if (element[0] === 'f') return fieldShape(shape, element.slice(2));
  return shape.type === 'list' ? shape.items : OPAQUE;
}

export const fieldsOf = (value: unknown): JsonObject => (isObject(value) ? value : NO_FIELDS);

export const itemsOf = (value: unknown): readonly unknown[] => (Array.isArray(value) ? value : NO_ITEMS);

export function hasNoFields(fields: JsonObject): boolean {
  for (const name in fields) if (fields[name] !== undefined) return false;
  return true;
}
