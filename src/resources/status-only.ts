import type { KubeObject } from '../api/object.ts';

/** For the status subresources through which neither the spec nor the metadata that users set can change. */
export function keepAllButStatus<T extends KubeObject & { spec: unknown }>(draft: T, old: T): void {
  const { labels, annotations, finalizers, ownerReferences } = old.metadata;
  draft.metadata = { ...draft.metadata, labels, annotations, finalizers, ownerReferences };
  draft.spec = old.spec;
}
