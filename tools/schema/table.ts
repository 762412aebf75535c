import type { DescriptorProto } from '@bufbuild/protobuf/wkt';
import type { FieldFacts, FieldRow, MessageRow, SchemaTable } from '../../src/api/schema-table.ts';
import type { GoField } from './go-types.ts';
import type { OpenApiSchema } from './openapi.ts';

const API_PACKAGE =
  /^k8s\.io\/(?:api|(?:apimachinery|apiextensions-apiserver|kube-aggregator)\/pkg\/apis)\/(\w+)\/(v\d\w*)\.([A-Z]\w*)$/;

const GROUPS: Record<string, string> = {
  core: '',
  apps: 'apps',
  autoscaling: 'autoscaling',
  batch: 'batch',
  extensions: 'extensions',
  policy: 'policy',
  apiserverinternal: 'internal.apiserver.k8s.io',
  flowcontrol: 'flowcontrol.apiserver.k8s.io',
  rbac: 'rbac.authorization.k8s.io',
};

/** Go types with a JSON form of their own, and the scalar that stands for each. */
const SCALARS: Record<string, string> = {
  'meta.v1.Time': 'time',
  'meta.v1.MicroTime': 'microTime',
  'meta.v1.Duration': 'duration',
  'meta.v1.FieldsV1': 'fieldsV1',
  'apiextensions.v1.JSON': 'json',
  'apiextensions.v1beta1.JSON': 'json',
  'k8s.io/apimachinery/pkg/api/resource.Quantity': 'quantity',
  'k8s.io/apimachinery/pkg/util/intstr.IntOrString': 'intOrString',
  'k8s.io/apimachinery/pkg/runtime.RawExtension': 'raw',
  '[]uint8': 'bytes',
  float64: 'double',
  interface: 'json',
};

const idOf = (goName: string): string => API_PACKAGE.exec(goName)?.slice(1).join('.') ?? goName;
const tagOf = (field: GoField, key: string): string | undefined =>
  new RegExp(`\\b${key}:"([^"]*)"`).exec(field.tag)?.[1];
const openApiName = (goName: string): string => goName.replace('k8s.io', 'io.k8s').replaceAll('/', '.');

function typeOf(goType: string): string {
  const scalar = SCALARS[idOf(goType)];
  if (scalar) return scalar;
  if (goType.startsWith('*')) return typeOf(goType.slice(1));
  if (goType.startsWith('[]')) return `[]${typeOf(goType.slice(2))}`;
  if (goType.startsWith('map:')) return `{}${typeOf(goType.slice(4))}`;
  return idOf(goType);
}

/** Struct tags are sometimes wrong, so the descriptor decides. */
function numberOf(field: GoField, jsonName: string, descriptor: DescriptorProto | undefined): number {
  const tagged = /name=(\w+)/.exec(tagOf(field, 'protobuf') ?? '')?.[1];
  for (const name of [tagged, field.name, jsonName]) {
    const found = descriptor?.field.find((each) => each.name.toLowerCase() === name?.toLowerCase());
    if (found) return found.number;
  }
  const number = Number(tagOf(field, 'protobuf')?.split(',')[1]);
  return descriptor?.field.some((each) => each.number === number) ? number : 0;
}

function factsOf(field: GoField, name: string, schema: OpenApiSchema = {}): FieldFacts {
  const named = field.printed.includes('.') && !/^(\*|\[\]|map:)*k8s\.io/.test(field.type);
  const namedCollection = /^(\[\]|map:)/.test(field.type) && !field.printed.startsWith('[]');
  return {
    goName: field.name === name.replace(/^./, (first) => first.toUpperCase()) ? undefined : field.name,
    goType: named || (namedCollection && field.printed.includes('.')) ? field.printed.replace('*', '') : undefined,
    listType: schema['x-kubernetes-list-type'],
    listKeys: schema['x-kubernetes-list-map-keys'],
    mapType: schema['x-kubernetes-map-type'],
    patchStrategy: tagOf(field, 'patchStrategy'),
    patchMergeKey: tagOf(field, 'patchMergeKey'),
    enum: schema.enum ?? schema.items?.enum ?? schema.additionalProperties?.enum,
    default: schema.default,
  };
}

function rowOf(field: GoField, descriptor: DescriptorProto | undefined, schema: OpenApiSchema | undefined): FieldRow {
  const [name = '', ...options] = tagOf(field, 'json')?.split(',') ?? [field.name];
  const flags = [
    field.type.startsWith('*') && 'p',
    options.includes('omitempty') && 'o',
    options.includes('omitzero') && 'z',
  ];
  const row: FieldRow = [name, typeOf(field.type), numberOf(field, name, descriptor), flags.filter(Boolean).join('')];
  const facts = factsOf(field, name, schema?.properties?.[name]);
  if (Object.values(facts).some((fact) => fact !== undefined)) row.push(facts);
  return row;
}

/** Joins the three sources of facts into one table of the messages that a kind can reach. */
export function buildTable(
  structs: Map<string, GoField[]>,
  descriptors: Map<string, DescriptorProto>,
  schemas: Map<string, OpenApiSchema>,
): SchemaTable {
  const goNames = new Map(
    [...structs.keys()].filter((name) => API_PACKAGE.test(name)).map((name) => [idOf(name), name]),
  );
  const rows = new Map<string, MessageRow>();
  const packages: SchemaTable['packages'] = {};

  // An inlined struct has no schema of its own, so its facts come from the first that embeds it.
  const add = (id: string, embedder?: OpenApiSchema): void => {
    const goName = goNames.get(id);
    if (!goName || (rows.has(id) && !embedder)) return;
    const own = schemas.get(openApiName(goName));
    const goFields = (structs.get(goName) ?? []).filter((field) => tagOf(field, 'json') !== '-');
    const fields = goFields.map((field) => rowOf(field, descriptors.get(goName), own ?? embedder));
    const atomic = own?.['x-kubernetes-map-type'] === 'atomic' || undefined;
    rows.set(id, { fields, atomic, required: own?.required, unions: own?.['x-kubernetes-unions'] });

    const [, folder = '', version = ''] = API_PACKAGE.exec(goName) ?? [];
    const group = GROUPS[folder] ?? `${folder}.k8s.io`;
    const openApi = openApiName(goName).replace(/\.\w+$/, '');
    packages[`${folder}.${version}`] = { apiVersion: group ? `${group}/${version}` : version, openApi };
    for (const [name, type] of fields) add(type.replace(/^(\[\]|\{\})+/, ''), name ? undefined : (own ?? embedder));
  };
  for (const [id, goName] of goNames) {
    if (id === 'meta.v1.WatchEvent' || structs.get(goName)?.some((field) => field.name === 'TypeMeta')) add(id);
  }
  const sorted = <T>(entries: [string, T][]) => Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
  return { packages: sorted(Object.entries(packages)), messages: sorted([...rows]) };
}
