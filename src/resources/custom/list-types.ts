import { itemsOf, type Schema, valuesOf } from '../../api/crd-schema.ts';
import type { Check } from '../../api/validation/check.ts';
import { isObject, own, stringify } from '../../base/json.ts';
import { hasKeys } from '../../cel/schema/unchanged.ts';

function identityOf(schema: Schema, item: unknown): unknown {
  const keys = schema['x-kubernetes-list-map-keys'];
  if (keys && item === null) return {};
  return keys && isObject(item) ? Object.fromEntries(keys.toSorted().map((key) => [key, own(item, key)])) : item;
}

/** Finds an item's earlier self. Only the items of a `map` list have one. */
export function correlator(schema: Schema, old: unknown): (item: unknown) => unknown {
  if (schema['x-kubernetes-list-type'] !== 'map' || !Array.isArray(old)) return () => undefined;
  const byIdentity = new Map(old.toReversed().map((item) => [stringify(identityOf(schema, item)), item]));
  return (item) => (hasKeys(schema, item) ? byIdentity.get(stringify(identityOf(schema, item))) : undefined);
}

function validateUnique(schema: Schema, list: unknown[], at: Check): void {
  const odd =
    schema['x-kubernetes-list-type'] === 'map' ? list.findIndex((item) => item !== null && !isObject(item)) : -1;
  if (odd >= 0) {
    at.item(odd).invalid(list[odd], 'must be an object for an array of list-type map');
    return;
  }
  const counts = new Map<string, number>();
  at.each(list, (item, each) => {
    const text = stringify(identityOf(schema, item));
    counts.set(text, (counts.get(text) ?? 0) + 1);
    if (counts.get(text) === 2) each.duplicate(identityOf(schema, item));
  });
}

/** Calls `visit` on a value and on everything in it that has a schema. A map's keys are subscripts in these paths. */
export function walk(
  schema: Schema,
  value: unknown,
  at: Check,
  visit: (schema: Schema, value: object, at: Check) => void,
): void {
  if (typeof value !== 'object' || value === null) return;
  visit(schema, value, at);
  const items = itemsOf(schema);
  const values = valuesOf(schema);
  if (Array.isArray(value)) {
    if (items) at.each(value, (item, each) => walk(items, item, each, visit));
    return;
  }
  for (const [key, member] of Object.entries(value)) {
    const declared = own(schema.properties, key);
    if (declared) walk(declared, member, at.field(key), visit);
    else if (values) walk(values, member, at.item(key), visit);
  }
}

/** Refuses repeats in `set` and `map` lists. */
export function validateListTypes(root: Schema, object: unknown, top: Check): void {
  walk(root, object, top, (schema, value, at) => {
    if (Array.isArray(value) && (schema['x-kubernetes-list-type'] ?? 'atomic') !== 'atomic')
      validateUnique(schema, value, at);
  });
}
