// Ordinary proto3 messages, as gRPC services use them. A field that was not sent is absent.
import { type JsonObject, setOwn } from '../../base/json.ts';
import { DELIMITED, Reader, Writer } from './wire.ts';

/** The type is `string`, `bytes`, `bool`, `int`, `double` or the name of a message. The form is `list`, `map` or empty. */
export type PlainField = [name: string, number: number, type: string, form: string];
export type Messages = Record<string, PlainField[]>;

export interface ServiceTable {
  methods: Record<string, [path: string, request: string, response: string]>;
  messages: Messages;
}

function writeValue(writer: Writer, messages: Messages, [, number, type]: PlainField, value: unknown): void {
  if (type === 'string') writer.stringField(number, value as string);
  else if (type === 'bytes') writer.bytesField(number, value as Buffer);
  else if (type === 'double') writer.doubleField(number, value as number);
  else if (type === 'int' || type === 'bool')
    writer.integerField(number, typeof value === 'bigint' ? value : Number(value));
  else {
    const mark = writer.length;
    writeMessage(writer, messages, type, value as JsonObject);
    writer.close(number, mark);
  }
}

function writeMessage(writer: Writer, messages: Messages, type: string, message: JsonObject): void {
  for (const [name, value] of Object.entries(message)) {
    const field = messages[type]?.find((each) => each[0] === name);
    if (!field) throw new TypeError(`${type} has no field ${name}`);
    if (value === undefined) continue;
    const pairs =
      field[3] === 'map' && Object.entries(value as JsonObject).map(([key, each]) => ({ key, value: each }));
    const items = pairs || (field[3] === 'list' ? (value as unknown[]) : [value]);
    for (const item of items.toReversed()) writeValue(writer, messages, field, item);
  }
}

export function encodePlain(messages: Messages, type: string, message: object): Buffer {
  const writer = new Writer();
  writeMessage(writer, messages, type, message as JsonObject);
  return writer.written;
}

function readValues(reader: Reader, messages: Messages, type: string, wireType: number, end: number): unknown[] {
  if (type === 'string') return [reader.text(end)];
  if (type === 'bytes') return [reader.bytes(end)];
  if (type === 'double') return [reader.buffer.readDoubleLE(reader.advance(8, end))];
  if (type !== 'int' && type !== 'bool') return [readMessage(reader, messages, type, reader.limit(end))];
  const stop = wireType === DELIMITED ? reader.limit(end) : reader.at + 1;
  const values: unknown[] = [];
  while (reader.at < stop) values.push(type === 'bool' ? reader.varint(end) !== 0 : reader.varint(end));
  return values;
}

function readMessage(reader: Reader, messages: Messages, type: string, end: number): JsonObject {
  const message: JsonObject = {};
  while (reader.at < end) {
    const tag = Number(reader.varint(end));
    const field = messages[type]?.find((each) => each[1] === tag >>> 3);
    if (!field) {
      reader.skip(tag & 7, end);
      continue;
    }
    const [name, , fieldType, form] = field;
    const values = readValues(reader, messages, fieldType, tag & 7, end);
    message[name] = form ? (message[name] ?? (form === 'map' ? {} : [])) : values[0];
    if (form === 'list') (message[name] as unknown[]).push(...values);
    const { key = '', value = '' } = form === 'map' ? (values[0] as { key?: string; value?: unknown }) : {};
    if (form === 'map') setOwn(message[name] as JsonObject, key, value);
  }
  return message;
}

export const decodePlain = <T>(messages: Messages, type: string, bytes: Buffer): T =>
  readMessage(new Reader(bytes), messages, type, bytes.length) as T;
