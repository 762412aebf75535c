import type { Container, Pod, PodCondition, PodSpec } from '../api/generated/core-v1.ts';
import { groupBy } from '../base/group-by.ts';
import { findCondition } from './conditions.ts';

export const RESIZE_PENDING = 'PodResizePending';

export const pendingResize = ({ status }: Pod): PodCondition | undefined =>
  findCondition(status.conditions, RESIZE_PENDING);

/** The pod's spec with the resources that its status reports, which are older while a resize is pending. */
export function allocatedSpec(pod: Pod): PodSpec {
  const { spec, status } = pod;
  if (!pendingResize(pod)) return spec;
  const statuses = groupBy(
    [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])],
    ({ name }) => name,
  );
  const reported = (container: Container): Container => {
    const resources = statuses.get(container.name)?.[0]?.resources;
    return { ...container, resources: { ...container.resources, ...resources } };
  };
  return {
    ...spec,
    initContainers: spec.initContainers?.map(reported),
    containers: spec.containers?.map(reported) ?? null,
  };
}
