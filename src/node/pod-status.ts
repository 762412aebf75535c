import type { ContainerStatus, Pod, PodCondition, PodStatus } from '../api/generated/core-v1.ts';
import { formatTime } from '../api/time.ts';
import { findCondition, stamped } from '../rules/conditions.ts';
import { RESIZE_PENDING } from '../rules/pod-resize.ts';
import { isPodTerminal } from '../rules/pod-status.ts';
import type { Refusal } from './admission.ts';
import { containerStatus, NEVER_STARTED } from './container-status.ts';
import {
  deadlineOf,
  hasFinished,
  isEnding,
  isInitializer,
  isReady,
  isRunning,
  type Member,
  membersOf,
  type PodState,
  pendingInitializers,
} from './life-cycle.ts';

export const EVICTED = 'Evicted';

const OVERDUE = {
  reason: 'DeadlineExceeded',
  message: 'Pod was active on the node longer than the specified deadline',
};

type Verdict = Pick<PodCondition, 'status' | 'reason' | 'message'> & { lastProbeTime?: string };

const YES: Verdict = { status: 'True' };
const no = (reason?: string, message?: string): Verdict => ({ status: 'False', reason, message });
const names = (members: Member[]): string => `[${members.map(({ container }) => container.name).join(' ')}]`;

function phaseOf(pod: Pod, members: Member[], ending: boolean, overdue: boolean): string | undefined {
  if (isPodTerminal(pod)) return pod.status.phase;
  const mains = members.filter(({ role }) => role === 'main');
  if (!ending || members.some(isRunning)) return mains.every(({ run }) => run) ? 'Running' : 'Pending';
  return !overdue && mains.every(({ run }) => run?.exit?.code === 0) ? 'Succeeded' : 'Failed';
}

function containersReady(members: Member[], phase?: string): Verdict {
  if (phase === 'Succeeded') return no('PodCompleted');
  if (phase === 'Failed') return no('PodFailed');
  const unready = members.filter((member) => ['sidecar', 'main'].includes(member.role) && !isReady(member));
  return unready.length > 0 ? no('ContainersNotReady', `containers with unready status: ${names(unready)}`) : YES;
}

function gatesReady({ spec, status }: Pod): Verdict {
  const complaints = (spec.readinessGates ?? []).flatMap(({ conditionType }) => {
    const gate = findCondition(status.conditions, conditionType);
    if (!gate) return `corresponding condition of pod readiness gate "${conditionType}" does not exist.`;
    if (gate.status === 'True') return [];
    return `the status of pod readiness gate "${conditionType}" is not "True", but ${gate.status}`;
  });
  return complaints.length > 0 ? no('ReadinessGatesNotReady', complaints.join(', ')) : YES;
}

function conditionsOf(
  { pod, sandbox, pendingResize }: PodState,
  members: Member[],
  phase: string | undefined,
  now: number,
): PodCondition[] {
  const pending = pendingInitializers(members);
  const isUnstarted = members.some(({ role, run }) => role === 'main' && !run);
  // To a kubelet such a pod is still pending, and it changes only the phase.
  const isCutShort = pod.metadata.deletionTimestamp && isUnstarted && !hasFinished(members, pod);
  const ready = containersReady(members, isCutShort ? 'Pending' : phase);
  const probedAt = findCondition(pod.status.conditions, RESIZE_PENDING)?.lastProbeTime ?? formatTime(now);
  const verdicts: Record<string, Verdict> = {
    ...(pendingResize && { [RESIZE_PENDING]: { ...YES, ...pendingResize, lastProbeTime: probedAt } }),
    PodReadyToStartContainers: sandbox?.ready ? YES : no(),
    Initialized:
      pending.length > 0
        ? no('ContainersNotInitialized', `containers with incomplete status: ${names(pending)}`)
        : { ...YES, reason: phase === 'Succeeded' ? 'PodCompleted' : undefined },
    Ready: ready === YES ? gatesReady(pod) : ready,
    ContainersReady: ready,
    PodScheduled: YES,
  };
  const { conditions = [] } = pod.status;
  const shared = { observedGeneration: pod.metadata.generation, lastProbeTime: null };
  return [
    ...conditions.filter(({ type }) => type !== RESIZE_PENDING && !Object.hasOwn(verdicts, type)),
    ...Object.entries(verdicts).map(([type, verdict]) => stamped(conditions, { type, ...shared, ...verdict }, now)),
  ];
}

