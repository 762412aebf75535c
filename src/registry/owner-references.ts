import type { OwnerReference } from '../api/generated/meta-v1.ts';
import type { KubeObject } from '../api/object.ts';
import type { ApiRequest } from './request.ts';

const fingerprint = (owner: OwnerReference): string =>
  JSON.stringify([owner.uid, owner.apiVersion, owner.kind, owner.name, owner.controller, owner.blockOwnerDeletion]);

/** Drops owner references that repeat an earlier one in every field, with a warning. */
export function dropRepeatedOwners(request: ApiRequest, { metadata }: KubeObject, afterAdmission = false): void {
  if (!metadata.ownerReferences || metadata.ownerReferences.length < 2) return;
  const distinct = new Map<string, OwnerReference>();
  const repeated: string[] = [];
  for (const owner of metadata.ownerReferences) {
    if (distinct.has(fingerprint(owner))) repeated.push(owner.uid);
    else distinct.set(fingerprint(owner), owner);
  }
  if (repeated.length === 0) return;
  metadata.ownerReferences = [...distinct.values()];
  const when = afterAdmission ? ' after mutating admission happens' : '';
  request.warn(
    `.metadata.ownerReferences contains duplicate entries${when}; API server dedups owner references in 1.20+, and may reject such requests as early as 1.24; please fix your requests; duplicate UID(s) observed: ${repeated.join(', ')}`,
  );
}
