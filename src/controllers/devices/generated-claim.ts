import type { Pod } from '../../api/generated/core-v1.ts';
import type { ResourceClaim, ResourceClaimTemplate } from '../../api/generated/resource-v1.ts';
import type { Input } from '../../api/object.ts';
import { controllerReference } from '../../rules/ownership.ts';

/** Which of its pod's `resourceClaims` a claim was made for. */
export const POD_CLAIM_NAME = 'resource.kubernetes.io/pod-claim-name';
const MAX_PREFIX = 57;

/** If it is too long, both names give up the same share of their length. */
function prefixOf(...names: string[]): string {
  const whole = `${names.join('-')}-`;
  if (whole.length <= MAX_PREFIX) return whole;
  return names.map((name) => name.slice(0, Math.floor((name.length * MAX_PREFIX) / whole.length))).join('-');
}

export function generatedClaim(pod: Pod, entry: string, { spec }: ResourceClaimTemplate): Input<ResourceClaim> {
  const { namespace, name = '' } = pod.metadata;
  return {
    metadata: {
      namespace,
      generateName: prefixOf(name, entry),
      labels: spec.metadata.labels,
      annotations: { ...spec.metadata.annotations, [POD_CLAIM_NAME]: entry },
      ownerReferences: [controllerReference('v1', 'Pod', pod)],
    },
    spec: spec.spec,
  };
}
