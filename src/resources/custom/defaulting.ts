import { clone, isObject, setOwn } from '../../base/json.ts';
import { perObject } from '../../base/lazy.ts';
import { itemsOf, memberOf, type Schema } from './schema.ts';

const defaultsOf = perObject((schema: Schema) =>
  Object.entries(schema.properties ?? {}).filter(([, member]) => member.default !== undefined),
);

/** Fills in a schema's defaults in place. A null where none is allowed counts as absent. */
export function applyDefaults(schema: Schema, value: unknown): void {
  if (Array.isArray(value)) {
    const items = itemsOf(schema);
    if (!items) return;
    for (const [index, item] of value.entries()) {
      if (item === null && !items.nullable && items.default !== undefined) value[index] = clone(items.default);
      applyDefaults(items, value[index]);
    }
  }
  if (!isObject(value)) return;
  for (const [key, member] of defaultsOf(schema))
    if (!Object.hasOwn(value, key)) setOwn(value, key, clone(member.default));
  for (const key in value) {
    const member = memberOf(schema, key);
    if (!member) continue;
    if (value[key] === null && !member.nullable) {
      if (member.default === undefined) delete value[key];
      else setOwn(value, key, clone(member.default));
    }
    applyDefaults(member, value[key]);
  }
}
