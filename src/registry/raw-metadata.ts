// Upstream stores a custom resource's metadata as an apply or a webhook left it, nulls and empty maps included, and tidies it on
// each read. So the next write is a change even if it changes nothing.
import type { KubeObject } from '../api/object.ts';
import { type Noted, SENT_EMPTY } from '../api/sent-empty.ts';
import { deepEqual } from '../base/json.ts';

const FIELDS = [
  'labels',
  'annotations',
  'finalizers',
  'ownerReferences',
  'managedFields',
  'creationTimestamp',
] as const;

export function noteRawMetadata({ metadata }: KubeObject, { metadata: raw }: KubeObject): void {
  const untidy = FIELDS.filter((field) => !deepEqual(metadata[field], raw?.[field]));
  (metadata as Noted)[SENT_EMPTY] = untidy.length
    ? Object.fromEntries(untidy.map((field) => [field, raw[field]]))
    : undefined;
}

export function forgetRawMetadata({ metadata }: KubeObject): void {
  if (SENT_EMPTY in metadata) delete metadata[SENT_EMPTY];
}

/** The server sets the creation time, over whatever was there. */
const stillRaw = ({ metadata }: KubeObject): [string, unknown][] =>
  Object.entries((metadata as Noted)[SENT_EMPTY] ?? {}).filter(
    ([field]) => field !== 'creationTimestamp' || !metadata.creationTimestamp,
  );

/** The object as webhooks see it, by the notes of the draft that it was copied from. */
export function withRawMetadata(object: KubeObject, draft = object): KubeObject {
  const raw = (draft.metadata as Noted)[SENT_EMPTY];
  return raw ? { ...object, metadata: { ...object.metadata, ...Object.fromEntries(stillRaw(draft)) } } : object;
}

export const hasRawMetadata = (draft: KubeObject): boolean => stillRaw(draft).length > 0;
