import type { KubeObject, List } from '../api/object.ts';
import { kindShape, structShape } from '../api/schema.ts';
import type { StructShape } from '../api/shape.ts';
import { stringify } from '../base/json.ts';
import { perObject } from '../base/lazy.ts';
import { borrowBuffer } from '../base/spare-buffer.ts';
import { unwrapMessage } from '../codec/protobuf/decode.ts';
import { encodeMessage, encodeWatchEvent, wrapList, wrapMessage } from '../codec/protobuf/encode.ts';
import { formatYaml } from '../codec/yaml.ts';
import { recentJson } from '../storage/recent-json.ts';
import type { Representation } from './negotiation.ts';

/** Anything that can be an answer. */
export interface Typed {
  apiVersion?: string;
  kind?: string;
}

const COMMA = 0x2c;

function shapeOf({ apiVersion = 'v1', kind = '' }: Typed): StructShape {
  const shape = kindShape(apiVersion, kind);
  if (!shape) throw new Error(`${kind} in ${apiVersion} has no protobuf form`);
  return shape;
}

// A revision is encoded at most once in each format. Gets, lists and every watcher reuse the bytes.
const jsonOf = perObject((object: Typed) => Buffer.from(`${recentJson(object)}\n`));
const protobufOf = perObject((object: Typed) =>
  wrapMessage(object.apiVersion ?? 'v1', object.kind ?? '', encodeMessage(shapeOf(object), object)),
);
const messageOf = perObject((object: Typed) => unwrapMessage(protobufOf(object)).bare);

/** Indents compact JSON without reading its numbers. */
function indent(json: string): string {
  let depth = 0;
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

/** Copies each item's cached bytes, without the `{"kind":…,"apiVersion":…,` that they begin with. */
function joinJson({ items, ...head }: List<KubeObject>): Buffer {
  const [first] = items;
  const skipped = JSON.stringify({ kind: first?.kind, apiVersion: first?.apiVersion }).length;
  const opening = Buffer.from(`${stringify(head).slice(0, -1)},"items":[`);
  const encoded = items.map(jsonOf);
  const body = borrowBuffer(encoded.reduce((size, item) => size + item.length - skipped + 1, opening.length + 3));
  let at = opening.copy(body);
  for (const item of encoded) {
    // The comma before the first kept field becomes the opening brace, and the final newline the separator.
    const start = at;
    at += item.copy(body, at, skipped - 1);
    body[start] = 0x7b;
    body[at - 1] = COMMA;
  }
  if (first) at--;
  return body.subarray(0, at + body.write(']}\n', at));
}

/** The items of a custom resource's list keep their type, and its metadata always has a `continue`. */
function encodeCustomList(
  { apiVersion, items, kind, metadata: given }: List<KubeObject>,
  representation: Representation,
): Buffer {
  const metadata = { continue: '', ...given };
  if (representation.format !== 'json' || representation.pretty)
    return encodeObject({ apiVersion, items, kind, metadata } as Typed, representation);
  const comma = Buffer.of(COMMA);
  const joined = items.flatMap((item) => [comma, jsonOf(item).subarray(0, -1)]).slice(1);
  const [opening, closing] = [
    `{"apiVersion":"${apiVersion}","items":[`,
    `],${stringify({ kind, metadata }).slice(1)}\n`,
  ];
  return Buffer.concat([Buffer.from(opening), ...joined, Buffer.from(closing)]);
}

export function encodeList(list: List<KubeObject>, representation: Representation, custom: boolean): Buffer {
  if (custom) return encodeCustomList(list, representation);
  const { apiVersion = '', kind = '', metadata, items } = list;
  if (representation.format === 'protobuf') {
    return wrapList(apiVersion, kind, encodeMessage(structShape('meta.v1.ListMeta'), metadata), items.map(messageOf));
  }
  if (representation.format === 'json' && !representation.pretty) return joinJson(list);
  const bare = items.map((item) => ({ ...item, kind: undefined, apiVersion: undefined }));
  return encodeObject({ ...list, items: bare } as Typed, representation);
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
