import type { PodSpec, ResourceRequirements } from '../api/generated/core-v1.ts';
import { nanosOf } from '../api/quantity.ts';

export type QosClass = 'BestEffort' | 'Burstable' | 'Guaranteed';

const positive = (quantity: string | undefined): bigint => {
  const nanos = nanosOf(quantity);
  return nanos > 0n ? nanos : 0n;
};

/** Only CPU and memory count, and resources set for the whole pod stand in for those of its containers. */
export function qosClass(spec: PodSpec): QosClass {
  const stanzas: ResourceRequirements[] = spec.resources
    ? [spec.resources]
    : [...(spec.containers ?? []), ...(spec.initContainers ?? [])].map(({ resources }) => resources);
  let asksForAny = false;
  let guaranteed = true;
  for (const name of ['cpu', 'memory']) {
    let slack = 0n;
    for (const { requests, limits } of stanzas) {
      const request = positive(requests?.[name]);
      const limit = positive(limits?.[name]);
      asksForAny ||= request > 0n || limit > 0n;
      guaranteed &&= limit > 0n;
      slack += limit - request;
    }
    guaranteed &&= slack === 0n;
  }
  if (!asksForAny) return 'BestEffort';
  return guaranteed ? 'Guaranteed' : 'Burstable';
}
