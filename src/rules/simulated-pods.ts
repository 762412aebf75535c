// How a pod's status shows that nothing really ran.
import type { ContainerStatus, Pod } from '../api/generated/core-v1.ts';

/** Where pod ranges are routed, simulated pods are in 240.0.0.0/8 instead. It is reserved, and leads nowhere. */
export const unrouted = (cidr: string): string => cidr.replace(/^\d+/, '240');

export const isUnrouted = (address: string): boolean => address.startsWith('240.');

export const isSimulatedContainer = ({ containerID }: ContainerStatus): boolean =>
  containerID?.startsWith('simulated://') ?? false;

/** Whether only simulated containers are behind `status.podIP`. The node writes the two together. */
export function isSimulatedPod({ status: { containerStatuses = [], initContainerStatuses = [] } }: Pod): boolean {
  const serving = [...containerStatuses, ...initContainerStatuses.filter(({ state }) => state.running)];
  return serving.length > 0 && serving.every(isSimulatedContainer);
}
