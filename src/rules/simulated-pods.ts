// How a pod's status shows that nothing really ran.
import type { ContainerStatus, Pod } from '../api/generated/core-v1.ts';

/** On a node whose network routes its own pod range, simulated pods are in this one. It is reserved, and leads nowhere. */
export const UNROUTED_POD_CIDR = '240.244.0.0/16';

export const isUnrouted = (address: string): boolean => address.startsWith('240.244.');

export const isSimulatedContainer = ({ containerID }: ContainerStatus): boolean =>
  containerID?.startsWith('simulated://') ?? false;

/** Whether only simulated containers are behind `status.podIP`. The node writes the two together. */
export function isSimulatedPod({ status: { containerStatuses = [], initContainerStatuses = [] } }: Pod): boolean {
  const serving = [...containerStatuses, ...initContainerStatuses.filter(({ state }) => state.running)];
  return serving.length > 0 && serving.every(isSimulatedContainer);
}
