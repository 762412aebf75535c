import { itemsOf, type Schema, valuesOf } from '../../api/crd-schema.ts';
import { deepEqual, isObject, own } from '../../base/json.ts';

const keyOf = (item: unknown, keys: readonly string[]): unknown[] =>
  keys.map((key) => (isObject(item) ? own(item, key) : undefined));

/** An item of a `map` list has an earlier self only if each of its keys is there, and is a scalar. */
export const hasKeys = (schema: Schema, item: unknown): boolean =>
  isObject(item) &&
  keyOf(item, schema['x-kubernetes-list-map-keys'] ?? []).every((key) => key !== undefined && typeof key !== 'object');

function sameItems(schema: Schema, items: unknown[], old: unknown[]): boolean {
  const member = itemsOf(schema);
  if (schema['x-kubernetes-list-type'] !== 'map' || !member) return deepEqual(items, old);
  if (items.length !== old.length) return false;
  const identity = (item: unknown): string => keyOf(item, schema['x-kubernetes-list-map-keys'] ?? []).join('\0');
  const earlier = new Map(old.toReversed().map((item) => [identity(item), item]));
  return items.every((item) => hasKeys(schema, item) && isUnchanged(member, item, earlier.get(identity(item))));
}

/**
 * Whether a value is excused from rules that it broke already. The items of a `map` list may have moved, and a member
 * that the schema does not describe always counts as a change, as a resource's metadata does.
 */
export function isUnchanged(schema: Schema, value: unknown, old: unknown): boolean {
  if (Array.isArray(value)) return Array.isArray(old) && sameItems(schema, value, old);
  if (!isObject(value) || !isObject(old)) return value === old;
  let members = 0;
  for (const key in value) {
    const member = own(schema.properties, key) ?? valuesOf(schema);
    if (!member || !isUnchanged(member, value[key], own(old, key))) return false;
    members++;
  }
  return members === Object.keys(old).length;
}
