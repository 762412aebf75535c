import type { ContainerStatus, PodStatus } from '../api/generated/core-v1.ts';
import type { ReleaseData } from '../api/release.ts';
import { findCondition } from '../rules/conditions.ts';
import { RESIZE_PENDING } from '../rules/pod-resize.ts';

/** The first form of a resize has a word in the status, in place of a condition. */
function withResizeWord({ conditions, ...status }: PodStatus): PodStatus {
  const resize = findCondition(conditions, RESIZE_PENDING)?.reason;
  return { ...status, resize, conditions: conditions?.filter(({ type }) => type !== RESIZE_PENDING) };
}

/** A kubelet leaves out what its gates do not allow, and the oldest API server relies on that. */
export function withoutGated(given: PodStatus, { gates, has }: ReleaseData): PodStatus {
  const status = has.resizeConditions ? given : withResizeWord(given);
  const { InPlacePodVerticalScaling: resizes, SupplementalGroupsPolicy: hasUsers } = gates;
  if (resizes && hasUsers) return status;
  const trimmed = (statuses?: ContainerStatus[]): ContainerStatus[] | undefined =>
    statuses?.map((each) => ({
      ...each,
      ...(!resizes && { allocatedResources: undefined, resources: undefined }),
      ...(!hasUsers && { user: undefined }),
    }));
  return {
    ...status,
    initContainerStatuses: trimmed(status.initContainerStatuses),
    containerStatuses: trimmed(status.containerStatuses),
    ephemeralContainerStatuses: trimmed(status.ephemeralContainerStatuses),
  };
}
