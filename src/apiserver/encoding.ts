import type { KubeObject } from '../api/object.ts';
import { kindShape } from '../api/schema.ts';
import type { StructShape } from '../api/shape.ts';
import { stringify } from '../base/json.ts';
import { perObject } from '../base/lazy.ts';
import { unwrapMessage } from '../codec/protobuf/decode.ts';
import { encodeMessage, encodeWatchEvent, wrapMessage } from '../codec/protobuf/encode.ts';
import { formatYaml } from '../codec/yaml.ts';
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
const jsonBodies = new WeakMap<Typed, Buffer>();

function keepJson(object: Typed, json: string): Buffer {
  const body = Buffer.from(`${json}\n`);
  jsonBodies.set(object, body);
  return body;
}

export const jsonOf = (object: Typed): Buffer => jsonBodies.get(object) ?? keepJson(object, stringify(object));

/** The end of `"resourceVersion":"0"`. A search is quickest for what begins with a rare character. */
const UNNUMBERED = 'Version":"0"';

/** Takes an object's JSON from what was made to measure and journal it, which lacks only its revision. */
export function reuseJson({ object, json }: { object: KubeObject; json: string }): void {
  const at = json.indexOf(UNNUMBERED);
  // Some other field may read the same.
  if (jsonBodies.has(object) || json.includes(UNNUMBERED, at + 1)) return;
  const zero = at + UNNUMBERED.length - 2;
  keepJson(object, `${json.slice(0, zero)}${object.metadata.resourceVersion}${json.slice(zero + 1)}`);
}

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

/** One event of a watch stream: a line of JSON, or a protobuf message after its length. */
export function encodeEvent(type: string, object: Typed, protobuf: boolean): Buffer {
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
