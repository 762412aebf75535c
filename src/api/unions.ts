import { isObject, type JsonObject } from '../base/json.ts';
import type { StructShape } from './shape.ts';

/** A Go struct that JSON shows as whichever one of its fields is set. */
interface Union {
  toFields(value: unknown): JsonObject;
  fromFields(fields: JsonObject): unknown;
}

const schemaOrList = (list: string): Union => ({
  toFields: (value) => (Array.isArray(value) ? { [list]: value } : { Schema: isObject(value) ? value : undefined }),
  fromFields: (fields) => fields[list] ?? fields.Schema ?? null,
});

const UNIONS: Record<string, Union> = {
  JSONSchemaPropsOrArray: schemaOrList('JSONSchemas'),
  JSONSchemaPropsOrStringArray: schemaOrList('Property'),
  JSONSchemaPropsOrBool: {
    toFields: (value) => (isObject(value) ? { Allows: true, Schema: value } : { Allows: value }),
    fromFields: (fields) => fields.Schema ?? fields.Allows ?? false,
  },
};

const BY_ID = new Map(
  Object.entries(UNIONS).flatMap(([name, union]) =>
    ['v1', 'v1beta1'].map((version) => [`apiextensions.${version}.${name}`, union]),
  ),
);

export const unionOf = (shape: StructShape): Union | undefined => BY_ID.get(shape.id);
