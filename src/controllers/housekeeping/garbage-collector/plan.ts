import type { OwnerReference } from '../../../api/generated/meta-v1.ts';
import type { KubeObject } from '../../../api/object.ts';
import { ownersExcept } from '../../../rules/ownership.ts';

export const ORPHAN = 'orphan';
export const FOREGROUND = 'foregroundDeletion';

/** `waiting` is an owner that will go once its dependents have. */
export type OwnerState = 'present' | 'waiting' | 'gone';

export type Verdict =
  | { action: 'keep' }
  | { action: 'disown'; ownerReferences: OwnerReference[] }
  | { action: 'delete'; propagationPolicy: 'Orphan' | 'Foreground' | 'Background' };

export const isFinalizing = ({ metadata }: KubeObject, finalizer: string): boolean =>
  metadata.deletionTimestamp !== undefined && (metadata.finalizers?.includes(finalizer) ?? false);

export function ownerState({ uid }: OwnerReference, found: KubeObject | undefined): OwnerState {
  if (found?.metadata.uid !== uid) return 'gone';
  return isFinalizing(found, FOREGROUND) ? 'waiting' : 'present';
}

/** What to do with an object, given the state of each of its owners in order. */
export function plan(object: KubeObject, owners: readonly OwnerState[], hasDependents: boolean): Verdict {
  const { ownerReferences = [], finalizers = [] } = object.metadata;
  const lost = ownerReferences.filter((_, index) => owners[index] !== 'present').map(({ uid }) => uid);
  if (lost.length === 0) return { action: 'keep' };
  if (owners.includes('present')) return { action: 'disown', ownerReferences: ownersExcept(object, ...lost) };
  if (owners.includes('waiting') && hasDependents) return { action: 'delete', propagationPolicy: 'Foreground' };
  if (finalizers.includes(ORPHAN)) return { action: 'delete', propagationPolicy: 'Orphan' };
  return { action: 'delete', propagationPolicy: finalizers.includes(FOREGROUND) ? 'Foreground' : 'Background' };
}
