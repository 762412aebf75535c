import type { ControllerRevision, StatefulSet, StatefulSetStatus } from '../../../api/generated/apps-v1.ts';
import type { Pod } from '../../../api/generated/core-v1.ts';
import { isPodTerminal } from '../../../rules/pod-status.ts';
import { shareOf } from '../../../rules/share.ts';
import { BURST } from '../pod-control.ts';
import { firstOrdinal, mountsItsClaims, podFor } from './members.ts';
import { isTerminating, revisionOf, type StatefulPodTracker } from './pod-tracker.ts';

export interface StatefulSetState {
  set: StatefulSet;
  tracker: StatefulPodTracker;
  /** The revision that the set is leaving, and the one that it is moving to. */
  current: ControllerRevision;
  update: ControllerRevision;
}

export interface Actions {
  create: Pod[];
  delete: Pod[];
  /** Pods that lack their claims. The API refuses to add those, so the set goes no further until they are deleted. */
  remount: Pod[];
}

/** Upstream takes parallel pods in batches of 1, 2, 4 and so on, and stops after one that has a failure. */
const endOfBatch = (place: number): number => 2 ** Math.ceil(Math.log2(place + 2)) - 2;

/** From the highest, as many old pods as may be down at once, less those that already are. */
function rolledTogether({ set, tracker, update }: StatefulSetState, allowed: number, now: number): Pod[] {
  const pods = Array.from({ length: set.spec.replicas ?? 1 }, (_, place) => tracker.at(place));
  const down = pods.filter((pod) => !tracker.isSound(pod, now)).length;
  return pods
    .slice(set.spec.updateStrategy.rollingUpdate?.partition ?? 0)
    .filter(
      (pod): pod is Pod =>
        !!pod && revisionOf(pod) !== update.metadata.name && !isTerminating(pod) && !isPodTerminal(pod),
    )
    .reverse()
    .slice(0, Math.max(0, allowed - down));
}

export function plan(state: StatefulSetState, now: number): Actions {
  const { set, tracker, current, update } = state;
  const { podManagementPolicy, updateStrategy } = set.spec;
  const actions: Actions = { create: [], delete: [], remount: [] };
  const inOrder = podManagementPolicy !== 'Parallel';
  const isSound = (pod: Pod): boolean => tracker.isSound(pod, now);
  const isRolling = updateStrategy.type === 'RollingUpdate';
  const partition = updateStrategy.rollingUpdate?.partition;
  const heldBack = isRolling ? (partition ?? set.status.currentReplicas ?? 0) : 0;

  let lastPlace = Infinity;
  for (const place of tracker.unsettledPlaces(now)) {
    if (place > lastPlace || actions.create.length === BURST) break;
    const pod = tracker.at(place);
    if (!pod) actions.create.push(podFor(set, firstOrdinal(set) + place, place < heldBack ? current : update));
    else if (isPodTerminal(pod) && !isTerminating(pod)) actions.delete.push(pod);
    else if ((inOrder ? isSound(pod) : !isTerminating(pod)) && !mountsItsClaims(set, pod)) {
      actions.remount.push(pod);
      lastPlace = Math.min(lastPlace, endOfBatch(place));
    }
    if (inOrder) return actions;
  }
  if (actions.remount.length > 0) return actions;

  for (const pod of tracker.condemned()) {
    // In order, a pod that is down may go only if none below it is down too.
    const mayGo = (): boolean =>
      !inOrder || isSound(pod) || [...tracker.condemned()].findLast((each) => !isSound(each)) === pod;
    if (!isTerminating(pod) && mayGo()) actions.delete.push(pod);
    if (inOrder) return actions;
  }

  const maxUnavailable = updateStrategy.rollingUpdate?.maxUnavailable;
  if (isRolling && maxUnavailable !== undefined) {
    const allowed = shareOf(set.spec.replicas ?? 1, maxUnavailable, Math.floor) || 1;
    return { ...actions, delete: [...actions.delete, ...rolledTogether(state, allowed, now)] };
  }
  const place = isRolling ? tracker.nextToRoll(update.metadata.name ?? '', now) : -1;
  const pod = place >= (partition ?? 0) ? tracker.at(place) : undefined;
  if (pod && revisionOf(pod) !== update.metadata.name && !isTerminating(pod) && !isPodTerminal(pod))
    actions.delete.push(pod);
  return actions;
}

export function planStatus(
  { set, tracker, current, update }: StatefulSetState,
  now: number,
): { status: StatefulSetStatus; requeueAfter?: number } {
  const { replicas = 1, updateStrategy } = set.spec;
  const { ready, available, nextAt } = tracker.readiness.at(now);
  const countOf = ({ metadata }: ControllerRevision): number => tracker.countOf(metadata.name).staying;
  const isDone = updateStrategy.type === 'RollingUpdate' && Math.min(countOf(update), ready) >= replicas;
  const settled = isDone ? update : current;
  return {
    status: {
      observedGeneration: set.metadata.generation,
      replicas: tracker.size,
      readyReplicas: ready || undefined,
      currentReplicas: countOf(settled) || undefined,
      updatedReplicas: countOf(update) || undefined,
      currentRevision: settled.metadata.name,
      updateRevision: update.metadata.name,
      availableReplicas: available,
    },
    requeueAfter: nextAt < Infinity ? nextAt - now : undefined,
  };
}
