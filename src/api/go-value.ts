// Upstream's messages print the JSON of its internal Go types, which have no JSON tags and a few differences of layout.

import { type JsonObject, own, setOwn } from '../base/json.ts';
import { FULL_SCHEMA } from './schema.ts';
import { sentEmpty } from './sent-empty.ts';
import type { Field, Shape, StructShape } from './shape.ts';
import { unionOf } from './unions.ts';

/** Fields that the internal type declares elsewhere, each with the field that it follows there. */
const MOVED: Record<string, Record<string, string>> = {
  'core.v1.PodSpec': { setHostnameAsFQDN: 'subdomain', preemptionPolicy: 'priority', overhead: 'runtimeClassName' },
  'core.v1.PodSecurityContext': { fsGroupChangePolicy: 'fsGroup' },
  'core.v1.Volume': { quobyte: 'rbd' },
  'core.v1.PersistentVolumeSource': { quobyte: 'rbd', flexVolume: 'iscsi' },
  'core.v1.PersistentVolumeSpec': { quobyte: 'rbd', flexVolume: 'iscsi' },
  'apiextensions.v1.JSONSchemaProps': { nullable: 'type', additionalProperties: 'properties' },
  'batch.v1.JobSpec': { activeDeadlineSeconds: 'successPolicy' },
};

/** The internal pod spec keeps these in its security context. */
const HOST_FIELDS = ['hostNetwork', 'hostPID', 'hostIPC', 'shareProcessNamespace', 'hostUsers'];

export const ZEROS: Partial<Record<Shape['type'], unknown>> = {
  string: '',
  bool: false,
  int32: 0,
  int64: 0,
  double: 0,
  intOrString: 0,
  quantity: '0',
};

const goName = ({ name, facts }: Field): string => facts.goName ?? `${name.charAt(0).toUpperCase()}${name.slice(1)}`;

function internalOrder({ id, fields }: StructShape): readonly Field[] {
  const moved = MOVED[id];
  if (!moved) return fields;
  const staying = fields.filter(({ name }) => !moved[name]);
  return staying.flatMap((field) => [field, ...fields.filter(({ name }) => moved[name] === field.name)]);
}

function convertStruct(shape: StructShape, value: JsonObject): JsonObject {
  const tagged = shape.id.startsWith('meta.');
  const result: JsonObject = {};
  for (const field of internalOrder(shape)) {
    const member = value[field.name] ?? (tagged ? undefined : sentEmpty(value, field.name));
    if (tagged) {
      if (member !== undefined) result[field.name] = convert(field.shape, member);
    } else if (field.facts.goName === 'ObjectMeta') Object.assign(result, convert(field.shape, member));
    else result[goName(field)] = field.pointer && member == null ? null : convert(field.shape, member);
  }
  return shape.id === 'core.v1.PodSpec' ? moveHostFields(shape, result) : result;
}

function moveHostFields(shape: StructShape, spec: JsonObject): JsonObject {
  const names = shape.fields.filter(({ name }) => HOST_FIELDS.includes(name)).map(goName);
  const host = Object.fromEntries(names.map((name) => [name, spec[name]]));
  const kept = Object.entries(spec).filter(([name]) => !names.includes(name) && name !== 'DeprecatedServiceAccount');
  return { ...Object.fromEntries(kept), SecurityContext: { ...host, ...(spec.SecurityContext as JsonObject) } };
}

function convert(shape: Shape, value: unknown): unknown {
  if (shape.type === 'struct')
    return convertStruct(shape, unionOf(shape)?.toFields(value) ?? ((value ?? {}) as JsonObject));
  if (value == null) return ZEROS[shape.type] ?? null;
  if (shape.type === 'list') return (value as unknown[]).map((item) => convert(shape.items, item));
  if (shape.type !== 'map') return value;
  const sorted: JsonObject = {};
  for (const key of Object.keys(value).sort())
    setOwn(sorted, key, convert(shape.values, own(value as JsonObject, key)));
  return sorted;
}

/**
 * A message such as `core.v1.Toleration`, or a list of them, as `Invalid value:` shows it: every field, under its Go
 * name. The types of `meta.k8s.io` keep their JSON names. An absent value is `null`.
 */
export function goValue(messageId: string, value: unknown, schema = FULL_SCHEMA): unknown {
  if (value == null) return null;
  if (Array.isArray(value)) return value.map((item) => goValue(messageId, item, schema));
  return convert(schema.struct(messageId), value);
}

/** A map as Go marshals it, in the order of its keys. */
export const goMap = (map: Readonly<Record<string, string>> | null | undefined): unknown =>
  convert({ type: 'map', values: { type: 'string' }, atomic: false }, map);
