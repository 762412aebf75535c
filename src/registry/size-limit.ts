import type { KubeObject } from '../api/object.ts';
import { kindShape } from '../api/schema.ts';
import { type StatusError, unclassified } from '../api/status.ts';
import { stringify } from '../base/json.ts';
import { encodeMessage } from '../codec/protobuf/encode.ts';

/** etcd's default, which production has. Without it, patches could grow an object without end. */
export const MAX_STORED_BYTES = 1.5 * 1024 * 1024;

export const tooLargeToStore = (): StatusError => unclassified('etcdserver: request is too large');

/** Measured as upstream stores it: in protobuf where the kind has that. */
function fits(object: KubeObject, json: string): boolean {
  // Either form takes fewer bytes than this for each character of JSON.
  if (json.length * 4 < MAX_STORED_BYTES) return true;
  const shape = kindShape(object.apiVersion ?? '', object.kind ?? '');
  return (shape ? encodeMessage(shape, object).length : Buffer.byteLength(json)) <= MAX_STORED_BYTES;
}

/** The object to store, with its JSON. As upstream does, it gives up its managedFields before it is refused. */
export function withinSizeLimit(object: KubeObject): { object: KubeObject; json: string } {
  const json = stringify(object);
  if (fits(object, json)) return { object, json };
  const { managedFields, ...metadata } = object.metadata;
  if (!managedFields) throw tooLargeToStore();
  return withinSizeLimit({ ...object, metadata });
}
