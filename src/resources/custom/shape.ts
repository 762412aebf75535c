import { structShape } from '../../api/schema.ts';
import type { Field, Shape, StructShape } from '../../api/shape.ts';
import { lazy } from '../../base/lazy.ts';
import { itemsOf, type Schema, valuesOf } from './schema.ts';

const ANYTHING: Shape = { type: 'json' };
const SCALARS: Record<string, Shape> = {
  string: { type: 'string' },
  boolean: { type: 'bool' },
  integer: { type: 'int64' },
  number: { type: 'double' },
};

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

function objectShape(schema: Schema, isResource: boolean, id = ''): StructShape {
  const byName = lazy(() => {
    const declared = Object.entries(schema.properties ?? {}).map(([name, member]) =>
      fieldOf(name, shapeOf(member), member),
    );
    const typeMeta = ['apiVersion', 'kind'].map((name) => fieldOf(name, { type: 'string' }));
    const implied = isResource ? [...typeMeta, fieldOf('metadata', structShape('meta.v1.ObjectMeta'))] : [];
    return new Map([...declared, ...implied].map((field) => [field.name, field]));
  });
  const fields = lazy(() => [...byName().values()]);
  const open = schema['x-kubernetes-preserve-unknown-fields'] || schema.additionalProperties === true;
  return {
    type: 'struct',
    id,
    unstructured: true,
    atomic: schema['x-kubernetes-map-type'] === 'atomic',
    additional: open ? ANYTHING : undefined,
    declared: [],
    get fields() {
      return fields();
    },
    get byName() {
      return byName();
    },
  };
}

function shapeOf(schema: Schema): Shape {
  if (schema['x-kubernetes-int-or-string']) return { type: 'intOrString' };
  const [items, values] = [itemsOf(schema), valuesOf(schema)];
  if (schema.type === 'array') {
    const listType = (schema['x-kubernetes-list-type'] ?? 'atomic') as 'atomic' | 'set' | 'map';
    const preserves = schema['x-kubernetes-preserve-unknown-fields']
      ? { 'x-kubernetes-preserve-unknown-fields': true }
      : {};
    return {
      type: 'list',
      items: items ? shapeOf({ ...items, ...preserves }) : ANYTHING,
      listType,
      keys: schema['x-kubernetes-list-map-keys'] ?? [],
    };
  }
  if (values) return { type: 'map', values: shapeOf(values), atomic: schema['x-kubernetes-map-type'] === 'atomic' };
  if (schema.type === 'object' || schema.properties)
    return objectShape(schema, schema['x-kubernetes-embedded-resource'] === true);
  return SCALARS[schema.type ?? ''] ?? ANYTHING;
}

/** The shape of a value of a structural schema, for pruning and apply. */
export const valueShape = shapeOf;

/** The same for a whole custom resource, which also has a type and metadata. */
export const resourceShape = (schema: Schema, id: string): StructShape => objectShape(schema, true, id);
