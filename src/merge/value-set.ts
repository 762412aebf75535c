// Between values and sets of their paths.
import type { Shape } from '../api/shape.ts';
import { type JsonObject, setOwn } from '../base/json.ts';
import { type FieldSet, isLeaf, isMember, LEAF, mapChildren } from './field-set.ts';
import { itemElement } from './path-element.ts';
import {
  elementShape,
  fieldShape,
  fieldsOf,
  hasGranularFields,
  hasGranularItems,
  hasNoFields,
  isDeclared,
  itemsOf,
} from './structure.ts';

/** Adds every declared field that the set passes through. */
export function withDeclaredFields(set: FieldSet | undefined, shape: Shape, declared = false): FieldSet | undefined {
  if (!set || isLeaf(set)) return set;
  return mapChildren(set, declared || isMember(set), (child, element) =>
    withDeclaredFields(child, elementShape(shape, element), element[0] === 'f' && isDeclared(shape, element.slice(2))),
  );
}

/** Removes the members of a set from a value. A list or object that this empties becomes null. */
export function removePaths(value: unknown, set: FieldSet | undefined, shape: Shape): unknown {
  if (!set || typeof value !== 'object') return value;
  if (hasGranularItems(shape)) {
    const items = itemsOf(value).flatMap((item) => {
      const below = set[itemElement(item, shape)];
      return isMember(below) ? [] : [removePaths(item, below, shape.items)];
    });
    return items.length ? items : null;
  }
  if (!hasGranularFields(shape, value)) return null;
  const fields: JsonObject = fieldsOf(value);
  const kept: JsonObject = {};
  for (const name in fields) {
    const below = set[`f:${name}`];
    if (!isMember(below)) setOwn(kept, name, removePaths(fields[name], below, fieldShape(shape, name)));
  }
  return hasNoFields(kept) ? null : kept;
}

/** Whoever owned part of something that the schema now calls atomic owns all of it. */
export function fitToShape(set: FieldSet, shape: Shape): FieldSet {
  // Upstream leaves an object alone whose schema says nothing of its members.
  if (isLeaf(set) || (shape.type === 'struct' && shape.additional && !shape.fields.length)) return set;
  if (shape.type === 'list' ? shape.listType === 'atomic' : 'atomic' in shape && shape.atomic) return LEAF;
  return mapChildren(set, isMember(set), (child, element) => fitToShape(child, elementShape(shape, element))) ?? set;
}
