import type { DaemonSet, DaemonSetStatus } from '../../../api/generated/apps-v1.ts';
import type { Pod } from '../../../api/generated/core-v1.ts';
import { shareOf } from '../../../rules/share.ts';
import type { DaemonPodTracker } from './pod-tracker.ts';

export interface DaemonSetState {
  set: DaemonSet;
  /** That of its present template. */
  hash: string;
  tracker: DaemonPodTracker;
}

export interface Actions {
  /** The names of the nodes that get a pod. */
  create: string[];
  delete: Pod[];
  /** Pods that have ended. They are replaced too, but not in a tight loop. */
  ended: Pod[];
}

function maxSurgeOf({ set, tracker }: DaemonSetState): number {
  const { type, rollingUpdate } = set.spec.updateStrategy;
  return type === 'RollingUpdate' ? shareOf(tracker.desired, rollingUpdate?.maxSurge, Math.ceil) : 0;
}

export function plan(state: DaemonSetState, now: number): Actions {
  const { set, hash, tracker } = state;
  const maxSurge = maxSurgeOf(state);
  const maxUnavailable =
    shareOf(tracker.desired, set.spec.updateStrategy.rollingUpdate?.maxUnavailable, Math.ceil) || 1;
  const surges = maxSurge > 0;
  const survey = tracker.survey({ set, hash, surges }, now);
  const pending = survey.pending();
  const actions: Actions = {
    create: pending.filter(({ create }) => create).map(({ name }) => name),
    delete: pending.flatMap((node) => node.delete),
    ended: pending.flatMap(({ ended }) => ended),
  };
  for (const { name, outdated } of survey.outdated((surges ? maxSurge : maxUnavailable) - survey.counts.rolling)) {
    if (surges) actions.create.push(name);
    else if (outdated) actions.delete.push(outdated);
  }
  return actions;
}

export function planStatus(state: DaemonSetState, now: number): { status: DaemonSetStatus; requeueAfter?: number } {
  const { set, hash, tracker } = state;
  const { counts, nextAt } = tracker.survey({ set, hash, surges: maxSurgeOf(state) > 0 }, now);
  return {
    status: {
      currentNumberScheduled: counts.scheduled,
      numberMisscheduled: counts.misscheduled,
      desiredNumberScheduled: tracker.desired,
      numberReady: counts.ready,
      observedGeneration: set.metadata.generation,
      updatedNumberScheduled: counts.updated || undefined,
      numberAvailable: counts.available || undefined,
      numberUnavailable: tracker.desired - counts.available || undefined,
    },
    requeueAfter: nextAt < Infinity ? nextAt - now : undefined,
  };
}
