// The decisions of a pod's life on its node, with no effects.

import type { Container, Pod } from '../api/generated/core-v1.ts';
import { backOffDelay } from '../base/back-off.ts';
import { isSidecar } from '../rules/pod-requests.ts';
import { isPodTerminal } from '../rules/pod-status.ts';
import { restartsAfter } from '../rules/restart-policy.ts';
import type { Run, Sandbox } from '../runtime/runtime.ts';
import type { Refusal } from './admission.ts';

const BACK_OFF = { firstMs: 10_000, longestMs: 300_000 };
/** A run that lasts this long clears the back-off. */
const STABLE_MS = 600_000;
/** How long a failed pull shows as such, before it shows as a back-off. */
const PULL_ERROR_MS = 1000;

/** A container that could not be started, as when its image cannot be pulled. */
export interface StartFailure {
  reason: string;
  message: string;
  count: number;
  at: number;
  /** As the spec named it then. Another image is tried at once. */
  image?: string;
}

export interface PodState {
  pod: Pod;
  sandbox?: Sandbox;
  /** By container name. */
  startFailures?: ReadonlyMap<string, StartFailure>;
  /** Why the pod has not been given the resources that it last asked for. */
  pendingResize?: Refusal;
  /** The ids of the runs that must end for their container to have its new resources. */
  resizedRuns?: readonly string[];
  /** Why the node is evicting the pod. */
  eviction?: string;
}

/** One container of a pod, with what has become of it. */
export interface Member {
  role: 'init' | 'sidecar' | 'main' | 'ephemeral';
  container: Container;
  run?: Run;
  startFailure?: StartFailure;
  isResized?: boolean;
}

export type Action =
  | { type: 'createSandbox' | 'stopSandbox' }
  | { type: 'start'; member: Member; restartCount: number; streak: number }
  | { type: 'stop'; member: Member; message: string; graceSeconds?: number | bigint };

export interface LifeCyclePlan {
  /** To be done together; then observe and plan again. */
  actions: Action[];
  /** The containers that are waiting to be restarted, or for another pull. */
  backingOff: Member[];
  /** When to plan again, even if nothing has changed. */
  wakeAt: number;
}

export function membersOf({ pod: { spec }, sandbox, startFailures, resizedRuns }: PodState): Member[] {
  const member = (role: Member['role'], container: Container): Member => {
    const startFailure = startFailures?.get(container.name);
    const run = sandbox?.runs.get(container.name);
    return {
      role,
      container,
      run,
      isResized: run && resizedRuns?.includes(run.id),
      startFailure: startFailure?.image === container.image ? startFailure : undefined,
    };
  };
  return [
    ...(spec.initContainers ?? []).map((container) => member(isSidecar(container) ? 'sidecar' : 'init', container)),
    ...(spec.containers ?? []).map((container) => member('main', container)),
    ...(spec.ephemeralContainers ?? []).map((container) => member('ephemeral', container)),
  ];
}

export const isRunning = ({ run }: Member): boolean => run !== undefined && !run.exit;

export const isStarted = (member: Member): boolean => isRunning(member) && member.run?.started !== false;
export const isReady = (member: Member): boolean => isStarted(member) && member.run?.ready !== false;

export const isInitializer = ({ role }: Member): boolean => role === 'init' || role === 'sidecar';

const isOutdated = ({ role, run, container, isResized = false }: Member): boolean =>
  role !== 'init' && run !== undefined && (isResized || run.requestedImage !== container.image);

/** It was stopped for a change in its spec, its successor has not started, and no probe would tell a kubelet so. */
export const isBeingReplaced = (member: Member): boolean =>
  isOutdated(member) && !isRunning(member) && !member.container.readinessProbe;

/** Whether a container that has ended is to run again, supposing that the pod goes on. */
export function restarts(member: Member, { spec }: Pod): boolean {
  const { role, run } = member;
  if (!run?.exit || role === 'ephemeral') return false;
  if (role === 'sidecar' || isOutdated(member)) return true;
  const code = run.exit.code || (run.failedProbe ? 1 : 0);
  return (role === 'main' || code !== 0) && restartsAfter(code, member.container, spec);
}

/** The init containers that the rest are still waiting for. Once a main container has run, there are none. */
export function pendingInitializers(members: readonly Member[]): Member[] {
  if (members.some(({ role, run }) => role === 'main' && run)) return [];
  const isDone = (member: Member): boolean =>
    member.role === 'init' ? member.run?.exit?.code === 0 : isStarted(member);
  return members.filter((member) => isInitializer(member) && !isDone(member));
}

