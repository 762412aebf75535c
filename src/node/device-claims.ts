// A kubelet starts a pod only when each of its claims is reserved for it. No driver is called here.
import type { Pod } from '../api/generated/core-v1.ts';
import { hasReason } from '../api/status.ts';
import { messageOf } from '../base/log.ts';
import type { ControllerContext } from '../client/controller.ts';
import { isControlledBy } from '../rules/ownership.ts';
import { claimNameOf, isReservedFor, RESOURCE_API, servesDevices } from '../rules/resource-claims.ts';
import { type NodeParts, subjectOf } from './managed-pod.ts';

async function whyUnprepared({ client }: ControllerContext, pod: Pod): Promise<string | undefined> {
  const { namespace, name: podName, uid } = pod.metadata;
  for (const entry of pod.spec.resourceClaims ?? []) {
    const name = claimNameOf(pod, entry);
    if (name === null) continue;
    if (name === undefined) return `pod "${namespace}/${podName}": ResourceClaim not created yet`;
    try {
      const claim = await client.resource(RESOURCE_API, 'ResourceClaim').get({ namespace, name });
      if (!entry.resourceClaimName && !isControlledBy(claim, pod))
        return `ResourceClaim ${namespace}/${name} was not created for pod ${namespace}/${podName} (pod is not owner)`;
      if (!isReservedFor(claim, pod))
        return `pod ${podName} (${uid}) is not allowed to use ResourceClaim ${name} (${claim.metadata.uid})`;
    } catch (error) {
      if (!hasReason(error, 'NotFound', 'Forbidden')) throw error;
      return `fetch ResourceClaim ${name}: ${messageOf(error)}`;
    }
  }
  return undefined;
}

/** Resolves to whether the pod may start. An Event says why not, or that its processes will find no device. */
export async function prepareClaims({ context, runtime }: NodeParts, pod: Pod): Promise<boolean> {
  if (!servesDevices(context.release)) return true;
  const problem = await whyUnprepared(context, pod);
  const warn = (reason: string, message: string): void => context.events.warning(subjectOf(pod), reason, message);
  if (problem) warn('FailedPrepareDynamicResources', `Failed to prepare dynamic resources: ${problem}`);
  else if (runtime.live)
    warn(
      'DevicesNotAttached',
      "The pod's claims are allocated, but Coracle's nodes call no DRA driver: its containers get no device, mount or variable from them",
    );
  return !problem;
}
