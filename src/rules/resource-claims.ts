// How pods and ResourceClaims refer to each other, for the claim controller, the scheduler and the nodes.
import type { Pod, PodResourceClaim } from '../api/generated/core-v1.ts';
import type { ResourceClaim, ResourceClaimConsumerReference } from '../api/generated/resource-v1.ts';
import { keyOf } from '../api/object.ts';
import { type ReleaseData, reachesKind } from '../api/release.ts';

export const RESOURCE_API = 'resource.k8s.io/v1';
/** The scheduler puts it on a claim that it allocates, and the claim controller takes it off. */
export const DELETE_PROTECTION = 'resource.kubernetes.io/delete-protection';

export const servesDevices = (release: ReleaseData): boolean =>
  Boolean(release.gates.DynamicResourceAllocation) && reachesKind(release, RESOURCE_API, 'ResourceClaim');

/** Undefined while the claim has yet to be made from its template, and null if the pod's status says that none is needed. */
export function claimNameOf({ status }: Pod, entry: PodResourceClaim): string | null | undefined {
  if (entry.resourceClaimName) return entry.resourceClaimName;
  const generated = status.resourceClaimStatuses?.find(({ name }) => name === entry.name);
  return generated && (generated.resourceClaimName ?? null);
}

export const resourceClaimKeysOf = (pod: Pod): string[] =>
  pod.spec.resourceClaims?.flatMap((entry) => {
    const name = claimNameOf(pod, entry);
    return name ? keyOf({ namespace: pod.metadata.namespace, name }) : [];
  }) ?? [];

export const isReservedFor = ({ status }: ResourceClaim, { metadata }: Pod): boolean =>
  status.reservedFor?.some(({ uid }) => uid === metadata.uid) ?? false;

export const isPodConsumer = ({ apiGroup, resource }: ResourceClaimConsumerReference): boolean =>
  !apiGroup && resource === 'pods';

export function reservedFor(claim: ResourceClaim, { metadata: { name = '', uid = '' } }: Pod): ResourceClaim {
  const consumers = [...(claim.status.reservedFor ?? []), { resource: 'pods', name, uid }];
  return { ...claim, status: { ...claim.status, reservedFor: consumers } };
}
