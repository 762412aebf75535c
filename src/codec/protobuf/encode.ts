import { goJson } from '../../api/go-format.ts';
import type { Field, ScalarShape, Shape, StructShape } from '../../api/shape.ts';
import { parseDuration } from '../../api/time.ts';
import { unionOf } from '../../api/unions.ts';
import { mapInSlices } from '../../base/in-slices.ts';
import type { JsonObject } from '../../base/json.ts';
import { lazy, perObject } from '../../base/lazy.ts';
import { perKeys } from '../../base/per-keys.ts';
import { isWrappedList, MAGIC } from './layout.ts';
import { Writer } from './wire.ts';

/** Enough for the tags and lengths around a message. */
const FRAMING_BYTES = 32;
/** Where a message of unknown size is written, before it is copied out. */
const scratch = lazy(() => Buffer.allocUnsafeSlow(64 * 1024));

/** Writes a whole field. An absent value is written as its zero. Fields and items go in reverse: see Writer. */
type Encoder = (writer: Writer, number: number, value: never) => void;

const message =
  <T>(content: (writer: Writer, value: T) => void) =>
  (writer: Writer, number: number, value: T): void => {
    const mark = writer.length;
    content(writer, value);
    writer.close(number, mark);
  };

const integer = (writer: Writer, number: number, value?: number | bigint): void =>
  writer.integerField(number, value ?? 0);

const time = message((writer, value?: string) => {
  if (!value) return;
  writer.integerField(2, value.length > 20 ? Number(value.slice(20, 26)) * 1000 : 0);
  writer.integerField(1, Math.floor(Date.parse(value) / 1000));
});

const embeddedJson = message((writer, value: unknown) => {
  if (value != null) writer.stringField(1, goJson(value));
});

const SCALARS: Record<ScalarShape['type'], Encoder> = {
  string: (writer, number, value?: string) => writer.stringField(number, value ?? ''),
  bool: (writer, number, value?: boolean) => writer.integerField(number, value ? 1 : 0),
  int32: integer,
  int64: integer,
  double: (writer, number, value?: number) => writer.doubleField(number, value ?? 0),
  bytes: (writer, number, value?: string) => value != null && writer.bytesField(number, Buffer.from(value, 'base64')),
  time,
  microTime: time,
  duration: message((writer, value?: string) =>
    writer.integerField(1, Math.round((parseDuration(value ?? '0') ?? 0) * 1e6)),
  ),
  quantity: message((writer, value?: string) => writer.stringField(1, value ?? '0')),
  intOrString: message((writer, value?: number | string) => {
    writer.stringField(3, typeof value === 'string' ? value : '');
    writer.integerField(2, typeof value === 'number' ? value : 0);
    writer.integerField(1, typeof value === 'string' ? 1 : 0);
  }),
  raw: embeddedJson,
  json: embeddedJson,
  fieldsV1: embeddedJson,
};

function encoderOf(shape: Shape, field?: Field): Encoder {
  if (shape.type === 'struct') return message(contentOf(shape));
  if (shape.type === 'list') {
    const item = encoderOf(shape.items);
    const items = (writer: Writer, number: number, list?: never[]): void => {
      if (list) for (let index = list.length - 1; index >= 0; index--) item(writer, number, list[index] as never);
    };
    return isWrappedList(shape, field) ? message((writer, list?: never[]) => items(writer, 1, list)) : items;
  }
  if (shape.type !== 'map') return SCALARS[shape.type];
  const entry = encoderOf(shape.values);
  return (writer, number, map?: Record<string, never>) => {
    if (!map) return;
    for (const key of Object.keys(map).sort().reverse()) {
      const mark = writer.length;
      entry(writer, 2, map[key] as never);
      writer.stringField(1, key);
      writer.close(number, mark);
    }
  };
}

type Content = (writer: Writer, value: unknown) => void;

/** Whether anything is written for a field that is absent. */
const hasZero = (field: Field): boolean => {
  const { name, pointer, shape } = field;
  return !name || (!pointer && shape.type !== 'map' && (shape.type !== 'list' || isWrappedList(shape, field)));
};

const contentOf: (shape: StructShape) => Content = perObject((shape: StructShape): Content => {
  const union = unionOf(shape);
  const all = lazy(() =>
    shape.declared
      .filter((field) => field.number)
      .sort((a, b) => b.number - a.number)
      .map((field) => ({ field, name: field.name, number: field.number, encode: encoderOf(field.shape, field) })),
  );
  const slotsFor = perKeys((keys) => all().filter(({ field }) => hasZero(field) || keys.includes(field.name)));
  return (writer, value) => {
    const object = (union ? union.toFields(value) : (value ?? {})) as JsonObject;
    const slots = slotsFor(object);
    for (let index = 0; index < slots.length; index++) {
      const { name, number, field, encode } = slots[index] as (typeof slots)[number];
      const member = name ? object[name] : object;
      if (member != null || !field.pointer) encode(writer, number, member as never);
    }
  };
});

/** A normalized value as a bare message. */
export function encodeMessage(shape: StructShape, value: unknown): Buffer {
  const writer = new Writer(scratch());
  contentOf(shape)(writer, value);
  return Buffer.from(writer.written);
}

/** A writer that holds the end of an envelope, and has room for the rest. */
function openEnvelope(apiVersion: string, kind: string, size: number): { writer: Writer; close(): Buffer } {
  const writer = new Writer(Buffer.allocUnsafe(size + apiVersion.length + kind.length + FRAMING_BYTES));
  writer.stringField(4, '');
  writer.stringField(3, '');
  const end = writer.length;
  const close = (): Buffer => {
    writer.close(2, end);
    const mark = writer.length;
    writer.stringField(2, kind);
    writer.stringField(1, apiVersion);
    writer.close(1, mark);
    writer.raw(MAGIC);
    return writer.written;
  };
  return { writer, close };
}

/** Puts a bare message in the envelope that names its type, which makes it a body. */
export function wrapMessage(apiVersion: string, kind: string, bare: Buffer): Buffer {
  const { writer, close } = openEnvelope(apiVersion, kind, bare.length);
  writer.raw(bare);
  return close();
}

/** The body of any list kind, from the bare messages of its metadata and items. These are fields 1 and 2, mostly in that order. */
export async function wrapList(
  apiVersion: string,
  kind: string,
  metadata: Buffer,
  items: readonly Buffer[],
  itemsField = 2,
): Promise<Buffer> {
  const size = items.reduce((sum, { length }) => sum + length + 5, metadata.length);
  const { writer, close } = openEnvelope(apiVersion, kind, size);
  if (itemsField === 1) writer.bytesField(2, metadata);
  await mapInSlices(items.toReversed(), (item) => writer.bytesField(itemsField, item));
  if (itemsField === 2) writer.bytesField(1, metadata);
  return close();
}

/** A watch event around an object's body. */
export function encodeWatchEvent(type: string, body: Buffer): Buffer {
  const writer = new Writer(Buffer.allocUnsafe(body.length + FRAMING_BYTES));
  writer.bytesField(1, body);
  writer.close(2, 0);
  writer.stringField(1, type);
  return writer.written;
}
