// Which volumes a kubelet keeps in memory, and how large it lets them grow.
import type { PodSpec, Volume } from '../../api/generated/core-v1.ts';
import { quote } from '../../api/go-format.ts';
import { wholeValue } from '../../api/quantity.ts';
import { podRequests } from '../../rules/pod-requests.ts';
import type { MachineInfo } from '../../runtime/runtime.ts';

/** Throws for a medium that is neither disk nor memory. */
export function isInMemory({ emptyDir, secret, projected, downwardAPI }: Volume): boolean {
  const medium = emptyDir?.medium;
  if (medium && /^HugePages(-|$)/.test(medium))
    throw new Error(`Coracle's nodes have no huge pages, which the medium ${quote(medium)} needs`);
  if (medium && medium !== 'Memory') throw new Error(`unknown storage medium ${quote(medium)}`);
  return Boolean(medium || secret || projected || downwardAPI);
}

/** Zero unless the pod has a limit of its own, or every container has one. Limits add up as requests do. */
function memoryLimitOf(spec: PodSpec): number {
  const own = spec.resources?.limits?.memory;
  if (own) return wholeValue(own) + wholeValue(spec.overhead?.memory);
  const [initContainers = [], containers = []] = [spec.initContainers, spec.containers].map((list) =>
    list?.map((container) => ({ ...container, resources: { requests: container.resources.limits } })),
  );
  if (![...initContainers, ...containers].every(({ resources }) => wholeValue(resources.requests?.memory) > 0))
    return 0;
  return podRequests({ ...spec, resources: undefined, initContainers, containers }).get('memory') ?? 0;
}

export function tmpfsBytes({ emptyDir }: Volume, spec: PodSpec, { capacity }: MachineInfo): number {
  const limits = [wholeValue(capacity.memory), memoryLimitOf(spec), wholeValue(emptyDir?.sizeLimit ?? undefined)];
  return Math.min(...limits.filter((bytes) => bytes > 0));
}
