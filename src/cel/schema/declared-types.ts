import { isEmbedded, itemsOf, type Schema, valuesOf } from '../../api/crd-schema.ts';
import { byteLength } from '../../api/go-format.ts';
import { own } from '../../base/json.ts';
import { BOOL, BYTES, DOUBLE, DURATION, DYN, INT, listOf, mapOf, STRING, TIMESTAMP, type Type } from '../types.ts';
import { fieldNamesOf, withResourceFields } from './fields.ts';

/** Where a schema sets no limit, the size of a request does. */
export const MAX_REQUEST_BYTES = 3 * 1024 * 1024;
const MAX_CONTENT_BYTES = MAX_REQUEST_BYTES - 2;

export interface DeclaredType extends Type {
  /** The length of the shortest JSON that is valid. */
  minBytes(): number;
}

const sized = (type: Type, minBytes: number, maxSize = 0): DeclaredType => ({
  ...type,
  maxSize,
  minBytes: () => minBytes,
});

export const limitOf = (limit: number | bigint | undefined): number | undefined =>
  limit === undefined ? undefined : Math.max(Number(limit), 0);

function maxStringBytes({ maxLength, enum: choices }: Schema): number {
  if (maxLength !== undefined) return (limitOf(maxLength) ?? 0) * 4;
  if (!choices?.length) return MAX_CONTENT_BYTES;
  return choices.reduce<number>(
    (most, choice) => Math.max(most, typeof choice === 'string' ? byteLength(choice) : 0),
    0,
  );
}

function stringType(schema: Schema): DeclaredType {
  switch (schema.format) {
    case 'byte':
      return sized(BYTES, 2, limitOf(schema.maxLength) ?? MAX_CONTENT_BYTES);
    case 'duration':
      return sized(DURATION, 3, 32);
    case 'date':
      return sized(TIMESTAMP, 12, 12);
    case 'date-time':
      return sized(TIMESTAMP, 21, 32);
    default:
      return sized(STRING, 2, maxStringBytes(schema));
  }
}

/** Fields are worked out on demand, since a rule near the root of a huge schema reads few of them. */
function objectType(schema: Schema, name: string): DeclaredType {
  const known = new Map<string, DeclaredType | undefined>();
  const property = (key: string): DeclaredType | undefined => {
    const child = own(schema.properties, key);
    if (child && !known.has(key)) known.set(key, declaredType(child, isEmbedded(child), `${name}.${key}`));
    return known.get(key);
  };
  const requiredBytes = (key: string): number => {
    const type = own(schema.properties, key)?.default === undefined ? property(key) : undefined;
    return type ? byteLength(key) + type.minBytes() + 4 : 0;
  };
  return {
    name,
    params: [],
    field: (field) => property(fieldNamesOf(schema).get(field) ?? ''),
    minBytes: () => [...new Set(schema.required)].reduce((sum, key) => sum + requiredBytes(key), 2),
  };
}

function collection(
  member: Schema,
  name: string,
  limit: number | bigint | undefined,
  keyed: boolean,
): DeclaredType | undefined {
  const item = declaredType(member, isEmbedded(member), `${name}.${keyed ? '@elem' : '@idx'}`);
  if (!item) return undefined;
  const most = limitOf(limit) ?? Math.floor(MAX_CONTENT_BYTES / (item.minBytes() + (keyed ? 6 : 1)));
  return sized(keyed ? mapOf(STRING, item) : listOf(item), 2, most);
}

/** The type of a schema's values, or undefined if rules cannot see them. `name` is for an object's type. */
export function declaredType(schema: Schema, resource: boolean, name: string): DeclaredType | undefined {
  if (schema['x-kubernetes-int-or-string']) return sized(DYN, 1, maxStringBytes({ maxLength: schema.maxLength }));
  const items = itemsOf(schema);
  const values = valuesOf(schema);
  switch (schema.type) {
    case 'array':
      return items && collection(items, name, schema.maxItems, false);
    case 'object':
      if (values) return collection(values, name, schema.maxProperties, true);
      return objectType(resource ? withResourceFields(schema) : schema, name);
    case 'string':
      return stringType(schema);
    case 'boolean':
      return sized(BOOL, 4);
    case 'number':
      return sized(DOUBLE, 1);
    case 'integer':
      return sized(INT, 1);
    default:
      return undefined;
  }
}
