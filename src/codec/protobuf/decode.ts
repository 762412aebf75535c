import type { Field, ScalarShape, Shape, StructShape } from '../../api/shape.ts';
import { formatDuration } from '../../api/time.ts';
import { unionOf } from '../../api/unions.ts';
import { type JsonObject, setOwn } from '../../base/json.ts';
import { perObject } from '../../base/lazy.ts';
import { DecodeError, MAX_DEPTH } from '../decode-error.ts';
import { parseJson } from '../json.ts';
import { formatInstant } from '../times.ts';
import { isWrappedList, MAGIC } from './layout.ts';
import { DELIMITED, FIXED64, Reader, VARINT } from './wire.ts';

type ScalarDecoder = (reader: Reader, end: number) => unknown;

const inner = (reader: Reader, end: number): ReturnType<Reader['fields']> => reader.fields(reader.limit(end));
const int32 = (value: unknown): number =>
  typeof value === 'bigint' ? Number(BigInt.asIntN(32, value)) : Number(value ?? 0) | 0;

function time(reader: Reader, end: number, micro: boolean): string | null {
  const fields = inner(reader, end);
  const micros = Math.min(999_999, Math.max(0, Math.floor(int32(fields[2]) / 1000)));
  return fields.length ? formatInstant(Number(fields[1] ?? 0), micro ? micros : undefined) : null;
}

function embeddedJson(reader: Reader, end: number): unknown {
  const text = inner(reader, end)[1]?.toString();
  return text ? parseJson(text).value : null;
}

const SCALARS: Record<ScalarShape['type'], ScalarDecoder> = {
  string: (reader, end) => reader.text(end),
  bool: (reader, end) => reader.varint(end) !== 0,
  int32: (reader, end) => int32(reader.varint(end)),
  int64: (reader, end) => reader.varint(end),
  double: (reader, end) => reader.buffer.readDoubleLE(reader.advance(8, end)),
  bytes: (reader, end) => reader.text(end, 'base64'),
  time: (reader, end) => time(reader, end, false),
  microTime: (reader, end) => time(reader, end, true),
  duration: (reader, end) => formatDuration(Number(inner(reader, end)[1] ?? 0) / 1e6),
  quantity: (reader, end) => inner(reader, end)[1]?.toString(),
  intOrString(reader, end) {
    const [, type, integer, text = ''] = inner(reader, end);
    return type === 1 ? text.toString() : int32(integer);
  },
  raw: embeddedJson,
  json: embeddedJson,
  fieldsV1: embeddedJson,
};

const wireTypeOf = ({ type }: Shape): number =>
  type === 'bool' || type === 'int32' || type === 'int64' ? VARINT : type === 'double' ? FIXED64 : DELIMITED;

const byNumber = perObject(
  (shape: StructShape) => new Map(shape.declared.filter((field) => field.number).map((field) => [field.number, field])),
);

/** Reads one occurrence of a field. `sofar` is what earlier occurrences made, which lists, maps and structs add to. */
function readValue(reader: Reader, end: number, depth: number, shape: Shape, sofar: unknown, field?: Field): unknown {
  if (shape.type === 'struct') {
    const union = unionOf(shape);
    const object = readStruct(reader, reader.limit(end), depth + 1, shape, union ? {} : ((sofar ?? {}) as JsonObject));
    return union ? union.fromFields(object) : object;
  }
  if (shape.type === 'list') {
    const items = (sofar ?? []) as unknown[];
    if (isWrappedList(shape, field)) {
      for (const stop = reader.limit(end); reader.at < stop; items.push(reader.text(stop))) reader.varint(stop);
    } else {
      items.push(readValue(reader, end, depth + 1, shape.items, undefined));
    }
    return items;
  }
  if (shape.type !== 'map') return SCALARS[shape.type](reader, end);
  const map = (sofar ?? {}) as JsonObject;
  let [key, value]: [string, unknown] = ['', null];
  for (const stop = reader.limit(end); reader.at < stop; ) {
    const tag = Number(reader.varint(stop));
    if (tag >>> 3 === 1) key = reader.text(stop);
    else if (tag >>> 3 === 2) value = readValue(reader, stop, depth + 1, shape.values, undefined);
    else reader.skip(tag & 7, stop);
  }
  setOwn(map, key, value ?? null);
  return map;
}

function readStruct(reader: Reader, end: number, depth: number, shape: StructShape, object: JsonObject): JsonObject {
  if (depth > MAX_DEPTH) throw new DecodeError('proto: exceeded max depth');
  const fields = byNumber(shape);
  while (reader.at < end) {
    const tag = Number(reader.varint(end));
    const [field, wireType] = [fields.get(tag >>> 3), tag & 7];
    if (tag < 8) throw new DecodeError(`proto: ${shape.id.split('.').at(-1)}: illegal tag 0 (wire type ${tag})`);
    if (!field) {
      reader.skip(wireType, end);
      continue;
    }
    const { name, shape: type } = field;
    const expected = wireTypeOf(type.type === 'list' ? type.items : type);
    const packed = type.type === 'list' && expected !== DELIMITED && wireType === DELIMITED;
    if (packed) {
      for (const stop = reader.limit(end); reader.at < stop; )
        object[name] = readValue(reader, stop, depth, type, object[name], field);
    } else if (wireType !== expected) {
      const goName = field.facts.goName ?? name.replace(/^./, (first) => first.toUpperCase());
      throw new DecodeError(`proto: wrong wireType = ${wireType} for field ${goName}`);
    } else if (name) {
      object[name] = readValue(reader, end, depth, type, object[name], field);
    } else {
      readValue(reader, end, depth, type, object);
    }
  }
  return object;
}

/** A bare message as JSON, which still has its zero values: `normalize` it. */
export function decodeMessage(shape: StructShape, bare: Buffer): JsonObject {
  return readStruct(new Reader(bare), bare.length, 0, shape, {});
}

/** Takes a body out of its envelope. */
export function unwrapMessage(body: Buffer): { apiVersion: string; kind: string; bare: Buffer } {
  if (!body.length) throw new DecodeError('empty data');
  if (!body.subarray(0, MAGIC.length).equals(MAGIC)) {
    throw new DecodeError('provided data does not appear to be a protobuf message, expected prefix [107 56 115 0]');
  }
  if (body.length === MAGIC.length) throw new DecodeError('empty body');
  const fieldsOf = (message: unknown): unknown[] =>
    Buffer.isBuffer(message) ? new Reader(message).fields(message.length) : [];
  const [, type, bare] = fieldsOf(body.subarray(MAGIC.length));
  const [, apiVersion = '', kind = ''] = fieldsOf(type);
  return { apiVersion: String(apiVersion), kind: String(kind), bare: Buffer.isBuffer(bare) ? bare : Buffer.alloc(0) };
}
