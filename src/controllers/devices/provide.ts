// What a pod needs of the claim controller: claims from its templates, and reservations if it bypassed the scheduler.
import type { Pod, PodResourceClaim, PodResourceClaimStatus } from '../../api/generated/core-v1.ts';
import type { ResourceClaim, ResourceClaimTemplate } from '../../api/generated/resource-v1.ts';
import { keyOf } from '../../api/object.ts';
import { messageOf } from '../../base/log.ts';
import type { Collection } from '../../client/collection.ts';
import type { EventRecorder } from '../../client/event-recorder.ts';
import { byOwner } from '../../client/indexes.ts';
import { isControlledBy } from '../../rules/ownership.ts';
import { claimNameOf, isReservedFor, reservedFor } from '../../rules/resource-claims.ts';
import { generatedClaim, POD_CLAIM_NAME } from './generated-claim.ts';

export interface ClaimParts {
  pods: Collection<Pod>;
  claims: Collection<ResourceClaim>;
  templates: Collection<ResourceClaimTemplate>;
  events: EventRecorder;
}

function claimOf({ claims }: ClaimParts, pod: Pod, entry: PodResourceClaim): ResourceClaim | undefined {
  const name = claimNameOf(pod, entry);
  const claim = name ? claims.cache.get(keyOf({ namespace: pod.metadata.namespace, name })) : undefined;
  return claim && (entry.resourceClaimName || isControlledBy(claim, pod)) ? claim : undefined;
}

/** Resolves to nothing if the template is missing. */
async function generate(parts: ClaimParts, pod: Pod, entry: PodResourceClaim): Promise<ResourceClaim | undefined> {
  const { pods, claims, templates, events } = parts;
  const { namespace, uid } = pod.metadata;
  // An earlier attempt may have made it, and failed to say so in the pod's status.
  const made = claims.cache
    .by(byOwner, uid)
    .find(({ metadata }) => metadata.namespace === namespace && metadata.annotations?.[POD_CLAIM_NAME] === entry.name);
  if (made && isControlledBy(made, pod)) return made;
  const warn = (why: string): undefined =>
    void events.warning(pods.reference(pod), 'FailedResourceClaimCreation', `PodResourceClaim ${entry.name}: ${why}`);
  const name = entry.resourceClaimTemplateName;
  const template = templates.cache.get(keyOf({ namespace, name }));
  if (!template)
    return warn(`resource claim template "${name}": resourceclaimtemplate.resource.k8s.io "${name}" not found`);
  try {
    return await claims.create(generatedClaim(pod, entry.name, template));
  } catch (error) {
    warn(`create ResourceClaim : ${messageOf(error)}`);
    throw error;
  }
}

async function recordNames({ pods }: ClaimParts, pod: Pod, added: PodResourceClaimStatus[]): Promise<void> {
  const { namespace, name, uid } = pod.metadata;
  // An apply takes away what its manager leaves out.
  const kept = pod.status.resourceClaimStatuses?.filter((old) => !added.some((each) => each.name === old.name)) ?? [];
  const applied = await pods.api.apply(
    { metadata: { namespace, name, uid }, status: { resourceClaimStatuses: [...kept, ...added] } },
    { subresource: 'status', fieldManager: 'ResourceClaimController', force: true },
  );
  await pods.cache.reached(applied);
}

export async function provideClaims(parts: ClaimParts, pod: Pod): Promise<void> {
  const entries = pod.spec.resourceClaims ?? [];
  const added: PodResourceClaimStatus[] = [];
  for (const entry of entries) {
    if (entry.resourceClaimName || claimNameOf(pod, entry) === null || claimOf(parts, pod, entry)) continue;
    const claim = await generate(parts, pod, entry);
    if (!claim) return;
    added.push({ name: entry.name, resourceClaimName: claim.metadata.name });
  }
  if (added.length > 0) await recordNames(parts, pod, added);
  for (const entry of pod.spec.nodeName ? entries : []) {
    const claim = claimOf(parts, pod, entry);
    if (claim?.status.allocation && !isReservedFor(claim, pod))
      await parts.claims.update(reservedFor(claim, pod), 'status');
  }
}
