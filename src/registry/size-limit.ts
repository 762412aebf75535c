import type { KubeObject } from '../api/object.ts';
import { kindShape } from '../api/schema.ts';
import { type StatusError, unclassified } from '../api/status.ts';
import { jsonText } from '../base/json.ts';
import { encodeMessage } from '../codec/protobuf/encode.ts';

/** etcd's default, which production has. Without it, patches could grow an object without end. */
export const MAX_STORED_BYTES = 1.5 * 1024 * 1024;

export const tooLargeToStore = (): StatusError => unclassified('etcdserver: request is too large');

/** Measured as upstream stores it: in protobuf where the kind has that. */
function fits(object: KubeObject): boolean {
  const json = jsonText(object);
  // Either form takes fewer bytes than this for each character of JSON.
  if (json.length * 4 < MAX_STORED_BYTES) return true;
  const shape = kindShape(object.apiVersion ?? '', object.kind ?? '');
  return (shape ? encodeMessage(shape, object).length : Buffer.byteLength(json)) <= MAX_STORED_BYTES;
}

/** The object to store: as upstream does, it gives up its managedFields before it is refused. */
export function withinSizeLimit(object: KubeObject): KubeObject {
  if (fits(object)) return object;
  const { managedFields: _, ...metadata } = object.metadata;
  const slimmer = { ...object, metadata };
  if (!fits(slimmer)) throw tooLargeToStore();
  return slimmer;
}
