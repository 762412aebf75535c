import type { OwnerReference } from '../api/generated/meta-v1.ts';
import type { KubeObject } from '../api/object.ts';

export const controllerOf = ({ metadata }: KubeObject): OwnerReference | undefined =>
  metadata.ownerReferences?.find((reference) => reference.controller);

export const isControlledBy = (object: KubeObject, owner: KubeObject): boolean =>
  controllerOf(object)?.uid === owner.metadata.uid;

export function controllerReference(apiVersion: string, kind: string, { metadata }: KubeObject): OwnerReference {
  const { name = '', uid = '' } = metadata;
  return { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true };
}

/** The object's owner references, other than those to the given uids. */
export const ownersExcept = ({ metadata }: KubeObject, ...uids: (string | undefined)[]): OwnerReference[] =>
  metadata.ownerReferences?.filter(({ uid }) => !uids.includes(uid)) ?? [];
