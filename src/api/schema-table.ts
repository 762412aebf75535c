/** The format of `generated/schema.json`, which `npm run generate` reads out of upstream's kube-apiserver. */
export interface SchemaTable {
  /** By short name, such as `core.v1`. */
  packages: Record<string, PackageRow>;
  /** By id, such as `core.v1.Pod`. */
  messages: Record<string, MessageRow>;
}

export interface PackageRow {
  apiVersion: string;
  /** What its OpenAPI names begin with. */
  openApi: string;
}

export interface MessageRow {
  fields: FieldRow[];
  atomic?: true;
  /** In OpenAPI's order. */
  required?: string[];
  unions?: unknown;
}

/**
 * JSON name (empty when inlined), type, protobuf number (0 for none), flags, and rarer facts.
 * A type is a scalar's name, a message id, `[]type` or `{}type`.
 * The flags are `p` for a pointer, `o` for omitempty and `z` for omitzero.
 */
export type FieldRow = [name: string, type: string, number: number, flags: string, facts?: FieldFacts];

export interface FieldFacts {
  /** The Go field's name, where it is not the JSON name with a capital. */
  goName?: string;
  /** The Go type, where it is a named scalar, list or map. Decoding errors print it. */
  goType?: string;
  listType?: 'atomic' | 'set' | 'map';
  listKeys?: string[];
  mapType?: 'atomic' | 'granular';
  patchStrategy?: string;
  patchMergeKey?: string;
  /** Of the field, or of its items or values. */
  enum?: string[];
  /** The default that OpenAPI declares, which only identifies list items. Real defaults belong to each Resource. */
  default?: unknown;
}
