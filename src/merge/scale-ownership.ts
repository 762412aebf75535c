// A Scale and its parent share the managers of one field: the number of replicas.
import type { ManagedFieldsEntry } from '../api/generated/meta-v1.ts';
import { difference, intersection, setOfPaths } from './field-set.ts';
import { managersOf, setOf, sortedEntries, withSet } from './managers.ts';

const SCALE_REPLICAS = ['spec', 'replicas'];

const owns = (entry: ManagedFieldsEntry, path: readonly string[]): boolean =>
  intersection(setOfPaths([path]), setOf(entry)) !== undefined;

/** The owners of one path, as owners of nothing but another path in another version. */
function translate(
  entries: Iterable<ManagedFieldsEntry>,
  from: readonly string[],
  to: readonly string[],
  apiVersion: string,
): ManagedFieldsEntry[] {
  const owners = [...entries].filter((entry) => owns(entry, from));
  return owners.map((entry) => withSet({ ...entry, apiVersion }, setOfPaths([to])));
}

export function toScaleOwnership(
  parent: ManagedFieldsEntry[] | undefined,
  replicasPath: readonly string[],
): ManagedFieldsEntry[] | undefined {
  return sortedEntries(translate(managersOf(parent).values(), replicasPath, SCALE_REPLICAS, 'autoscaling/v1'));
}

/** The parent's entries after its Scale has been written. */
export function toParentOwnership(
  scale: ManagedFieldsEntry[] | undefined,
  parent: ManagedFieldsEntry[] | undefined,
  replicasPath: readonly string[],
  parentApiVersion: string,
): ManagedFieldsEntry[] | undefined {
  const scalers = managersOf(scale);
  const entries: ManagedFieldsEntry[] = [];
  for (const [identity, entry] of managersOf(parent)) {
    if (!owns(entry, replicasPath) || scalers.delete(identity)) {
      entries.push(entry);
      continue;
    }
    const rest = difference(setOf(entry), setOfPaths([replicasPath]));
    if (rest) entries.push(withSet(entry, rest));
  }
  return sortedEntries([...entries, ...translate(scalers.values(), SCALE_REPLICAS, replicasPath, parentApiVersion)]);
}
