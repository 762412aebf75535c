// A schema as pruning sees it, and as apply does. Upstream derives the two apart, and apply's allows more.

import { itemsOf, type Schema, valuesOf } from '../../api/crd-schema.ts';
import { structShape } from '../../api/schema.ts';
import type { Field, Shape, StructShape } from '../../api/shape.ts';
import { lazy } from '../../base/lazy.ts';

const ANYTHING: Shape = { type: 'json' };
/** Pruning empties any object that it finds in such a place. */
const NO_MEMBERS: Shape = { type: 'intOrString' };
/** Apply takes any scalar for a time. */
const ANY_SCALAR: Shape = { type: 'time' };
const SCALARS: Record<string, Shape> = {
  string: { type: 'string' },
  boolean: { type: 'bool' },
  integer: { type: 'int64' },
  number: { type: 'double' },
};
const PRESERVES = 'x-kubernetes-preserve-unknown-fields';

const fieldOf = (name: string, shape: Shape, schema: Schema = {}): Field => ({
  name,
  shape,
  number: 0,
  pointer: true,
  omitEmpty: true,
  omitZero: false,
  facts: {
    default: schema.default,
    enum: schema.type === 'string' ? (schema.enum as string[] | undefined) : undefined,
  },
});

function objectShape(
  schema: Schema,
  shapeOf: (member: Schema) => Shape,
  additional: Shape | undefined,
  id = '',
): StructShape {
  const byName = lazy(() => {
    const declared = Object.entries(schema.properties ?? {}).map(([name, member]) =>
      fieldOf(name, shapeOf(member), member),
    );
    const typeMeta = ['apiVersion', 'kind'].map((name) => fieldOf(name, { type: 'string' }));
    const isResource = id || schema['x-kubernetes-embedded-resource'];
    const implied = isResource ? [...typeMeta, fieldOf('metadata', structShape('meta.v1.ObjectMeta'))] : [];
    return new Map([...declared, ...implied].map((field) => [field.name, field]));
  });
  const fields = lazy(() => [...byName().values()]);
  return {
    type: 'struct',
    id,
    unstructured: true,
    atomic: schema['x-kubernetes-map-type'] === 'atomic',
    additional,
    declared: [],
    get fields() {
      return fields();
    },
    get byName() {
      return byName();
    },
  };
}

/** The shape of a list or a map, or nothing for any other schema. */
function collectionShape(schema: Schema, shapeOf: (member: Schema) => Shape): Shape | undefined {
  const values = valuesOf(schema);
  if (values) return { type: 'map', values: shapeOf(values), atomic: schema['x-kubernetes-map-type'] === 'atomic' };
  if (schema.type !== 'array') return undefined;
  const items = itemsOf(schema);
  return {
    type: 'list',
    items: items ? shapeOf(schema[PRESERVES] ? { ...items, [PRESERVES]: true } : items) : ANYTHING,
    listType: (schema['x-kubernetes-list-type'] ?? 'atomic') as 'atomic' | 'set' | 'map',
    keys: schema['x-kubernetes-list-map-keys'] ?? [],
  };
}

const isObjectSchema = (schema: Schema): boolean => schema.type === 'object' || schema.properties !== undefined;

/** The shape by which a whole custom resource is pruned. Without an `id`, that of an object inside one. */
export function resourceShape(schema: Schema, id?: string): StructShape {
  const additional = schema.additionalProperties === true ? NO_MEMBERS : schema[PRESERVES] ? ANYTHING : undefined;
  return objectShape(schema, valueShape, additional, id);
}

export function valueShape(schema: Schema): Shape {
  if (schema['x-kubernetes-int-or-string']) return NO_MEMBERS;
  return (
    collectionShape(schema, valueShape) ??
    (isObjectSchema(schema) ? resourceShape(schema) : (SCALARS[schema.type ?? ''] ?? ANYTHING))
  );
}

/** The shape by which a whole custom resource is applied and owned. Whatever is inside an open object is open too. */
export function mergeShape(schema: Schema, id?: string, isInOpen = false): StructShape {
  const isOpen = isInOpen || schema[PRESERVES] === true;
  const isFreeForm = !id && !schema.properties && !schema['x-kubernetes-embedded-resource'];
  const takesAny = schema.additionalProperties ?? (isOpen || isFreeForm);
  return objectShape(schema, (member) => memberMergeShape(member, isOpen), takesAny ? ANYTHING : undefined, id);
}

function memberMergeShape(schema: Schema, isInOpen: boolean): Shape {
  if (schema.type === 'string' && schema.format && schema.format !== 'byte') return ANY_SCALAR;
  return (
    collectionShape(schema, (member) => memberMergeShape(member, isInOpen || schema[PRESERVES] === true)) ??
    (isObjectSchema(schema) ? mergeShape(schema, undefined, isInOpen) : (SCALARS[schema.type ?? ''] ?? ANYTHING))
  );
}

/** Of a custom resource that is no longer pruned: upstream prunes only as it decodes. */
export const UNPRUNED: StructShape = resourceShape({ [PRESERVES]: true }, 'unpruned');