/** Whether the pod's work is over: its main containers have ended for good, or an init container has failed for good. */
export function hasFinished(members: readonly Member[], pod: Pod): boolean {
  const isOver = (member: Member): boolean => member.run?.exit !== undefined && !restarts(member, pod);
  const failedEarly = members.some(
    (member) => member.role === 'init' && isOver(member) && member.run?.exit?.code !== 0,
  );
  return failedEarly || members.every((member) => member.role !== 'main' || isOver(member));
}

/** When the pod will have used up its `activeDeadlineSeconds`. */
export function deadlineOf({ spec, status }: Pod, now: number): number {
  const began = status.startTime ? Date.parse(status.startTime) : now;
  return began + Number(spec.activeDeadlineSeconds ?? Infinity) * 1000;
}

/** Whether nothing more is to be started. */
export function isEnding({ pod, eviction }: PodState, members: readonly Member[], now: number): boolean {
  return (
    !!eviction ||
    !!pod.metadata.deletionTimestamp ||
    isPodTerminal(pod) ||
    now >= deadlineOf(pod, now) ||
    hasFinished(members, pod)
  );
}

function streakOf(member: Member): number {
  const { run } = member;
  if (!run?.exit || isOutdated(member)) return 0;
  return run.startedAt > 0 && run.exit.finishedAt - run.startedAt >= STABLE_MS ? 0 : run.streak;
}

/** How long after its end a container is restarted: at once the first time, and then after 10 s doubling to 5 min. */
export const restartDelay = (member: Member): number => backOffDelay(BACK_OFF, streakOf(member));

/** Sidecars outlive the other containers, and stop in the reverse of their order. */
function windDown(members: readonly Member[], sandbox?: Sandbox): Action[] {
  const running = members.filter(isRunning);
  if (running.length === 0) return sandbox?.ready ? [{ type: 'stopSandbox' }] : [];
  const others = running.filter(({ role }) => role !== 'sidecar');
  const next = others.length > 0 ? others : running.slice(-1);
  return next.map((member) => ({ type: 'stop', member, message: `Stopping container ${member.container.name}` }));
}

export function plan(state: PodState, now: number): LifeCyclePlan {
  const { pod, sandbox } = state;
  const members = membersOf(state);
  if (isEnding(state, members, now)) return { actions: windDown(members, sandbox), backingOff: [], wakeAt: Infinity };

  const result: LifeCyclePlan = { actions: [], backingOff: [], wakeAt: deadlineOf(pod, now) };
  if (!sandbox?.ready) return { ...result, actions: [{ type: 'createSandbox' }] };

  const [gate] = pendingInitializers(members);
  const reached = gate ? members.slice(0, members.indexOf(gate) + 1) : members;
  for (const member of reached) {
    const { run, startFailure, container } = member;
    if (isRunning(member) && isOutdated(member)) {
      const why = member.isResized ? 'resize requires restart' : 'definition changed, will be restarted';
      const message = `Container ${container.name} ${why}`;
      result.actions.push({ type: 'stop', member, message });
    } else if (isRunning(member) && run?.failedProbe) {
      const outlook = pod.spec.restartPolicy === 'Never' ? '' : ', will be restarted';
      const message = `Container ${container.name} failed ${run.failedProbe} probe${outlook}`;
      const graceSeconds = container[`${run.failedProbe}Probe`]?.terminationGracePeriodSeconds;
      result.actions.push({ type: 'stop', member, message, graceSeconds });
    }
    if (run && !restarts(member, pod)) continue;
    const due = startFailure ? startFailure.at + backOffDelay(BACK_OFF, startFailure.count) : restartAt(member);
    if (due <= now) {
      const counts = run ? { restartCount: run.restartCount + 1, streak: streakOf(member) + 1 } : undefined;
      result.actions.push({ type: 'start', member, restartCount: 0, streak: 0, ...counts });
    } else {
      result.wakeAt = Math.min(result.wakeAt, due);
      const shownUntil = startFailure?.reason === 'ErrImagePull' ? startFailure.at + PULL_ERROR_MS : undefined;
      if (shownUntil !== undefined && shownUntil > now) result.wakeAt = Math.min(result.wakeAt, shownUntil);
      else if (!startFailure || shownUntil !== undefined) result.backingOff.push(member);
    }
  }
  return result;
}

function restartAt(member: Member): number {
  const delay = restartDelay(member);
  return delay > 0 ? (member.run?.exit?.finishedAt ?? 0) + delay : 0;
}
