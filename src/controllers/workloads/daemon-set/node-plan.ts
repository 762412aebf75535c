// What a DaemonSet has to do on one node.
import type { DaemonSet } from '../../../api/generated/apps-v1.ts';
import type { Pod } from '../../../api/generated/core-v1.ts';
import { availableAt, isPodActive, isPodReady, isPodTerminal } from '../../../rules/pod-status.ts';
import { type Fit, isCurrent } from './daemon-pod.ts';

export interface Rollout {
  set: DaemonSet;
  /** That of its present template. */
  hash: string;
  /** A new pod comes before the old one goes. */
  surges: boolean;
}

export interface Steps {
  create: boolean;
  delete: Pod[];
  /** Pods that have ended. They are replaced too, but not in a tight loop. */
  ended: Pod[];
  /** An old pod that works, and so is replaced only as far as the strategy allows. */
  outdated?: Pod;
  /** The node uses up one of `maxSurge`, or else of `maxUnavailable`. */
  isRolling: boolean;
}

export const COUNTS = ['scheduled', 'misscheduled', 'ready', 'updated', 'available', 'rolling'] as const;
export type Counts = Record<(typeof COUNTS)[number], number>;

export interface NodePlan extends Steps {
  counts: Counts;
  /** When one of its pods becomes available. */
  nextAt: number;
}

/** Those that are bound come first, and then the oldest. */
const rank = ({ metadata, spec }: Pod): string =>
  `${spec.nodeName ? 0 : 1}${metadata.creationTimestamp}${metadata.name}`;

function stepsFor({ set, hash, surges }: Rollout, fit: Fit | undefined, pods: readonly Pod[], now: number): Steps {
  const steps: Steps = { create: false, delete: [], ended: [], isRolling: false };
  const staying = pods.filter(({ metadata }) => !metadata.deletionTimestamp);
  const active = staying.filter(isPodActive);
  if (!fit) return { ...steps, delete: active.filter(({ spec }) => !spec.nodeName) };
  if (fit === 'leave') return { ...steps, delete: staying };

  const isAvailable = (pod: Pod | undefined): boolean => !!pod && availableAt(pod, set.spec.minReadySeconds) <= now;
  const candidates = surges ? active : active.slice(0, 1);
  const fresh = candidates.find((pod) => isCurrent(set, hash, pod));
  const old = candidates.find((pod) => !isCurrent(set, hash, pod));
  steps.ended = staying.filter(isPodTerminal);
  steps.delete = active.filter((pod) => pod !== fresh && pod !== old);
  steps.create = fit === 'run' && (surges ? active : pods).length === 0;
  if (set.spec.updateStrategy.type !== 'RollingUpdate') return steps;

  if (!surges) {
    steps.isRolling = !isAvailable(fresh ?? old) && (fit === 'run' || pods.length > 0);
    if (old && isAvailable(old)) steps.outdated = old;
    else if (old) steps.delete.push(old);
  } else if (old && (fit === 'stay' || (fresh && (isAvailable(fresh) || !isPodReady(old))))) steps.delete.push(old);
  else if (old && fresh) steps.isRolling = true;
  else if (old && isAvailable(old)) steps.outdated = old;
  else if (old) steps.create = true;
  return steps;
}

/** There is no `fit` for pods that are meant for a node which does not exist. */
export function planNode(rollout: Rollout, fit: Fit | undefined, all: readonly Pod[], now: number): NodePlan {
  const { set, hash } = rollout;
  const pods = all
    .filter((pod) => !(isPodTerminal(pod) && pod.metadata.deletionTimestamp))
    .sort((a, b) => (rank(a) < rank(b) ? -1 : 1));
  const steps = stepsFor(rollout, fit, pods, now);
  const dueOf = (pod: Pod): number => availableAt(pod, set.spec.minReadySeconds);
  const placed = fit === 'run' ? pods[0] : undefined;
  const counts = {
    scheduled: placed ? 1 : 0,
    misscheduled: fit && fit !== 'run' && pods.length > 0 ? 1 : 0,
    ready: placed && isPodReady(placed) ? 1 : 0,
    updated: placed && isCurrent(set, hash, placed) ? 1 : 0,
    available: placed && dueOf(placed) <= now ? 1 : 0,
    rolling: steps.isRolling ? 1 : 0,
  };
  const nextAt = all.map(dueOf).reduce((soonest, due) => (due > now ? Math.min(soonest, due) : soonest), Infinity);
  return { ...steps, counts, nextAt };
}
