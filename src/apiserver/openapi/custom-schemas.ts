import { INT_OR_STRING } from '../../api/crd-schema.ts';
import type { JSONSchemaProps } from '../../api/generated/apiextensions-v1.ts';
import type { Resource } from '../../registry/resource.ts';
import { describe } from './descriptions.ts';
import type { Schema } from './model.ts';

export const GVK = 'x-kubernetes-group-version-kind';
export const SELECTABLE = 'x-kubernetes-selectable-fields';

const mapMembers = (schema: Schema, convert: (member: Schema) => Schema): Schema => ({
  ...schema,
  properties:
    schema.properties &&
    Object.fromEntries(Object.entries(schema.properties).map(([name, member]) => [name, convert(member)])),
  items: schema.items && convert(schema.items),
  additionalProperties:
    typeof schema.additionalProperties === 'object'
      ? convert(schema.additionalProperties)
      : schema.additionalProperties,
});

/** The group backwards, then the version and the kind. */
export const customName = ({ group, version }: Resource, kind: string): string =>
  `${group.split('.').reverse().join('.')}.${version}.${kind}`;

function withTypeMeta(schema: Schema, metadata: Schema): Schema {
  const text = (field: string): Schema => ({ description: describe('core.v1.Pod', field), type: 'string' });
  const described = { description: describe('core.v1.Pod', 'metadata'), allOf: [metadata] };
  return {
    ...schema,
    properties: { ...schema.properties, apiVersion: text('apiVersion'), kind: text('kind'), metadata: described },
  };
}

/** A CRD's schema with what it only implies spelled out. */
export function publishedSchema(root: JSONSchemaProps, objectMeta: Schema): Schema {
  const spellOut = ({ example: _, ...node }: Schema): Schema => {
    const schema = mapMembers(node, spellOut);
    if (schema['x-kubernetes-int-or-string'] && !schema.anyOf && !schema.allOf)
      return { ...schema, anyOf: INT_OR_STRING };
    if (!schema['x-kubernetes-embedded-resource']) return schema;
    return {
      ...withTypeMeta(schema, objectMeta),
      required: [...new Set([...(schema.required ?? []), 'kind', 'apiVersion'])],
    };
  };
  return withTypeMeta(spellOut(root as Schema), objectMeta);
}

export const listSchema = (resource: Resource, item: Schema, listMeta: Schema): Schema =>
  withTypeMeta(
    {
      description: `${resource.listKind} is a list of ${resource.kind}`,
      type: 'object',
      required: ['items'],
      properties: { items: { type: 'array', items: item } },
    },
    listMeta,
  );

/** Takes out what OpenAPI 2 cannot say, so that a client that validates with it accepts all that the server does. */
export function loosened({ nullable, anyOf: _any, not: _not, ...schema }: Schema): Schema {
  const open = nullable || schema['x-kubernetes-preserve-unknown-fields'];
  const values = typeof schema.additionalProperties === 'object' ? schema.additionalProperties : undefined;
  const required = schema.required?.filter((name) => !(schema.properties?.[name] ?? values)?.nullable);
  if (!open) return { ...schema, required: required?.length ? required : undefined };
  if (schema[GVK]) return { type: 'object', [GVK]: schema[GVK], [SELECTABLE]: schema[SELECTABLE] };
  const implied = schema['x-kubernetes-embedded-resource'] ? ['kind', 'apiVersion'] : [];
  const written = schema.required?.filter((name) => !implied.includes(name));
  return {
    ...schema,
    type: schema.type !== 'object' && schema.type !== 'array' && !nullable ? schema.type : undefined,
    required: written?.length ? written : undefined,
    items: undefined,
    properties: undefined,
  };
}
