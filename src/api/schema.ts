import { own } from '../base/json.ts';
import { lazy } from '../base/lazy.ts';
import generated from './generated/schema.json' with { type: 'json' };
import { quote } from './go-format.ts';
import { METRICS_SCHEMA } from './metrics.ts';
import type { FieldFacts, FieldRow, MessageRow, SchemaTable } from './schema-table.ts';
import type { Field, ScalarShape, Shape, StructShape } from './shape.ts';

export const schemaTable = generated as unknown as SchemaTable;
Object.assign(schemaTable.packages, METRICS_SCHEMA.packages);
Object.assign(schemaTable.messages, METRICS_SCHEMA.messages);

const structs = new Map<string, StructShape>();

/** The shape of a message of the table, such as `core.v1.PodSpec`. */
export function structShape(id: string): StructShape {
  let shape = structs.get(id);
  if (!shape) {
    const row = schemaTable.messages[id];
    if (!row) throw new Error(`the schema has no message ${id}`);
    shape = newStruct(id, row, row.atomic === true);
    structs.set(id, shape);
  }
  return shape;
}

const packagesByApiVersion = lazy(
  () => new Map(Object.entries(schemaTable.packages).map(([name, { apiVersion }]) => [apiVersion, name])),
);

/** The shape of a built-in kind. Status, the options and other kinds of `meta.k8s.io` belong to every group. */
export function kindShape(apiVersion: string, kind: string): StructShape | undefined {
  const home = packagesByApiVersion().get(apiVersion);
  const id = home && [`${home}.${kind}`, `meta.v1.${kind}`].find((each) => own(schemaTable.messages, each));
  return id ? structShape(id) : undefined;
}

/** How upstream words a kind that it does not know. */
export const notRegistered = (kind: string, apiVersion: string, scheme = 'pkg/api/legacyscheme/scheme.go:30'): string =>
  `no kind ${quote(kind)} is registered for version ${quote(apiVersion)} in scheme "${scheme}"`;

// Fields are resolved on first use, which keeps start-up short and lets messages refer to themselves.
function newStruct(id: string, row: MessageRow, atomic: boolean): StructShape {
  const declared = lazy(() => row.fields.map(newField));
  const fields = lazy(() => declared().flatMap((field) => (field.name ? field : (field.shape as StructShape).fields)));
  const byName = lazy(() => new Map(fields().map((field) => [field.name, field])));
  return {
    type: 'struct',
    id,
    atomic,
    get declared() {
      return declared();
    },
    get fields() {
      return fields();
    },
    get byName() {
      return byName();
    },
  };
}

function newField([name, type, number, flags, facts = {}]: FieldRow): Field {
  const pointer = flags.includes('p');
  const omitEmpty = flags.includes('o');
  const omitZero = flags.includes('z');
  return { name, shape: shapeOf(type, facts), number, pointer, omitEmpty, omitZero, facts };
}

function shapeOf(type: string, facts: FieldFacts): Shape {
  if (type.startsWith('[]')) {
    // A list that declares no type follows its strategic merge tags.
    const merged = facts.patchStrategy?.includes('merge');
    const listType = facts.listType ?? (merged ? (facts.patchMergeKey ? 'map' : 'set') : 'atomic');
    const keys = listType === 'map' ? (facts.listKeys ?? [facts.patchMergeKey ?? '']) : [];
    return { type: 'list', items: shapeOf(type.slice(2), {}), listType, keys };
  }
  if (type.startsWith('{}'))
    return { type: 'map', values: shapeOf(type.slice(2), {}), atomic: facts.mapType === 'atomic' };
  const row = schemaTable.messages[type];
  if (!row) return { type } as ScalarShape;
  return facts.mapType ? newStruct(type, row, facts.mapType === 'atomic') : structShape(type);
}
