import { itemsOf, memberOf, type Schema } from '../../api/crd-schema.ts';
import { clone, isObject, setOwn, stringify } from '../../base/json.ts';
import { perObject } from '../../base/lazy.ts';
import { MAX_STORED_BYTES } from '../../registry/size-limit.ts';

const defaultsOf = perObject((schema: Schema) =>
  Object.entries(schema.properties ?? {}).filter(([, member]) => member.default !== undefined),
);

const takesDefault = (schema: Schema, value: unknown): boolean =>
  value === null && !schema.nullable && schema.default !== undefined;

const defaultSizeOf = perObject((schema: Schema) => stringify(schema.default).length);

/** Returns how much of `room` is left, in characters of JSON, and stops once that is negative. */
function fill(schema: Schema, value: unknown, room: number): number {
  let left = room;
  const take = (member: Schema, overhead: number): unknown => {
    left -= defaultSizeOf(member) + overhead;
    return clone(member.default);
  };
  if (Array.isArray(value)) {
    const items = itemsOf(schema);
    for (let index = 0; items && index < value.length && left >= 0; index++) {
      if (takesDefault(items, value[index])) value[index] = take(items, 0);
      if (typeof value[index] === 'object') left = fill(items, value[index], left);
    }
  }
  if (!isObject(value)) return left;
  for (const [key, member] of defaultsOf(schema))
    if (!Object.hasOwn(value, key)) setOwn(value, key, take(member, key.length + '"":'.length));
  for (const key in value) {
    const member = left >= 0 && typeof value[key] === 'object' && memberOf(schema, key);
    if (!member) continue;
    if (takesDefault(member, value[key])) setOwn(value, key, take(member, 0));
    left = fill(member, value[key], left);
  }
  return left;
}

/**
 * Fills in a schema's defaults in place. A null where none is allowed counts as absent. Returns false, with the work half
 * done, as soon as the defaults alone are more than can be stored.
 */
export const applyDefaults = (schema: Schema, value: unknown): boolean => fill(schema, value, MAX_STORED_BYTES) >= 0;

/** Removes, in place, the members that are null and neither may be nor have a default. */
export function dropNulls(schema: Schema, value: unknown): void {
  if (Array.isArray(value)) {
    const items = itemsOf(schema);
    if (items) for (const item of value) dropNulls(items, item);
  }
  if (!isObject(value)) return;
  for (const key in value) {
    const member = typeof value[key] === 'object' && memberOf(schema, key);
    if (!member) continue;
    if (value[key] !== null) dropNulls(member, value[key]);
    else if (!member.nullable && member.default === undefined) delete value[key];
  }
}