/** Of a pod that has ended, the containers whose turn had come and which never ran. */
function neverStarted(members: Member[]): Member[] {
  const isInitialized = pendingInitializers(members).length === 0;
  const due = isInitialized ? members.filter(({ role }) => role === 'main') : members.slice(0, 1);
  return due.filter(({ run }) => !run);
}

/** The status of a pod whose containers went with another runtime, and which may not start them over. */
export function lostStatus({ status }: Pod, now: number): PodStatus {
  const ended = (each: ContainerStatus): ContainerStatus =>
    each.state.terminated ? each : { ...each, state: NEVER_STARTED, ready: false, started: false };
  const unready = (each: PodCondition): PodCondition =>
    ['Ready', 'ContainersReady', 'PodReadyToStartContainers'].includes(each.type)
      ? stamped(status.conditions, { ...each, ...no('PodFailed') }, now)
      : each;
  return {
    ...status,
    phase: 'Failed',
    reason: 'RuntimeChanged',
    message: 'The node was restarted on another container runtime',
    conditions: status.conditions?.map(unready),
    initContainerStatuses: status.initContainerStatuses?.map(ended),
    containerStatuses: status.containerStatuses?.map(ended),
    ephemeralContainerStatuses: status.ephemeralContainerStatuses?.map(ended),
  };
}

/** The status that describes what the runtime shows. What others have written there is kept. */
export function podStatus(state: PodState, hostIP: string, now: number): PodStatus {
  const { pod, sandbox, eviction } = state;
  const members = membersOf(state);
  const ending = isEnding(state, members, now);
  const overdue = !isPodTerminal(pod) && now >= deadlineOf(pod, now);
  const phase = phaseOf(pod, members, ending, overdue);
  const lost = phase === 'Failed' ? neverStarted(members) : [];
  const podIP = sandbox?.address ?? pod.status.podIP;
  const statuses = (wanted: (member: Member) => boolean): ContainerStatus[] | undefined => {
    const list = members.filter(wanted).map((member) => {
      const status = containerStatus(member, pod, ending, sandbox?.recursiveReadOnly);
      return lost.includes(member) ? { ...status, state: NEVER_STARTED } : status;
    });
    return list.length > 0 ? list : undefined;
  };
  return {
    ...pod.status,
    ...(overdue && OVERDUE),
    // To a kubelet, an evicted pod whose containers all end with 0 has simply succeeded.
    ...(eviction && phase === 'Failed' && { reason: EVICTED, message: eviction }),
    observedGeneration: pod.metadata.generation,
    phase,
    conditions: conditionsOf(state, members, phase, now),
    hostIP,
    hostIPs: [{ ip: hostIP }],
    podIP,
    podIPs: podIP ? [{ ip: podIP }] : undefined,
    startTime: pod.status.startTime ?? formatTime(now),
    initContainerStatuses: statuses(isInitializer),
    containerStatuses: statuses(({ role }) => role === 'main')?.sort((a, b) => (a.name < b.name ? -1 : 1)),
    ephemeralContainerStatuses: statuses(({ role }) => role === 'ephemeral'),
  };
}

export const rejectedStatus = ({ metadata, status }: Pod, { reason, message }: Refusal, now: number): PodStatus => ({
  phase: 'Failed',
  reason,
  message: `Pod was rejected: ${message}`,
  qosClass: status.qosClass,
  observedGeneration: metadata.generation,
  startTime: formatTime(now),
});
