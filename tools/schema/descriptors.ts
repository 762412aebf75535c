import zlib from 'node:zlib';
import { fromBinary } from '@bufbuild/protobuf';
import { type DescriptorProto, type FileDescriptorProto, FileDescriptorProtoSchema } from '@bufbuild/protobuf/wkt';

const GZIP_HEADER = Buffer.from([0x1f, 0x8b, 8, 0, 0, 0, 0, 0]);

/** The protobuf files whose gzipped descriptors a Go executable embeds. */
export function readFiles(executable: Buffer): FileDescriptorProto[] {
  const files: FileDescriptorProto[] = [];
  for (let at = executable.indexOf(GZIP_HEADER); at >= 0; at = executable.indexOf(GZIP_HEADER, at + 1)) {
    try {
      // Not gunzip, which would run on into an adjacent member.
      files.push(
        fromBinary(FileDescriptorProtoSchema, zlib.inflateRawSync(executable.subarray(at + 10, at + 400_000))),
      );
    } catch {
      // Other compressed data has the same header.
    }
  }
  return files;
}

/** Their messages, by `package/path.Name`. */
export const readMessages = (executable: Buffer): Map<string, DescriptorProto> =>
  new Map(
    readFiles(executable).flatMap(({ name, messageType }) =>
      messageType.map((message) => [`${name.replace(/\/generated\.proto$/, '')}.${message.name}`, message]),
    ),
  );
