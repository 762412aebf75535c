// The schemas of kinds, as far as a type check reads them.

import { isEmbedded, itemsOf, valuesOf } from '../../../api/crd-schema.ts';
import type { CustomResourceDefinition, JSONSchemaProps } from '../../../api/generated/apiextensions-v1.ts';
import { structShape } from '../../../api/schema.ts';
import type { ScalarShape, Shape } from '../../../api/shape.ts';
import { unionOf } from '../../../api/unions.ts';

const TEXT = { type: 'string' };
const OBJECT = { type: 'object' };

/** What has no one type, as a quantity has not, is no field at all to upstream's checker. */
const SCALARS: Record<ScalarShape['type'], JSONSchemaProps> = {
  string: TEXT,
  bool: { type: 'boolean' },
  int32: { type: 'integer' },
  int64: { type: 'integer' },
  double: { type: 'number' },
  bytes: { ...TEXT, format: 'byte' },
  time: { ...TEXT, format: 'date-time' },
  microTime: { ...TEXT, format: 'date-time' },
  duration: TEXT,
  quantity: {},
  intOrString: { 'x-kubernetes-int-or-string': true },
  raw: OBJECT,
  json: {},
  fieldsV1: OBJECT,
};

/** A struct inside itself has no fields. */
export function builtInSchema(shape: Shape, within: readonly string[] = []): JSONSchemaProps {
  if (shape.type === 'list') return { type: 'array', items: builtInSchema(shape.items, within) };
  if (shape.type === 'map') return { ...OBJECT, additionalProperties: builtInSchema(shape.values, within) };
  if (shape.type !== 'struct') return SCALARS[shape.type];
  if (unionOf(shape)) return {};
  if (within.includes(shape.id)) return OBJECT;
  const path = [...within, shape.id];
  const fields = shape.fields.map((field) => [field.name, builtInSchema(field.shape, path)]);
  return { ...OBJECT, properties: Object.fromEntries(fields) };
}

/** Unlike a CRD's own rules, a policy sees all of a resource's metadata. */
function withMetadata(schema: JSONSchemaProps, metadata: JSONSchemaProps, isResource: boolean): JSONSchemaProps {
  const below = (child: JSONSchemaProps | undefined) => child && withMetadata(child, metadata, isEmbedded(child));
  const properties = Object.entries(schema.properties ?? {}).map(([name, child]) => [name, below(child)]);
  return {
    ...schema,
    items: below(itemsOf(schema)),
    additionalProperties: below(valuesOf(schema)),
    properties: { ...Object.fromEntries(properties), ...(isResource && { apiVersion: TEXT, kind: TEXT, metadata }) },
  };
}

/** Undefined unless the version is served. */
export function customSchema({ spec }: CustomResourceDefinition, version: string): JSONSchemaProps | undefined {
  const schema = spec.versions?.find(({ name, served }) => served && name === version)?.schema?.openAPIV3Schema;
  return schema && withMetadata(schema, builtInSchema(structShape('meta.v1.ObjectMeta')), true);
}
