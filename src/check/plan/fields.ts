// The fields of a custom resource's spec, and the specs that differ from it in one of them.
import { fieldPath } from '../../base/field-diff.ts';
import { isObject, type JsonObject, own } from '../../base/json.ts';
import { candidates, minimal, type Schema } from './values.ts';

/** Below the last level that the step itself has. */
const MAX_ABSENT_DEPTH = 3;
/** These tell an operator to do nothing, so an object that is made with one cannot look like one that is edited to have it. */
const PAUSES = /pause|suspend|hibernat|dryrun|unmanaged|managementstate|(disable|skip)reconcil/i;

export interface Field {
  /** Such as `spec.ports[0].name`. */
  path: string;
  /** Undefined if the step does not set it. */
  value: unknown;
  isRequired: boolean;
  /** How far it is from what the step has: plans for the nearest come first. */
  distance: number;
  candidates(): unknown[];
  /** The step's object with this field set to `value`, or without it. */
  with(value: unknown): JsonObject;
}

/** For what a schema leaves open, the step's own value says what it is. */
function schemaOf(schema: Schema | undefined, value: unknown): Schema {
  if (schema?.type && (schema.type !== 'object' || schema.properties || schema.additionalProperties)) return schema;
  if (schema?.['x-kubernetes-int-or-string']) return schema;
  if (Array.isArray(value)) return { type: 'array', items: schemaOf(undefined, value[0]) };
  if (isObject(value))
    return { type: 'object', properties: Object.fromEntries(Object.keys(value).map((key) => [key, {}])) };
  return value === undefined ? (schema ?? {}) : { type: typeof value === 'number' ? 'integer' : typeof value };
}

function replaced(holder: JsonObject, name: string, value: unknown): JsonObject {
  const { [name]: _, ...rest } = holder;
  return value === undefined ? rest : { ...holder, [name]: value };
}

type Place = Pick<Field, 'path' | 'value' | 'isRequired' | 'distance' | 'with'> & { name: string; absentDepth: number };

function* fieldsAt(given: Schema | undefined, place: Place): Generator<Field> {
  const { path, value, name, distance, absentDepth } = place;
  const schema = schemaOf(given, value);
  if (
    PAUSES.test(name) ||
    absentDepth > MAX_ABSENT_DEPTH ||
    (value === undefined && !given?.type && !given?.['x-kubernetes-int-or-string'])
  )
    return;
  const isStruct = schema.type === 'object' && !!schema.properties;
  if (path !== 'spec' && (!isStruct || (value !== undefined && !place.isRequired)))
    yield { ...place, candidates: () => (isStruct ? [] : candidates(schema, name, value)) };
  if (Array.isArray(value) && value.length > 0) {
    const [first, ...rest] = value;
    const inList = (item: unknown): JsonObject => place.with(item === undefined ? rest : [item, ...rest]);
    const item = { ...place, path: `${path}[0]`, value: first, isRequired: rest.length === 0, with: inList };
    yield* fieldsAt(isObject(schema.items) ? schema.items : undefined, item);
  }
  if (schema.type !== 'object') return;
  const holder = isObject(value) ? value : undefined;
  const entries = isObject(schema.additionalProperties) ? schema.additionalProperties : undefined;
  for (const field of isStruct ? Object.keys(schema.properties ?? {}) : Object.keys(holder ?? {}).slice(0, 2)) {
    const inner = own(holder, field) ?? undefined;
    yield* fieldsAt(own(schema.properties, field) ?? entries, {
      name: field,
      path: fieldPath(path, field),
      value: inner,
      isRequired: !!holder && !!schema.required?.includes(field),
      distance: distance + (inner === undefined ? 1 : 0.1),
      absentDepth: inner === undefined ? absentDepth + 1 : 0,
      with: (next) =>
        place.with(!holder && next === undefined ? undefined : replaced(holder ?? minimal(schema, 0), field, next)),
    });
  }
}

export function fieldsOf(object: JsonObject, schema: Schema | undefined): Field[] {
  const root = { name: 'spec', path: 'spec', value: object.spec, isRequired: true, distance: 0, absentDepth: 0 };
  return [...fieldsAt(schema?.properties?.spec, { ...root, with: (spec) => replaced(object, 'spec', spec) })];
}
