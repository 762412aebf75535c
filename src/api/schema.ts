import { own } from '../base/json.ts';
import { lazy } from '../base/lazy.ts';
import { GATED_FIELDS } from './gated-fields.ts';
import generated from './generated/schema.json' with { type: 'json' };
import { quote } from './go-format.ts';
import { METRICS_SCHEMA } from './metrics.ts';
import type { FieldFacts, FieldRow, MessageRow, SchemaTable } from './schema-table.ts';
import type { Field, ScalarShape, Shape, StructShape } from './shape.ts';

/** The shapes of a table's messages, each made on first use. */
export class ApiSchema {
  readonly table: SchemaTable;
  /** The versions that upstream's executable has types for, whether or not it can serve them. */
  readonly registered: readonly string[];
  readonly #structs = new Map<string, StructShape>();
  readonly #packages: Map<string, string>;

  constructor(table: SchemaTable, schemeChanges: Readonly<Record<string, boolean>> = {}) {
    this.table = table;
    const versions = [
      ...Object.values(table.packages).map(({ apiVersion }) => apiVersion),
      ...Object.keys(schemeChanges),
    ];
    this.registered = versions.filter((each) => schemeChanges[each] !== false);
    this.#packages = new Map(Object.entries(table.packages).map(([name, { apiVersion }]) => [apiVersion, name]));
  }

  /** Of a message such as `core.v1.PodSpec`. */
  struct(id: string): StructShape {
    let shape = this.#structs.get(id);
    if (!shape) {
      const row = this.table.messages[id];
      if (!row) throw new Error(`the schema has no message ${id}`);
      shape = this.#newStruct(id, row, row.atomic === true);
      this.#structs.set(id, shape);
    }
    return shape;
  }

  /** Of a built-in kind. Status, the options and other kinds of `meta.k8s.io` belong to every group. */
  kind(apiVersion: string, kind: string): StructShape | undefined {
    const home = this.#packages.get(apiVersion);
    const id = home && [`${home}.${kind}`, `meta.v1.${kind}`].find((each) => own(this.table.messages, each));
    return id ? this.struct(id) : undefined;
  }

  // Fields are resolved on first use, which keeps start-up short and lets messages refer to themselves.
  #newStruct(id: string, row: MessageRow, atomic: boolean): StructShape {
    const declared = lazy(() => row.fields.map((field) => this.#newField(id, field)));
    const fields = lazy(() =>
      declared().flatMap((field) => (field.name ? field : (field.shape as StructShape).fields)),
    );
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

  #newField(messageId: string, [name, type, number, flags, facts = {}]: FieldRow): Field {
    return {
      name,
      shape: this.#shapeOf(type, facts),
      number,
      pointer: flags.includes('p'),
      omitEmpty: flags.includes('o'),
      omitZero: flags.includes('z'),
      facts,
      gate: GATED_FIELDS[messageId]?.[name],
    };
  }

  #shapeOf(type: string, facts: FieldFacts): Shape {
    if (type.startsWith('[]')) {
      // A list that declares no type follows its strategic merge tags.
      const merged = facts.patchStrategy?.includes('merge');
      const listType = facts.listType ?? (merged ? (facts.patchMergeKey ? 'map' : 'set') : 'atomic');
      const keys = listType === 'map' ? (facts.listKeys ?? [facts.patchMergeKey ?? '']) : [];
      return { type: 'list', items: this.#shapeOf(type.slice(2), {}), listType, keys };
    }
    if (type.startsWith('{}'))
      return { type: 'map', values: this.#shapeOf(type.slice(2), {}), atomic: facts.mapType === 'atomic' };
    const row = this.table.messages[type];
    if (!row) return { type } as ScalarShape;
    return facts.mapType ? this.#newStruct(type, row, facts.mapType === 'atomic') : this.struct(type);
  }
}

const { packages, messages } = generated as unknown as SchemaTable;

/**
 * Every kind and field that any release has. It is for work whose result no release changes: types such as those of
 * `meta.k8s.io`, encoding or comparing what is already normalized, the wording of messages, and dumps of any cluster.
 * What a cluster accepts, stores and publishes goes by the schema of its Release.
 */
export const FULL_SCHEMA = new ApiSchema({
  packages: { ...packages, ...METRICS_SCHEMA.packages },
  messages: { ...messages, ...METRICS_SCHEMA.messages },
});

/** Of `FULL_SCHEMA`, and only for the work that it is for. */
export const structShape = (id: string): StructShape => FULL_SCHEMA.struct(id);

/** Of `FULL_SCHEMA`, and only for the work that it is for. */
export const kindShape = (apiVersion: string, kind: string): StructShape | undefined =>
  FULL_SCHEMA.kind(apiVersion, kind);

/** How upstream words a kind that it does not know. */
export const notRegistered = (kind: string, apiVersion: string, scheme = 'pkg/api/legacyscheme/scheme.go:30'): string =>
  `no kind ${quote(kind)} is registered for version ${quote(apiVersion)} in scheme "${scheme}"`;
