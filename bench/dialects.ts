// The three ways in which the workload is spoken: built-in kinds in JSON, the same in protobuf, and custom resources.
import { setTimeout as sleep } from 'node:timers/promises';
import { kindShape } from '../src/api/schema.ts';
import type { StructShape } from '../src/api/shape.ts';
import { normalize } from '../src/codec/normalize.ts';
import { decodeMessage, unwrapMessage } from '../src/codec/protobuf/decode.ts';
import { encodeMessage, wrapMessage } from '../src/codec/protobuf/encode.ts';
import type { Connection } from '../tools/upstream/connection.ts';

export interface Sample {
  apiVersion: string;
  kind: string;
}

export interface Dialect {
  mediaType: string;
  /** The group and version in which an object like this is to be sent. */
  define(api: Connection, sample: Sample): Promise<string>;
  encode(object: Sample): string | Buffer;
  decode(body: Buffer): unknown;
  /** For one watch: how many events end in each of its chunks. */
  counter(): (chunk: Buffer) => number;
}

const json: Dialect = {
  mediaType: 'application/json',
  define: async (_, { apiVersion }) => apiVersion,
  encode: (object) => JSON.stringify(object),
  decode: (body) => JSON.parse(body.toString()),
  counter: () => (chunk) => {
    let events = 0;
    for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) events++;
    return events;
  },
};

const shapeOf = ({ apiVersion, kind }: Sample): StructShape => kindShape(apiVersion, kind) as StructShape;

const protobuf: Dialect = {
  ...json,
  mediaType: 'application/vnd.kubernetes.protobuf',
  encode: (object) =>
    wrapMessage(object.apiVersion, object.kind, encodeMessage(shapeOf(object), normalize(shapeOf(object), object))),
  decode(body) {
    const { bare, ...type } = unwrapMessage(body);
    return { ...decodeMessage(shapeOf(type), bare), ...type };
  },
  counter() {
    let rest = Buffer.alloc(0);
    return (chunk) => {
      let events = 0;
      for (rest = Buffer.concat([rest, chunk]); rest.length >= 4 && rest.length >= 4 + rest.readUInt32BE(); events++)
        rest = rest.subarray(4 + rest.readUInt32BE());
      return events;
    };
  },
};

function schemaOf(value: unknown): object {
  if (typeof value !== 'object' || !value) return { type: typeof value === 'number' ? 'integer' : typeof value };
  if (!Array.isArray(value)) {
    const fields = Object.entries(value).filter(([, each]) => each !== undefined);
    return { type: 'object', properties: Object.fromEntries(fields.map(([name, each]) => [name, schemaOf(each)])) };
  }
  const items = schemaOf(typeof value[0] === 'object' ? Object.assign({}, ...value) : value[0]);
  const keyed = {
    items: { ...items, required: ['name'] },
    'x-kubernetes-list-type': 'map',
    'x-kubernetes-list-map-keys': ['name'],
  };
  return { type: 'array', items, ...(value[0].name && keyed) };
}

export function definitionOf(sample: Sample, group = 'bench.example.com'): object {
  const { kind } = sample;
  const plural = `${sample.kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: schemaOf({ ...sample, metadata: {} }) };
  return {
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  };
}

const custom: Dialect = {
  ...json,
  async define(api, sample) {
    const { status, body } = await api.send(
      'POST',
      '/apis/apiextensions.k8s.io/v1/customresourcedefinitions',
      definitionOf(sample),
    );
    if (status !== 201) throw new Error(`a CRD was refused: ${body}`);
    // For five seconds upstream holds up creates of a new kind.
    await sleep(sample.kind === 'Lease' ? 6000 : 0);
    return 'bench.example.com/v1';
  },
};

export const DIALECTS = { JSON: json, protobuf, 'custom resources': custom };
