import type { JSONSchemaProps, ValidationRule } from '../../api/generated/apiextensions-v1.ts';
import { isObject } from '../../base/json.ts';
import { perObject } from '../../base/lazy.ts';
import { RESERVED } from '../syntax/parser.ts';

export type Schema = JSONSchemaProps;

export const itemsOf = ({ items }: Schema): Schema | undefined => (isObject(items) ? items : undefined);

export const valuesOf = ({ additionalProperties: values }: Schema): Schema | undefined =>
  isObject(values) ? values : undefined;

export const rulesOf = (schema: Schema): ValidationRule[] => schema['x-kubernetes-validations'] ?? [];

export const isEmbedded = (schema: Schema): boolean => Boolean(schema['x-kubernetes-embedded-resource']);

/** Whether there is a rule here or anywhere below. */
export const hasRules: (schema: Schema) => boolean = perObject((schema: Schema) => {
  const below = [itemsOf(schema), valuesOf(schema), ...Object.values(schema.properties ?? {})];
  return rulesOf(schema).length > 0 || below.some((child) => isObject(child) && hasRules(child));
});

const TEXT: Schema = { type: 'string' };

/** A resource's schema with the fields that rules can always read. */
export const withResourceFields = perObject((schema: Schema): Schema => {
  const { kind, apiVersion, metadata } = schema.properties ?? {};
  const { name, generateName } = metadata?.properties ?? {};
  if ([kind, apiVersion, name, generateName].every((field) => field?.type === 'string')) return schema;
  const names: Schema = { type: 'object', properties: { name: TEXT, generateName: TEXT } };
  return { ...schema, properties: { ...schema.properties, kind: TEXT, apiVersion: TEXT, metadata: names } };
});

const ESCAPES: Record<string, string> = { __: '__underscores__', '.': '__dot__', '-': '__dash__', '/': '__slash__' };

/** The property that each field name in a rule stands for. */
export const fieldNamesOf = perObject((schema: Schema): ReadonlyMap<string, string> => {
  const names = new Map<string, string>();
  for (const name of Object.keys(schema.properties ?? {})) {
    if (RESERVED.includes(name)) names.set(`__${name}__`, name);
    if (/^(?!\d)[\w./-]+$/.test(name))
      names.set(
        name.replace(/__|[./-]/g, (text) => ESCAPES[text] ?? text),
        name,
      );
  }
  return names;
});
