import type { ContainerState, ContainerStateWaiting, ContainerStatus, Pod } from '../api/generated/core-v1.ts';
import { formatDuration, formatTime } from '../api/time.ts';
import { describePod } from '../rules/containers.ts';
import type { Run } from '../runtime/runtime.ts';
import { isReady, isStarted, type Member, restartDelay, restarts } from './life-cycle.ts';

export const NEVER_STARTED: ContainerState = {
  terminated: {
    exitCode: 137,
    reason: 'ContainerStatusUnknown',
    message: 'The container could not be located when the pod was terminated',
    startedAt: null,
    finishedAt: null,
  },
};

function stateOf(run: Run | undefined): ContainerState {
  if (!run) return {};
  const startedAt = formatTime(run.startedAt);
  if (!run.exit) return { running: { startedAt } };
  const { code: exitCode, reason, message, finishedAt } = run.exit;
  return {
    terminated: {
      exitCode,
      reason,
      message: message || undefined,
      startedAt,
      finishedAt: formatTime(finishedAt),
      containerID: run.id,
    },
  };
}

function waitingOf(member: Member, pod: Pod, ending: boolean): ContainerStateWaiting | undefined {
  const { run, startFailure, container } = member;
  if (startFailure && !ending) return { reason: startFailure.reason, message: startFailure.message };
  if (!run) return { reason: pod.spec.initContainers ? 'PodInitializing' : 'ContainerCreating' };
  const delay = !ending && restarts(member, pod) ? restartDelay(member) : 0;
  if (delay === 0) return undefined;
  const message = `back-off ${formatDuration(delay)} restarting failed container=${container.name} pod=${describePod(pod)}`;
  return { reason: 'CrashLoopBackOff', message };
}

function userOf({ container }: Member, { spec: { securityContext } }: Pod): ContainerStatus['user'] {
  const uid = container.securityContext?.runAsUser ?? securityContext?.runAsUser ?? 0;
  const gid = container.securityContext?.runAsGroup ?? securityContext?.runAsGroup ?? 0;
  const groups = [gid, securityContext?.fsGroup ?? gid, ...(securityContext?.supplementalGroups ?? [])];
  return { linux: { uid, gid, supplementalGroups: [...new Set(groups)] } };
}

/** `isPossible` is absent if nothing is mounted. */
function recursionOf(wanted: string | undefined, isPossible: boolean | undefined): string {
  const isEnabled = wanted === 'Enabled' ? isPossible !== false : wanted === 'IfPossible' && isPossible;
  return isEnabled ? 'Enabled' : 'Disabled';
}

export function containerStatus(member: Member, pod: Pod, ending: boolean, canRecurse?: boolean): ContainerStatus {
  const { role, container, run } = member;
  const waiting = waitingOf(member, pod, ending);
  const ephemeral = role === 'ephemeral';
  return {
    name: container.name,
    state: waiting ? { waiting } : stateOf(run),
    lastState: stateOf(waiting ? run : run?.previous),
    ready: role === 'init' ? run?.exit?.code === 0 : isReady(member) && !ephemeral,
    restartCount: run?.restartCount ?? 0,
    image: run?.image.name ?? container.image ?? '',
    imageID: run?.image.id ?? '',
    containerID: run?.id,
    started: ephemeral ? undefined : isStarted(member),
    allocatedResources: run && container.resources.requests,
    resources: run && { limits: container.resources.limits, requests: container.resources.requests },
    volumeMounts: container.volumeMounts?.map(({ name, mountPath, readOnly, recursiveReadOnly }) => ({
      name,
      mountPath,
      readOnly,
      recursiveReadOnly: readOnly ? recursionOf(recursiveReadOnly, canRecurse) : undefined,
    })),
    user: run && userOf(member, pod),
  };
}
