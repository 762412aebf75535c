import type { ContainerStatus, Pod } from '../../api/generated/core-v1.ts';
import { isSidecar } from '../../rules/pod-requests.ts';
import { isPodActive, isPodReady, readySince } from '../../rules/pod-status.ts';

const PHASES = ['Pending', 'Unknown', 'Running'];

const mostRestarts = (statuses: ContainerStatus[] = []): number =>
  Math.max(0, ...statuses.map(({ restartCount }) => restartCount));

/** Ages count by their power of two, so that pods of about the same age are picked at random, by uid. */
const magnitude = (since: number | undefined, now: number): number =>
  since === undefined || !(now > since) ? -1 : Math.floor(Math.log2((now - since) * 1e6));

/** Compared item by item; the lower goes first. */
function merits(pod: Pod, crowding: number, now: number): number[] {
  const { metadata, spec, status } = pod;
  const sidecars = spec.initContainers?.filter(isSidecar).map(({ name }) => name);
  return [
    spec.nodeName ? 1 : 0,
    Math.max(0, PHASES.indexOf(status.phase ?? '')),
    isPodReady(pod) ? 1 : 0,
    Number(metadata.annotations?.['controller.kubernetes.io/pod-deletion-cost']) || 0,
    -crowding,
    magnitude(readySince(pod), now),
    -mostRestarts(status.containerStatuses),
    -mostRestarts(status.initContainerStatuses?.filter(({ name }) => sidecars?.includes(name))),
    magnitude(Date.parse(metadata.creationTimestamp ?? ''), now),
  ];
}

/** The pods, with those that would be missed least first. `relatives` are all the pods of the same workload. */
export function inDeletionOrder(pods: readonly Pod[], relatives: readonly Pod[], now: number): Pod[] {
  const perNode = new Map<string | undefined, number>();
  for (const { spec } of relatives.filter(isPodActive))
    perNode.set(spec.nodeName, (perNode.get(spec.nodeName) ?? 0) + 1);
  return pods
    .map((pod) => ({ pod, uid: pod.metadata.uid ?? '', merits: merits(pod, perNode.get(pod.spec.nodeName) ?? 0, now) }))
    .sort((a, b) => {
      const first = a.merits.findIndex((merit, index) => merit !== b.merits[index]);
      return (a.merits[first] ?? 0) - (b.merits[first] ?? 0) || (a.uid < b.uid ? -1 : 1);
    })
    .map(({ pod }) => pod);
}
