import type { Field, ListShape, MapShape, ScalarShape, Shape, StructShape } from '../../api/shape.ts';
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
  bytes: (reader, end) => reader.bytes(end).toString('base64'),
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

/** Reads one occurrence of a field. `sofar` is what earlier occurrences made, which lists, maps and structs add to. */
type Decoder = (reader: Reader, end: number, depth: number, sofar: unknown) => unknown;

function listDecoder(shape: ListShape, field?: Field): Decoder {
  const item = decoderOf(shape.items);
  const isWrapped = isWrappedList(shape, field);
  return (reader, end, depth, sofar) => {
    const items = (sofar ?? []) as unknown[];
    if (!isWrapped) items.push(item(reader, end, depth + 1, undefined));
    else for (const stop = reader.limit(end); reader.at < stop; items.push(reader.text(stop))) reader.varint(stop);
    return items;
  };
}

function mapDecoder(shape: MapShape): Decoder {
  const entry = decoderOf(shape.values);
  return (reader, end, depth, sofar) => {
    const map = (sofar ?? {}) as JsonObject;
    let key = '';
    let value: unknown = null;
    for (const stop = reader.limit(end); reader.at < stop; ) {
      const tag = Number(reader.varint(stop));
      if (tag >>> 3 === 1) key = reader.text(stop);
      else if (tag >>> 3 === 2) value = entry(reader, stop, depth + 1, undefined);
      else reader.skip(tag & 7, stop);
    }
    setOwn(map, key, value ?? null);
    return map;
  };
}

function decoderOf(shape: Shape, field?: Field): Decoder {
  if (shape.type === 'list') return listDecoder(shape, field);
  if (shape.type === 'map') return mapDecoder(shape);
  if (shape.type !== 'struct') return SCALARS[shape.type];
  const union = unionOf(shape);
  if (union)
    return (reader, end, depth) => union.fromFields(readStruct(reader, reader.limit(end), depth + 1, shape, {}));
  return (reader, end, depth, sofar) =>
    readStruct(reader, reader.limit(end), depth + 1, shape, (sofar ?? {}) as JsonObject);
}

interface Slot {
  name: string;
  field: Field;
  wireType: number;
  decode: Decoder;
  /** Its zero, which Go writes for every field that was never set, is the same as its absence. */
  isPlain: boolean;
  accumulates: boolean;
}

/** By field number. */
const slotsOf = perObject((shape: StructShape): (Slot | undefined)[] => {
  const slots: Slot[] = [];
  for (const field of shape.declared.filter(({ number }) => number)) {
    const { name, number, pointer, shape: type } = field;
    slots[number] = {
      name,
      field,
      wireType: wireTypeOf(type.type === 'list' ? type.items : type),
      decode: decoderOf(type, field),
      isPlain: !pointer && !unionOf(shape) && ['string', 'bool', 'int32', 'int64'].includes(type.type),
      accumulates: ['struct', 'list', 'map'].includes(type.type),
    };
  }
  return slots;
});

/** A field that is not of its usual wire type, which only a packed list may be. */
function readPacked(
  reader: Reader,
  end: number,
  depth: number,
  slot: Slot,
  wireType: number,
  object: JsonObject,
): void {
  const { name, shape, facts } = slot.field;
  if (shape.type !== 'list' || wireType !== DELIMITED) {
    const goName = facts.goName ?? name.replace(/^./, (first) => first.toUpperCase());
    throw new DecodeError(`proto: wrong wireType = ${wireType} for field ${goName}`);
  }
  for (const stop = reader.limit(end); reader.at < stop; )
    object[name] = slot.decode(reader, stop, depth, object[name]);
}

function readStruct(reader: Reader, end: number, depth: number, shape: StructShape, object: JsonObject): JsonObject {
  if (depth > MAX_DEPTH) throw new DecodeError('proto: exceeded max depth');
  const slots = slotsOf(shape);
  while (reader.at < end) {
    const tag = Number(reader.varint(end));
    if (tag < 8) throw new DecodeError(`proto: ${shape.id.split('.').at(-1)}: illegal tag 0 (wire type ${tag})`);
    const slot = slots[tag >>> 3];
    if (!slot) reader.skip(tag & 7, end);
    else if ((tag & 7) !== slot.wireType) readPacked(reader, end, depth, slot, tag & 7, object);
    else if (!slot.name) slot.decode(reader, end, depth, object);
    else {
      const value = slot.decode(reader, end, depth, slot.accumulates ? object[slot.name] : undefined);
      if (value || !slot.isPlain || object[slot.name] !== undefined) object[slot.name] = value;
    }
  }
  return object;
}

/** A bare message as JSON, which still has some zero values: `normalize` it. */
export function decodeMessage(shape: StructShape, bare: Buffer, into: JsonObject = {}): JsonObject {
  return readStruct(new Reader(bare), bare.length, 0, shape, into);
}

/** Takes a body out of its envelope. */
export function unwrapMessage(body: Buffer): { apiVersion: string; kind: string; bare: Buffer } {
  if (!body.length) throw new DecodeError('empty data');
  if (!MAGIC.every((byte, index) => body[index] === byte)) {
    throw new DecodeError('provided data does not appear to be a protobuf message, expected prefix [107 56 115 0]');
  }
  if (body.length === MAGIC.length) throw new DecodeError('empty body');
  const { 1: type, 2: bare } = new Reader(body, MAGIC.length).fields(body.length);
  const { 1: apiVersion = '', 2: kind = '' } = Buffer.isBuffer(type) ? new Reader(type).fields(type.length) : [];
  return {
    apiVersion: apiVersion.toString(),
    kind: kind.toString(),
    bare: Buffer.isBuffer(bare) ? bare : Buffer.alloc(0),
  };
}
