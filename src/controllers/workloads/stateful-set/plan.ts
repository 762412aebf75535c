import type { ControllerRevision, StatefulSet, StatefulSetStatus } from '../../../api/generated/apps-v1.ts';
import type { Pod } from '../../../api/generated/core-v1.ts';
import { availableAt, isPodReady, isPodTerminal } from '../../../rules/pod-status.ts';
import { REVISION_HASH } from '../history.ts';
import { BURST } from '../pod-control.ts';
import { firstOrdinal, isWanted, mountsItsClaims, ordinalOf, podFor } from './members.ts';

export interface StatefulSetState {
  set: StatefulSet;
  pods: readonly Pod[];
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

export const revisionOf = ({ metadata }: Pod): string | undefined => metadata.labels?.[REVISION_HASH];

const isUp = (pod: Pod): boolean => pod.status.phase === 'Running' && isPodReady(pod);

export function plan({ set, pods, current, update }: StatefulSetState, now: number): Actions {
  const { replicas = 1, podManagementPolicy, updateStrategy, minReadySeconds } = set.spec;
  const actions: Actions = { create: [], delete: [], remount: [] };
  const inOrder = podManagementPolicy !== 'Parallel';
  const isGoing = (pod: Pod): boolean => pod.metadata.deletionTimestamp !== undefined;
  const isSound = (pod: Pod | undefined): boolean =>
    !!pod && isUp(pod) && availableAt(pod, minReadySeconds) <= now && !isGoing(pod);
  const ordinal = (pod: Pod): number => ordinalOf(set, pod) ?? 0;
  const byPlace: (Pod | undefined)[] = [];
  for (const pod of pods) if (isWanted(set, pod)) byPlace[ordinal(pod) - firstOrdinal(set)] = pod;
  const isRolling = updateStrategy.type === 'RollingUpdate';
  const partition = updateStrategy.rollingUpdate?.partition;
  const heldBack = isRolling ? (partition ?? set.status.currentReplicas ?? 0) : 0;

  for (let place = 0; place < replicas && actions.create.length < BURST; place++) {
    const pod = byPlace[place];
    if (!pod) actions.create.push(podFor(set, firstOrdinal(set) + place, place < heldBack ? current : update));
    else if (isPodTerminal(pod) && !isGoing(pod)) actions.delete.push(pod);
    if (inOrder && !isSound(pod)) return actions;
    if (pod && !isGoing(pod) && !isPodTerminal(pod) && !mountsItsClaims(set, pod)) actions.remount.push(pod);
    // Upstream takes parallel pods in batches of 1, 2, 4 and so on, and stops after one that has a failure.
    if (actions.remount.length > 0 && (inOrder || Number.isInteger(Math.log2(place + 2)))) return actions;
  }
  if (actions.remount.length > 0) return actions;

  const condemned = pods.filter((pod) => !isWanted(set, pod)).sort((a, b) => ordinal(b) - ordinal(a));
  for (const pod of condemned) {
    // In order, a pod that is down may go only if none below it is down too.
    const mayGo = !inOrder || isSound(pod) || condemned.findLast((each) => !isSound(each)) === pod;
    if (mayGo && !isGoing(pod)) actions.delete.push(pod);
    if (inOrder) return actions;
  }

  for (let place = replicas - 1; isRolling && place >= (partition ?? 0); place--) {
    const pod = byPlace[place];
    const isOutdated = pod && revisionOf(pod) !== update.metadata.name;
    if (isOutdated && !isGoing(pod) && !isPodTerminal(pod)) actions.delete.push(pod);
    if (isOutdated || !isSound(pod)) break;
  }
  return actions;
}

export function planStatus(
  { set, pods, current, update }: StatefulSetState,
  now: number,
): { status: StatefulSetStatus; requeueAfter?: number } {
  const { replicas = 1, minReadySeconds, updateStrategy } = set.spec;
  const dues = pods.filter(isUp).map((pod) => availableAt(pod, minReadySeconds));
  const countOf = ({ metadata }: ControllerRevision): number =>
    pods.filter((pod) => !pod.metadata.deletionTimestamp && revisionOf(pod) === metadata.name).length;
  const isDone = updateStrategy.type === 'RollingUpdate' && Math.min(countOf(update), dues.length) >= replicas;
  const settled = isDone ? update : current;
  const waits = dues.filter((due) => due > now && due < Infinity).map((due) => due - now);
  return {
    status: {
      observedGeneration: set.metadata.generation,
      replicas: pods.length,
      readyReplicas: dues.length || undefined,
      currentReplicas: countOf(settled) || undefined,
      updatedReplicas: countOf(update) || undefined,
      currentRevision: settled.metadata.name,
      updateRevision: update.metadata.name,
      availableReplicas: dues.filter((due) => due <= now).length,
    },
    requeueAfter: waits.length > 0 ? waits.reduce((a, b) => Math.min(a, b)) : undefined,
  };
}
