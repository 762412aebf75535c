import type { ContainerState, ContainerStatus, Pod } from '../api/generated/core-v1.ts';
import { containersOf } from '../rules/containers.ts';
import { isPodTerminal } from '../rules/pod-status.ts';
import type { Run, Sandbox } from './runtime.ts';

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

/** What a pod's status says of its containers, for a runtime that keeps no other record across a restart. */
export function recoverSandbox(pod: Pod): Sandbox | undefined {
  const { status } = pod;
  if (!status.podIP || isPodTerminal(pod)) return undefined;
  const containers = containersOf(pod);
  const statuses = [status.initContainerStatuses, status.containerStatuses, status.ephemeralContainerStatuses];
  const runs = new Map<string, Run>();
  for (const each of statuses.flatMap((list) => list ?? [])) {
    const image = containers.find(({ name }) => name === each.name)?.image;
    const [latest, previous] = [each.state, each.lastState].flatMap((state) => runIn(state, each, image) ?? []);
    if (latest) runs.set(each.name, { ...latest, previous });
  }
  return { ready: true, address: status.podIP, runs };
}
