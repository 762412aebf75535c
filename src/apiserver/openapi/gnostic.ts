// OpenAPI 2 as protobuf, in the messages of the gnostic project, which is how client-go asks for it.

import { mapInSlices } from '../../base/in-slices.ts';
import { type JsonObject, stringify } from '../../base/json.ts';
import { Writer } from '../../codec/protobuf/wire.ts';
import { METHODS } from './model.ts';
import type { Swagger } from './swagger.ts';

/** Writes `value` as field `number`. Everything goes in reverse: see Writer. */
type Encoder = (writer: Writer, number: number, value: never) => void;

const text: Encoder = (writer, number, value: string) => writer.stringField(number, value);
const flag: Encoder = (writer, number, value: boolean) => writer.integerField(number, value ? 1 : 0);

const repeated =
  (item: Encoder): Encoder =>
  (writer, number, values: never[]) => {
    for (const value of values.toReversed()) item(writer, number, value);
  };

/** A message with the value in its one field. */
const inside =
  (field: number, encode: Encoder): Encoder =>
  (writer, number, value) => {
    const mark = writer.length;
    encode(writer, field, value);
    writer.close(number, mark);
  };

/** A map, as repeated messages of a name and a value. */
const named =
  (encode: Encoder): Encoder =>
  (writer, number, map: Record<string, never>) => {
    for (const [name, value] of Object.entries(map).reverse()) {
      const mark = writer.length;
      encode(writer, 2, value);
      writer.stringField(1, name);
      writer.close(number, mark);
    }
  };

/** Any value, as YAML, which JSON is. */
const any = inside(2, (writer, number, value) => writer.stringField(number, stringify(value)));

type Fields = Record<string, [number: number, encode: Encoder]>;

function writeFields(writer: Writer, fields: Fields, object: JsonObject, extensionsField?: number): void {
  const extensions = Object.entries(object).filter(([key, value]) => key.startsWith('x-') && value !== undefined);
  if (extensionsField) named(any)(writer, extensionsField, Object.fromEntries(extensions) as never);
  for (const [key, [number, encode]] of Object.entries(fields).reverse()) {
    if (object[key] !== undefined) encode(writer, number, object[key] as never);
  }
}

const message =
  (fields: Fields, extensionsField?: number): Encoder =>
  (writer, number, object: JsonObject) => {
    const mark = writer.length;
    writeFields(writer, fields, object, extensionsField);
    writer.close(number, mark);
  };

const nestedSchema: Encoder = (...all) => schema(...all);
const schema: Encoder = message(
  {
    $ref: [1, text],
    format: [2, text],
    description: [4, text],
    required: [19, repeated(text)],
    enum: [20, repeated(any)],
    additionalProperties: [
      21,
      (writer, number, value) =>
        (typeof value === 'boolean' ? inside(2, flag) : inside(1, nestedSchema))(writer, number, value),
    ],
    type: [22, inside(1, text)],
    items: [23, inside(1, nestedSchema)],
    properties: [25, inside(1, named(nestedSchema))],
  },
  31,
);

const PARAMETERS: Record<string, Encoder> = {
  body: inside(1, message({ name: [2, text], in: [3, text], required: [4, flag], schema: [5, schema] })),
  query: inside(
    2,
    inside(
      3,
      message({ required: [1, flag], in: [2, text], name: [4, text], type: [6, text], uniqueItems: [20, flag] }),
    ),
  ),
  path: inside(
    2,
    inside(
      4,
      message({ required: [1, flag], in: [2, text], name: [4, text], type: [5, text], uniqueItems: [19, flag] }),
    ),
  ),
};
const parameters = repeated((writer, number, value: { in: string }) => {
  const mark = writer.length;
  PARAMETERS[value.in]?.(writer, 1, value as never);
  writer.close(number, mark);
});

const response = inside(1, message({ description: [1, text], schema: [2, inside(1, schema)] }));
const operation = message(
  {
    tags: [1, repeated(text)],
    operationId: [5, text],
    produces: [6, repeated(text)],
    consumes: [7, repeated(text)],
    parameters: [8, parameters],
    responses: [9, inside(1, named(response))],
    schemes: [10, repeated(text)],
  },
  13,
);
const pathItem = message({
  ...Object.fromEntries(METHODS.map((method, index): [string, Fields[string]] => [method, [index + 2, operation]])),
  parameters: [9, parameters],
});

const HEAD: Fields = {
  swagger: [1, text],
  info: [2, message({ title: [1, text], version: [2, text] })],
};

/** As `inside(field, named(encode))`, for a map of any size. */
async function writeMap(writer: Writer, number: number, field: number, encode: Encoder, map: object): Promise<void> {
  const mark = writer.length;
  const member = named(encode);
  await mapInSlices(Object.entries(map).reverse(), ([name, value]) =>
    member(writer, field, { [name]: value } as never),
  );
  writer.close(number, mark);
}

export async function encodeSwagger(swagger: Swagger): Promise<Buffer> {
  const writer = new Writer();
  await writeMap(writer, 9, 1, schema, swagger.definitions);
  await writeMap(writer, 8, 2, pathItem, swagger.paths);
  writeFields(writer, HEAD, swagger);
  return writer.written;
}
