import { splitApiVersion } from '../../api/object.ts';
import type { ApiSchema } from '../../api/schema.ts';
import type { Field, ScalarShape, Shape, StructShape } from '../../api/shape.ts';
import { unionOf } from '../../api/unions.ts';
import type { Resource } from '../../registry/resource.ts';
import { customName, GVK, listSchema, publishedSchema, SELECTABLE } from './custom-schemas.ts';
import { describe } from './descriptions.ts';
import type { Schema } from './model.ts';

const MACHINERY = 'io.k8s.apimachinery.pkg';
const META = `${MACHINERY}.apis.meta.v1`;

/** Each scalar's schema, with its name if it is published on its own, and the default that it has as an item. */
const SCALARS: Record<ScalarShape['type'], { schema: Schema; name?: string; zero?: unknown }> = {
  string: { schema: { type: 'string' }, zero: '' },
  bool: { schema: { type: 'boolean' }, zero: false },
  int32: { schema: { type: 'integer', format: 'int32' }, zero: 0 },
  int64: { schema: { type: 'integer', format: 'int64' }, zero: 0 },
  double: { schema: { type: 'number', format: 'double' }, zero: 0 },
  bytes: { schema: { type: 'string', format: 'byte' } },
  time: { schema: { type: 'string', format: 'date-time' }, name: `${META}.Time` },
  microTime: { schema: { type: 'string', format: 'date-time' }, name: `${META}.MicroTime` },
  duration: { schema: { type: 'string' }, name: `${META}.Duration` },
  quantity: { schema: { oneOf: [{ type: 'string' }, { type: 'number' }] }, name: `${MACHINERY}.api.resource.Quantity` },
  intOrString: {
    schema: { format: 'int-or-string', oneOf: [{ type: 'integer' }, { type: 'string' }] },
    name: `${MACHINERY}.util.intstr.IntOrString`,
  },
  raw: { schema: { type: 'object' }, name: `${MACHINERY}.runtime.RawExtension` },
  json: { schema: {}, name: 'io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.JSON' },
  fieldsV1: { schema: { type: 'object' }, name: `${META}.FieldsV1` },
};

export const sortedByKey = <T>(entries: Iterable<[string, T]>): Record<string, T> =>
  Object.fromEntries([...entries].sort(([a], [b]) => (a < b ? -1 : 1)));

/** The fields that upstream says nothing more about, so that their references stand alone. */
const BARE_REFERENCES =
  /\.(IngressRule http|JSONSchemaProps (additionalItems|additionalProperties|example|externalDocs|items|not))$/;

/** A reference cannot have siblings, so one that needs them goes inside `allOf`. */
const annotate = ({ $ref, ...schema }: Schema, extra: Schema): Schema => ({
  ...extra,
  ...schema,
  ...($ref && { allOf: [{ $ref }] }),
});

/** The kinds that a message is. Options and watch events belong to every group. */
function kindsOf(
  { table: { packages, messages }, registered }: ApiSchema,
  home: string,
  kind: string,
): object[] | undefined {
  const isKind = messages[`${home}.${kind}`]?.fields.some(([, type]) => type === 'meta.v1.TypeMeta');
  const everywhere = home === 'meta.v1' && (kind === 'DeleteOptions' || kind === 'WatchEvent');
  if (!isKind && !everywhere) return undefined;
  const versions = everywhere
    ? registered.filter((each) => !/^(meta|apidiscovery|metrics)\./.test(each))
    : [packages[home === 'meta.v1' ? 'core.v1' : home]?.apiVersion ?? ''];
  return versions.map((apiVersion) => ({ ...splitApiVersion(apiVersion), kind }));
}

/** The schemas of one document, gathered as its paths refer to them. */
export class Schemas {
  readonly source: ApiSchema;
  readonly #named = new Map<string, Schema>();

  constructor(source: ApiSchema) {
    this.source = source;
  }

  get all(): Record<string, Schema> {
    return sortedByKey(this.#named);
  }

  /** Of a message such as `meta.v1.Status`. */
  message(id: string): Schema {
    const home = id.slice(0, id.lastIndexOf('.'));
    const kind = id.slice(id.lastIndexOf('.') + 1);
    return this.#refer(`${this.source.table.packages[home]?.openApi}.${kind}`, () => {
      const shape = this.source.struct(id);
      if (unionOf(shape)) return { description: describe(id) };
      const { required, unions } = this.source.table.messages[id] ?? {};
      const properties = sortedByKey(shape.fields.map((field) => [field.name, this.#property(shape, field)]));
      const extensions = {
        [GVK]: kindsOf(this.source, home, kind),
        'x-kubernetes-map-type': shape.atomic ? 'atomic' : undefined,
        'x-kubernetes-unions': unions,
      };
      return {
        description: describe(id),
        type: 'object',
        required,
        properties: shape.fields.length ? properties : undefined,
        ...extensions,
      };
    });
  }

  /** Of a resource's objects, or of its lists. */
  resource(resource: Resource, list = false): Schema {
    const { custom, apiVersion, group, version } = resource;
    const kind = list ? resource.listKind : resource.kind;
    if (!custom) return this.message(this.source.kind(apiVersion, kind)?.id ?? '');
    const selectable = Object.keys(resource.selectableFields ?? {}).map((fieldPath) => ({ fieldPath }));
    return this.#refer(customName(resource, kind), () => ({
      ...(list
        ? listSchema(resource, this.resource(resource), this.message('meta.v1.ListMeta'))
        : publishedSchema(custom.schema, this.message('meta.v1.ObjectMeta'))),
      [GVK]: [{ group, kind, version }],
      [SELECTABLE]: selectable.length ? selectable : undefined,
    }));
  }

  patch(): Schema {
    return this.#refer(`${META}.Patch`, () => ({ description: describe('meta.v1.Patch'), type: 'object' }));
  }

  #refer(name: string, build: () => Schema): Schema {
    if (!this.#named.has(name)) this.#named.set(name, {}).set(name, build());
    return { $ref: `#/components/schemas/${name}` };
  }

  #of(shape: Shape, choices: string[] | undefined): Schema {
    if (shape.type === 'struct') return this.message(shape.id);
    if (shape.type === 'list') return { type: 'array', items: this.#element(shape.items, choices) };
    if (shape.type === 'map') return { type: 'object', additionalProperties: this.#element(shape.values, choices) };
    const { schema, name } = SCALARS[shape.type];
    return name
      ? this.#refer(name, () => ({ description: describe(name.split('.').at(-1) ?? ''), ...schema }))
      : { ...schema, enum: choices };
  }

  #element(shape: Shape, choices: string[] | undefined): Schema {
    const plainStruct = shape.type === 'struct' && !unionOf(shape);
    const zero =
      shape.type === 'struct' || shape.type === 'list' || shape.type === 'map' ? undefined : SCALARS[shape.type].zero;
    const schema = this.#of(shape, choices);
    return plainStruct || zero !== undefined ? annotate(schema, { default: plainStruct ? {} : zero }) : schema;
  }

  #property({ id }: StructShape, { name, shape, facts }: Field): Schema {
    const extra = {
      description: describe(id, name),
      default: facts.default,
      'x-kubernetes-list-map-keys': facts.listKeys,
      'x-kubernetes-list-type': facts.listType,
      'x-kubernetes-map-type': facts.mapType,
      'x-kubernetes-patch-merge-key': facts.patchMergeKey,
      'x-kubernetes-patch-strategy': facts.patchStrategy,
    };
    const schema = this.#of(shape, facts.enum);
    return BARE_REFERENCES.test(`${id} ${name}`) ? schema : annotate(schema, extra);
  }
}
