import type { ContainerState, ContainerStatus, Pod } from '../api/generated/core-v1.ts';
import { containersOf } from '../rules/containers.ts';
import { isPodTerminal } from '../rules/pod-status.ts';
import type { MachineInfo, NodeRuntime, Run, Sandbox } from './runtime.ts';

function runIn(
  { running, terminated }: ContainerState,
  status: ContainerStatus,
  requestedImage?: string,
): Run | undefined {
  const startedAt = (running ?? terminated)?.startedAt;
  if (!startedAt) return undefined;
  return {
    id: terminated?.containerID ?? status.containerID ?? '',
    image: { name: status.image, id: status.imageID, bytes: 0 },
    requestedImage,
    restartCount: status.restartCount,
    streak: status.restartCount,
    startedAt: Date.parse(startedAt),
    exit: terminated && {
      code: terminated.exitCode,
      reason: terminated.reason ?? '',
      message: terminated.message ?? '',
      finishedAt: Date.parse(terminated.finishedAt ?? startedAt),
    },
  };
}

const statusesOf = ({ status }: Pod): ContainerStatus[] =>
  [status.initContainerStatuses, status.containerStatuses, status.ephemeralContainerStatuses].flatMap(
    (list) => list ?? [],
  );

/** Such as `containerd`. It begins the id of each container. */
export const runtimeNameOf = ({ info }: MachineInfo): string => info.containerRuntimeVersion.split(':')[0] ?? '';

/** Whether the pod's status tells of containers that another runtime ran. */
export function ranElsewhere(pod: Pod, runtime: Pick<NodeRuntime, 'machine' | 'simulates'>): boolean {
  return statusesOf(pod).some(({ name, containerID }) => {
    if (!containerID) return false;
    const isSimulated = containersOf(pod).some((each) => each.name === name && runtime.simulates?.(each));
    return !containerID.startsWith(`${isSimulated ? 'simulated' : runtimeNameOf(runtime.machine)}://`);
  });
}

/** What a pod's status says of its containers, for a runtime that keeps no other record across a restart. */
export function recoverSandbox(pod: Pod, machine: MachineInfo): Sandbox | undefined {
  const { status } = pod;
  if (!status.podIP || isPodTerminal(pod) || ranElsewhere(pod, { machine })) return undefined;
  const containers = containersOf(pod);
  const runs = new Map<string, Run>();
  for (const each of statusesOf(pod)) {
    const image = containers.find(({ name }) => name === each.name)?.image;
    const [latest, previous] = [each.state, each.lastState].flatMap((state) => runIn(state, each, image) ?? []);
    if (latest) runs.set(each.name, { ...latest, previous });
  }
  // With no container to tell whose the address is, the pod is given one afresh unless it is of this runtime's sort.
  if (runs.size === 0 && status.podIP.startsWith('127.') !== machine.address.startsWith('127.')) return undefined;
  return { ready: true, address: status.podIP, runs };
}
