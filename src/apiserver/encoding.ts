import { kindShape } from '../api/schema.ts';
import type { StructShape } from '../api/shape.ts';
import { stringify } from '../base/json.ts';
import { perObject } from '../base/lazy.ts';
import { unwrapMessage } from '../codec/protobuf/decode.ts';
import { encodeMessage, encodeWatchEvent, wrapMessage } from '../codec/protobuf/encode.ts';
import { formatYaml } from '../codec/yaml.ts';
import { recentJson } from '../storage/recent-json.ts';
import type { Representation } from './negotiation.ts';

/** Anything that can be an answer. */
export interface Typed {
  apiVersion?: string;
  kind?: string;
}

export function shapeOf({ apiVersion = 'v1', kind = '' }: Typed): StructShape {
  const shape = kindShape(apiVersion, kind);
  if (!shape) throw new Error(`${kind} in ${apiVersion} has no protobuf form`);
  return shape;
}

// A revision is encoded at most once in each format. Gets, lists and every watcher reuse the bytes.
export const jsonOf = perObject((object: Typed) => Buffer.from(`${recentJson(object)}\n`));
const protobufOf = perObject((object: Typed) =>
  wrapMessage(object.apiVersion ?? 'v1', object.kind ?? '', encodeMessage(shapeOf(object), object)),
);
export const messageOf = perObject((object: Typed) => unwrapMessage(protobufOf(object)).bare);

/** Indents compact JSON without reading its numbers, as if it stood `nesting` levels deep. */
export function indent(json: string, nesting = 0): string {
  let depth = nesting;
  const newline = (): string => `\n${'  '.repeat(depth)}`;
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\}|\[\]|[{}[\],:]/g, (token) => {
    if (token.length > 1) return token;
    if (token === ':') return ': ';
    if (token === '{' || token === '[') depth++;
    if (token !== '}' && token !== ']') return `${token}${newline()}`;
    depth--;
    return `${newline()}${token}`;
  });
}

export function encodeObject(object: Typed, { format, pretty }: Representation): Buffer {
  if (format === 'protobuf') return protobufOf(object);
  if (format === 'yaml') return Buffer.from(formatYaml(object));
  return pretty ? Buffer.from(indent(stringify(object))) : jsonOf(object);
}

function frame(type: string, object: Typed, protobuf: boolean): Buffer {
  if (!protobuf)
    return Buffer.concat([
      Buffer.from(`{"type":"${type}","object":`),
      jsonOf(object).subarray(0, -1),
      Buffer.from('}\n'),
    ]);
  const event = encodeWatchEvent(type, protobufOf(object));
  const length = Buffer.allocUnsafe(4);
  length.writeUInt32BE(event.length);
  return Buffer.concat([length, event]);
}

/** Watchers encode the same few events in the same turn of the event loop, so a short memory is enough. */
let recentFrames: Map<Typed, { type: string; protobuf: boolean; bytes: Buffer }> | undefined;

/** One event of a watch stream: a line of JSON, or a protobuf message after its length. */
export function encodeEvent(type: string, object: Typed, protobuf: boolean): Buffer {
  if (!recentFrames) {
    recentFrames = new Map();
    setImmediate(() => {
      recentFrames = undefined;
    });
  }
  const recent = recentFrames.get(object);
  if (recent?.type === type && recent.protobuf === protobuf) return recent.bytes;
  const bytes = frame(type, object, protobuf);
  recentFrames.set(object, { type, protobuf, bytes });
  return bytes;
}
