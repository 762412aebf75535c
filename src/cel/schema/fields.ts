import type { Schema } from '../../api/crd-schema.ts';
import { perObject } from '../../base/lazy.ts';
import { RESERVED } from '../syntax/parser.ts';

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
