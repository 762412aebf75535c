// Walking the schema of a CustomResourceDefinition.
import { isObject, own } from '../base/json.ts';
import { perObject } from '../base/lazy.ts';
import type { JSONSchemaProps, ValidationRule } from './generated/apiextensions-v1.ts';

export type Schema = JSONSchemaProps;

/** The `anyOf` that spells out `x-kubernetes-int-or-string`. */
export const INT_OR_STRING = [{ type: 'integer' }, { type: 'string' }];

export const itemsOf = ({ items }: Schema): Schema | undefined => (isObject(items) ? items : undefined);

export const valuesOf = ({ additionalProperties: values }: Schema): Schema | undefined =>
  isObject(values) ? values : undefined;

export const memberOf = (schema: Schema, key: string): Schema | undefined =>
  own(schema.properties, key) ?? valuesOf(schema);

/** The schemas directly inside a schema, without those of `allOf` and the like. */
export const childrenOf = (schema: Schema): Schema[] =>
  [...Object.values(schema.properties ?? {}), itemsOf(schema), valuesOf(schema)].filter((child) => child != null);

export const anywhere = (schema: Schema, test: (node: Schema) => unknown): boolean =>
  Boolean(test(schema)) || childrenOf(schema).some((child) => anywhere(child, test));

export const isEmbedded = (schema: Schema): boolean => Boolean(schema['x-kubernetes-embedded-resource']);

export const rulesOf = (schema: Schema): ValidationRule[] => schema['x-kubernetes-validations'] ?? [];

/** Whether there is a rule here or anywhere below. */
export const hasRules: (schema: Schema) => boolean = perObject(
  (schema: Schema) => rulesOf(schema).length > 0 || childrenOf(schema).some(hasRules),
);
