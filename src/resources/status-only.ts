import type { KubeObject } from '../api/object.ts';

/** For the subresources through which the metadata that users and the garbage collector set cannot change. */
export function keepMetadata(draft: KubeObject, old: KubeObject): void {
  const { labels, annotations, finalizers, ownerReferences, deletionTimestamp, selfLink } = old.metadata;
  draft.metadata = { ...draft.metadata, labels, annotations, finalizers, ownerReferences, deletionTimestamp, selfLink };
}

export function keepAllButStatus<T extends KubeObject & { spec: unknown }>(draft: T, old: T): void {
  keepMetadata(draft, old);
  draft.spec = old.spec;
}
