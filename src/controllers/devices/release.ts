// What becomes of a claim as its pods end or go.
import type { Pod } from '../../api/generated/core-v1.ts';
import type { ResourceClaim, ResourceClaimConsumerReference } from '../../api/generated/resource-v1.ts';
import { keyOf } from '../../api/object.ts';
import { controllerOf } from '../../rules/ownership.ts';
import { isPodTerminal } from '../../rules/pod-status.ts';
import { DELETE_PROTECTION, isPodConsumer } from '../../rules/resource-claims.ts';
import type { ClaimParts } from './provide.ts';

/** None of its containers runs, or ever will. */
export const isPodDone = (pod: Pod): boolean =>
  isPodTerminal(pod) || (!!pod.metadata.deletionTimestamp && !pod.spec.nodeName);

async function stillConsumes(
  { pods }: ClaimParts,
  namespace: string | undefined,
  { name, uid }: ResourceClaimConsumerReference,
): Promise<boolean> {
  const cached = pods.cache.get(keyOf({ namespace, name }));
  // The cache may not have seen a new pod yet.
  const pod = cached?.metadata.uid === uid ? cached : await pods.api.find({ namespace, name });
  return pod?.metadata.uid === uid && !isPodDone(pod);
}

/** A claim whose pod has gone is the garbage collector's. */
function hasOutlivedOwner({ pods }: ClaimParts, claim: ResourceClaim): boolean {
  const owner = controllerOf(claim);
  if (owner?.apiVersion !== 'v1' || owner.kind !== 'Pod') return false;
  const pod = pods.cache.get(keyOf({ namespace: claim.metadata.namespace, name: owner.name }));
  return pod?.metadata.uid === owner.uid && isPodDone(pod);
}

export async function releaseClaim(parts: ClaimParts, found: ResourceClaim): Promise<void> {
  const { claims } = parts;
  const { namespace, finalizers = [], deletionTimestamp } = found.metadata;
  const consumers = found.status.reservedFor ?? [];
  // As upstream, which gives up on a claim at a consumer that it cannot look up.
  if (!consumers.every(isPodConsumer)) return;
  const remaining: ResourceClaimConsumerReference[] = [];
  for (const consumer of consumers) if (await stillConsumes(parts, namespace, consumer)) remaining.push(consumer);

  const hasShrunk = remaining.length < consumers.length;
  // Without the finalizer, someone other than the scheduler allocated it.
  const isFreed = remaining.length === 0 && finalizers.includes(DELETE_PROTECTION) && (hasShrunk || deletionTimestamp);
  let claim = found;
  if (hasShrunk || (isFreed && claim.status.allocation)) {
    const status = isFreed ? {} : { ...claim.status, reservedFor: remaining };
    claim = await claims.update({ ...claim, status }, 'status');
  }
  if (isFreed) {
    const others = finalizers.filter((each) => each !== DELETE_PROTECTION);
    await claims.update({ ...claim, metadata: { ...claim.metadata, finalizers: others } });
  }
  if (remaining.length === 0 && !deletionTimestamp && hasOutlivedOwner(parts, claim)) await claims.delete(claim);
}
