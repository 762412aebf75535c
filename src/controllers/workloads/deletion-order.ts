import type { ContainerStatus, Pod } from '../../api/generated/core-v1.ts';
import { perObject } from '../../base/lazy.ts';
import { isSidecar } from '../../rules/pod-requests.ts';
import { isPodReady, readySince } from '../../rules/pod-status.ts';

const PHASES = ['Pending', 'Unknown', 'Running'];

const mostRestarts = (statuses: ContainerStatus[] = []): number =>
  Math.max(0, ...statuses.map(({ restartCount }) => restartCount));

/** Ages count by their power of two, so that pods of about the same age are picked at random, by uid. */
const magnitude = (since: number | undefined, now: number): number =>
  since === undefined || !(now > since) ? -1 : Math.floor(Math.log2((now - since) * 1e6));

/** What does not change with time or with other pods. */
const traitsOf = perObject((pod: Pod) => {
  const { metadata, spec, status } = pod;
  const sidecars = spec.initContainers?.filter(isSidecar).map(({ name }) => name);
  return {
    phase: Math.max(0, PHASES.indexOf(status.phase ?? '')),
    isReady: isPodReady(pod),
    cost: Number(metadata.annotations?.['controller.kubernetes.io/pod-deletion-cost']) || 0,
    readyAt: readySince(pod),
    restarts: mostRestarts(status.containerStatuses),
    sidecarRestarts: mostRestarts(status.initContainerStatuses?.filter(({ name }) => sidecars?.includes(name))),
    createdAt: Date.parse(metadata.creationTimestamp ?? ''),
  };
});

export interface Ranked {
  pod: Pod;
  /** Compared item by item; the lower goes first. */
  merits: number[];
}

/** `crowding` is how many active pods the workload has on the pod's node. */
export function rank(pod: Pod, crowding: number, now: number): Ranked {
  const { phase, isReady, cost, readyAt, restarts, sidecarRestarts, createdAt } = traitsOf(pod);
  const merits = [
    pod.spec.nodeName ? 1 : 0,
    phase,
    isReady ? 1 : 0,
    cost,
    -crowding,
    magnitude(readyAt, now),
    -restarts,
    -sidecarRestarts,
    magnitude(createdAt, now),
  ];
  return { pod, merits };
}

/** When an age of the pod next changes its magnitude. */
export function rankHoldsUntil(pod: Pod, now: number): number {
  const { readyAt, createdAt } = traitsOf(pod);
  const endOf = (since = Number.NaN): number => {
    if (Number.isNaN(since)) return Infinity;
    return now > since ? since + 2 ** (magnitude(since, now) + 1) / 1e6 : since;
  };
  return Math.min(endOf(readyAt), endOf(createdAt));
}

export function compareRanks(a: Ranked, b: Ranked): number {
  const first = a.merits.findIndex((merit, index) => merit !== b.merits[index]);
  if (first >= 0) return (a.merits[first] ?? 0) - (b.merits[first] ?? 0);
  return (a.pod.metadata.uid ?? '') < (b.pod.metadata.uid ?? '') ? -1 : 1;
}

/** The `count` pods that would be missed least, in that order. */
export function inDeletionOrder(pods: readonly Pod[], now: number, count = Infinity): Pod[] {
  // Only the best so far are ever sorted, so that choosing a few of many takes one pass.
  let chosen: Ranked[] = [];
  let worst: Ranked | undefined;
  for (const pod of pods) {
    const ranked = rank(pod, 0, now);
    if (worst && compareRanks(ranked, worst) > 0) continue;
    if (chosen.push(ranked) < 2 * count) continue;
    chosen = chosen.sort(compareRanks).slice(0, count);
    worst = chosen.at(-1);
  }
  return chosen
    .sort(compareRanks)
    .slice(0, count)
    .map(({ pod }) => pod);
}
