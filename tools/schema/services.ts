// Tables of the gRPC methods that Coracle calls, and of their messages, from the descriptors in upstream's executables.
import { fromBinary } from '@bufbuild/protobuf';
import { type DescriptorProto, type FileDescriptorProto, FileDescriptorProtoSchema } from '@bufbuild/protobuf/wkt';
import type { PlainField, ServiceTable } from '../../src/codec/protobuf/plain.ts';
import { Reader } from '../../src/codec/protobuf/wire.ts';

const SYNTAX_FIELD = 12;
const REPEATED = 3;
const SCALARS: Record<number, string> = { 1: 'double', 8: 'bool', 9: 'string', 12: 'bytes' };
const MESSAGE = 11;

/** A descriptor that is not compressed begins with its file's name, and ends with its syntax. */
export function readRawFile(executable: Buffer, name: string): FileDescriptorProto {
  const reader = new Reader(executable);
  const start = executable.indexOf(Buffer.concat([Buffer.of(10, name.length), Buffer.from(name), Buffer.of(18)]));
  reader.at = start;
  for (let number = 0; number !== SYNTAX_FIELD; ) {
    const tag = Number(reader.varint(executable.length));
    number = tag >>> 3;
    reader.skip(tag & 7, executable.length);
  }
  return fromBinary(FileDescriptorProtoSchema, executable.subarray(start, reader.at));
}

export function serviceTable(files: readonly FileDescriptorProto[], wanted: readonly string[]): string {
  const known = new Map<string, DescriptorProto>();
  const learn = (scope: string, message: DescriptorProto): void => {
    known.set(`${scope}.${message.name}`, message);
    for (const nested of message.nestedType) learn(`${scope}.${message.name}`, nested);
  };
  for (const file of files) for (const message of file.messageType) learn(`.${file.package}`, message);

  const table: ServiceTable = { methods: {}, messages: {} };
  function include(fullName: string): string {
    const name = fullName.replace(/^[.a-z\d]+/, '');
    if (table.messages[name]) return name;
    const fields: PlainField[] = [];
    table.messages[name] = fields;
    for (const field of known.get(fullName)?.field ?? []) {
      const type = field.type === MESSAGE ? include(field.typeName) : (SCALARS[field.type] ?? 'int');
      const form = known.get(field.typeName)?.options?.mapEntry ? 'map' : field.label === REPEATED ? 'list' : '';
      fields.push([field.name.replace(/_(.)/g, (_, letter) => letter.toUpperCase()), field.number, type, form]);
    }
    return name;
  }
  for (const file of files) {
    for (const service of file.service) {
      for (const { name, inputType, outputType } of service.method.filter((method) => wanted.includes(method.name)))
        table.methods[name] = [`/${file.package}.${service.name}/${name}`, include(inputType), include(outputType)];
    }
  }
  return `${JSON.stringify(table).replace(/(\]\]?,)("[A-Z])/g, '$1\n$2')}\n`;
}
