import zlib from 'node:zlib';
import { fromBinary } from '@bufbuild/protobuf';
import { type DescriptorProto, FileDescriptorProtoSchema } from '@bufbuild/protobuf/wkt';

const GZIP_HEADER = Buffer.from([0x1f, 0x8b, 8, 0, 0, 0, 0, 0]);

/** The protobuf messages whose gzipped descriptors a Go executable embeds, by `package/path.Name`. */
export function readMessages(executable: Buffer): Map<string, DescriptorProto> {
  const messages = new Map<string, DescriptorProto>();
  for (let at = executable.indexOf(GZIP_HEADER); at >= 0; at = executable.indexOf(GZIP_HEADER, at + 1)) {
    try {
      // Not gunzip, which would run on into an adjacent member.
      const file = fromBinary(
        FileDescriptorProtoSchema,
        zlib.inflateRawSync(executable.subarray(at + 10, at + 400_000)),
      );
      const goPackage = file.name.replace(/\/generated\.proto$/, '');
      for (const message of file.messageType) messages.set(`${goPackage}.${message.name}`, message);
    } catch {
      // Other compressed data has the same header.
    }
  }
  return messages;
}
