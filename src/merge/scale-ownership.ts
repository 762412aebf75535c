// A Scale and its parent share the managers of one field: the number of replicas.
import type { ManagedFieldsEntry } from '../api/generated/meta-v1.ts';
import { difference, type FieldSet, intersection, setOfPaths } from './field-set.ts';
import { assign, managersOf, setOf, sortedEntries, withSet } from './managers.ts';

const SCALE_REPLICAS = ['spec', 'replicas'];

const owns = (entry: ManagedFieldsEntry, path: readonly string[]): boolean =>
  intersection(setOfPaths([path]), setOf(entry)) !== undefined;

const asOwnerOf = (path: readonly string[], entry: ManagedFieldsEntry, apiVersion: string): ManagedFieldsEntry =>
  withSet({ ...entry, apiVersion }, setOfPaths([path]));

export function toScaleOwnership(
  parent: ManagedFieldsEntry[] | undefined,
  replicasPath: readonly string[],
): ManagedFieldsEntry[] | undefined {
  const owners = [...managersOf(parent).values()].filter((entry) => owns(entry, replicasPath));
  return sortedEntries(owners.map((entry) => asOwnerOf(SCALE_REPLICAS, entry, 'autoscaling/v1')));
}

/** The parent's entries after its Scale has been written. */
export function toParentOwnership(
  scale: ManagedFieldsEntry[] | undefined,
  parent: ManagedFieldsEntry[] | undefined,
  replicasPath: readonly string[],
  parentApiVersion: string,
): ManagedFieldsEntry[] | undefined {
  const scalers = managersOf(scale);
  const before = managersOf(parent);
  const after = new Map(before);
  for (const [identity, entry] of before) {
    if (owns(entry, replicasPath) && !scalers.delete(identity))
      assign(after, entry, difference(setOf(entry), setOfPaths([replicasPath])));
  }
  // Upstream takes the time from the parent, where a new owner has none.
  for (const [identity, entry] of scalers) {
    if (!owns(entry, SCALE_REPLICAS)) continue;
    after.set(identity, asOwnerOf(replicasPath, { ...entry, time: before.get(identity)?.time }, parentApiVersion));
  }
  return sortedEntries(after.values());
}

const isInTextOrder = (set: FieldSet | undefined): boolean =>
  Object.keys(set ?? {}).every((key, index, keys) => (keys[index - 1] ?? '') < key && isInTextOrder(set?.[key]));

/** A write to the Scale has upstream store every set with its keys sorted as text, which puts port 443 before port 80. */
export const isReorderedByScale = (entries: ManagedFieldsEntry[] = []): boolean =>
  !entries.every((entry) => isInTextOrder(setOf(entry)));
