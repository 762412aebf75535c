// Whether a pod gets the resources that its spec has come to ask for. Until it does, it keeps those that it has.
import type { Container, Node, Pod, PodSpec } from '../api/generated/core-v1.ts';
import { deepEqual } from '../base/json.ts';
import { allocatableOf, type Refusal, requestsOf, shortageOf } from './admission.ts';

const resizable = ({ initContainers = [], containers }: PodSpec): Container[] => [
  ...initContainers,
  ...(containers ?? []),
];

const namesake = (spec: PodSpec, { name }: Container): Container | undefined =>
  resizable(spec).find((each) => each.name === name);

/** The containers of `wanted` whose resources are not those that they have in `allocated`. */
export const resizedContainers = (wanted: PodSpec, allocated: PodSpec): Container[] =>
  wanted === allocated
    ? []
    : resizable(wanted).filter((each) => !deepEqual(each.resources, namesake(allocated, each)?.resources));

/** Whether the container's `resizePolicy` asks for a restart, for any resource that changes. */
export function needsRestart(container: Container, allocated: PodSpec): boolean {
  const amounts = (name: string, of: Container | undefined): unknown => [
    of?.resources.requests?.[name],
    of?.resources.limits?.[name],
  ];
  return (container.resizePolicy ?? []).some(
    ({ resourceName, restartPolicy }) =>
      restartPolicy === 'RestartContainer' &&
      !deepEqual(amounts(resourceName, container), amounts(resourceName, namesake(allocated, container))),
  );
}

/** The pod as it runs: as it is written, but with the resources of `allocated`. */
export function withAllocation(pod: Pod, allocated: PodSpec): Pod {
  if (resizedContainers(pod.spec, allocated).length === 0) return pod;
  const held = (each: Container): Container => ({ ...each, resources: (namesake(allocated, each) ?? each).resources });
  const { initContainers, containers } = pod.spec;
  const spec = { ...pod.spec, initContainers: initContainers?.map(held), containers: containers?.map(held) ?? null };
  return { ...pod, spec };
}

/** `Infeasible` if the node could never hold the pod at that size, and `Deferred` if it cannot beside the `others`. */
export function resizeRefusal(wanted: PodSpec, node: Node, others: readonly PodSpec[]): Refusal | undefined {
  for (const name of ['memory', 'cpu']) {
    const requested = requestsOf(wanted).get(name) ?? 0;
    const capacity = allocatableOf(node).get(name) ?? Infinity;
    const message = `Node didn't have enough capacity: ${name}, requested: ${requested}, capacity: ${capacity}`;
    if (requested > capacity) return { reason: 'Infeasible', message };
  }
  const shortage = shortageOf(wanted, node, others);
  return shortage && { ...shortage, reason: 'Deferred' };
}

/** The words of the Event that follows a resize. */
export function describeResize({ initContainers, containers }: PodSpec): string {
  const sizes = (list: Container[] | null | undefined): unknown =>
    list?.map(({ name, resources }) => ({ name, resources }));
  return `Pod resize completed: ${JSON.stringify({ initContainers: sizes(initContainers), containers: sizes(containers) })}`;
}
