import type { FieldFacts } from './schema-table.ts';

/** The structure of a value, for everything that walks objects: codecs, patches, apply and OpenAPI. */
export type Shape = ScalarShape | StructShape | ListShape | MapShape;

export interface ScalarShape {
  /** `raw`, `json` and `fieldsV1` hold any JSON. */
  type:
    | 'string'
    | 'bool'
    | 'int32'
    | 'int64'
    | 'double'
    | 'bytes'
    | 'time'
    | 'microTime'
    | 'duration'
    | 'quantity'
    | 'intOrString'
    | 'raw'
    | 'json'
    | 'fieldsV1';
}

export interface StructShape {
  type: 'struct';
  /** Such as `core.v1.Pod`. */
  id: string;
  /** As JSON has them, in order, with inlined structs flattened. */
  readonly fields: readonly Field[];
  readonly byName: ReadonlyMap<string, Field>;
  /** As protobuf has them: an inlined struct is one field with an empty name. */
  readonly declared: readonly Field[];
  /** Apply replaces it whole. */
  atomic: boolean;
  /** The shape of keys that are not among the fields, where a custom resource keeps such keys. */
  additional?: Shape;
  /** Part of a custom resource: it has no Go type, so values are kept as they were sent, and there is no protobuf. */
  unstructured?: true;
}

export interface ListShape {
  type: 'list';
  items: Shape;
  /** How apply merges it. */
  listType: 'atomic' | 'set' | 'map';
  /** The fields that identify an item of a `map` list. */
  keys: readonly string[];
}

export interface MapShape {
  type: 'map';
  values: Shape;
  /** Apply replaces it whole. */
  atomic: boolean;
}

export interface Field {
  name: string;
  shape: Shape;
  /** In protobuf; 0 if it has none. */
  number: number;
  /** Absent and zero are different values. */
  pointer: boolean;
  omitEmpty: boolean;
  omitZero: boolean;
  facts: FieldFacts;
  /** The feature gate without which it is dropped. */
  gate?: string;
}
