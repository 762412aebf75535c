import { clone, isObject, setOwn } from '../../base/json.ts';
import { perObject } from '../../base/lazy.ts';
import { itemsOf, memberOf, type Schema } from './schema.ts';

const defaultsOf = perObject((schema: Schema) =>
  Object.entries(schema.properties ?? {}).filter(([, member]) => member.default !== undefined),
);

const takesDefault = (schema: Schema, value: unknown): boolean =>
  value === null && !schema.nullable && schema.default !== undefined;

/** Fills in a schema's defaults in place. A null where none is allowed counts as absent. */
export function applyDefaults(schema: Schema, value: unknown): void {
  if (Array.isArray(value)) {
    const items = itemsOf(schema);
    if (!items) return;
    for (const [index, item] of value.entries()) {
      if (takesDefault(items, item)) value[index] = clone(items.default);
      applyDefaults(items, value[index]);
    }
  }
  if (!isObject(value)) return;
  for (const [key, member] of defaultsOf(schema))
    if (!Object.hasOwn(value, key)) setOwn(value, key, clone(member.default));
  for (const key in value) {
    const member = memberOf(schema, key);
    if (!member) continue;
    if (takesDefault(member, value[key])) setOwn(value, key, clone(member.default));
    applyDefaults(member, value[key]);
  }
}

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
