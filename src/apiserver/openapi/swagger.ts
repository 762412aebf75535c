// OpenAPI 2, which says the same as the version 3 documents in an older shape.

import { mapInSlices } from '../../base/in-slices.ts';
import type { JsonObject } from '../../base/json.ts';
import { loosened } from './custom-schemas.ts';
import { type Document, METHODS, type Operation, type Parameter, type PathItem, type Schema } from './model.ts';
import { sortedByKey } from './schemas.ts';

const mapValues = <T, U>(record: Record<string, T>, convert: (value: T) => U): Record<string, U> =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, convert(value)]));

/** It has no defaults and no unions, and its references may have siblings. */
function schemaV2(original: Schema): Schema {
  const { default: _, allOf, oneOf, ...schema } = loosened(original);
  const { properties, items, additionalProperties } = schema;
  return {
    ...schema,
    $ref: (schema.$ref ?? allOf?.[0]?.$ref)?.replace('#/components/schemas/', '#/definitions/'),
    type: schema.type ?? (oneOf?.every(({ type }) => type) ? 'string' : undefined),
    properties: properties && mapValues(properties, schemaV2),
    items: items && schemaV2(items),
    additionalProperties:
      typeof additionalProperties === 'object' ? schemaV2(additionalProperties) : additionalProperties,
  };
}

const parameterV2 = ({ schema, ...parameter }: Parameter): object => ({ ...schema, ...parameter });

function operationV2({ requestBody, parameters = [], responses, ...operation }: Operation): object {
  const schemaOf = (content: Record<string, { schema: Schema }> = {}): Schema | undefined =>
    Object.values(content).map(({ schema }) => schemaV2(schema))[0];
  const body = requestBody
    ? [{ name: 'body', in: 'body', required: requestBody.required, schema: schemaOf(requestBody.content) }]
    : [];
  const all = [...body, ...parameters.map(parameterV2)];
  return {
    consumes: requestBody ? Object.keys(requestBody.content) : ['*/*'],
    produces: Object.keys(responses[200]?.content ?? {}),
    schemes: ['https'],
    ...operation,
    parameters: all.length ? all : undefined,
    responses: mapValues(responses, ({ description, content }) => ({ description, schema: schemaOf(content) })),
  };
}

function pathV2(item: PathItem): object {
  const operations = METHODS.map((method) => [method, item[method] && operationV2(item[method])]);
  return { ...Object.fromEntries(operations), parameters: item.parameters?.map(parameterV2) };
}

export interface Swagger extends JsonObject {
  paths: Record<string, object>;
  definitions: Record<string, Schema>;
}

/** The members of all the records, by name. Documents repeat the schemas that they share. */
async function merged<T, U>(records: Record<string, T>[], convert: (member: T) => U): Promise<Record<string, U>> {
  const members = new Map<string, T>();
  await mapInSlices(records, (record) => {
    for (const [name, member] of Object.entries(record)) members.set(name, member);
  });
  return sortedByKey(await mapInSlices([...members], ([name, member]): [string, U] => [name, convert(member)]));
}

export async function toSwagger(documents: readonly Document[]): Promise<Swagger> {
  const [first] = documents;
  return {
    swagger: '2.0',
    info: first?.info,
    paths: await merged(
      documents.map(({ paths }) => paths),
      pathV2,
    ),
    definitions: await merged(
      documents.map(({ components }) => components.schemas),
      schemaV2,
    ),
    securityDefinitions: first?.components.securitySchemes,
    security: [{ BearerToken: [] }],
  };
}
