import type { ContainerStatus, PodStatus } from '../api/generated/core-v1.ts';
import type { ReleaseData } from '../api/release.ts';

/** A kubelet leaves out what its gates do not allow, and the oldest API server relies on that. */
export function withoutGated(status: PodStatus, { gates }: ReleaseData): PodStatus {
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
