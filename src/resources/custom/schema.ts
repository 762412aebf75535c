import type { JSONSchemaProps } from '../../api/generated/apiextensions-v1.ts';
import { isObject, own } from '../../base/json.ts';

export type Schema = JSONSchemaProps;

export const itemsOf = ({ items }: Schema): Schema | undefined => (Array.isArray(items) ? undefined : items);

export const valuesOf = ({ additionalProperties }: Schema): Schema | undefined =>
  typeof additionalProperties === 'object' ? additionalProperties : undefined;

export const memberOf = (schema: Schema, key: string): Schema | undefined =>
  own(schema.properties, key) ?? valuesOf(schema);

/** The schemas directly inside a schema, without those of `allOf` and the like. */
export function childrenOf(schema: Schema): Schema[] {
  return [...Object.values(schema.properties ?? {}), itemsOf(schema), valuesOf(schema)].filter(
    (child) => child !== undefined,
  );
}

export const anywhere = (schema: Schema, test: (node: Schema) => unknown): boolean =>
  Boolean(test(schema)) || childrenOf(schema).some((child) => anywhere(child, test));

export const hasRules = (schema: Schema): boolean => anywhere(schema, (node) => node['x-kubernetes-validations']);

/** The value at a path such as `.spec.replicas`. */
export function valueAt(object: unknown, path: string): unknown {
  return path
    .split('.')
    .slice(1)
    .reduce((node, key) => (isObject(node) ? own(node, key) : undefined), object);
}
