// What a pod's status says of its devices.
import type { Container, Pod, ResourceStatus } from '../../api/generated/core-v1.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsLabel, dnsSubdomain } from '../../api/validation/formats.ts';
import { own } from '../../base/json.ts';

const LISTS = [
  ['containerStatuses', 'containers'],
  ['initContainerStatuses', 'initContainers'],
  ['ephemeralContainerStatuses', 'ephemeralContainers'],
] as const;

export function validateExtendedClaim({ spec, status }: Pod, parent: Check): void {
  if (!status.extendedResourceClaimStatus) return;
  const { requestMappings, resourceClaimName } = status.extendedResourceClaimStatus;
  const at = parent.field('extendedResourceClaimStatus');
  const containers = [...(spec.initContainers ?? []), ...(spec.containers ?? [])];
  if (!requestMappings?.length) at.field('requestMappings').required('at least one request mapping is required');
  const seen = new Set<string>();
  at.field('requestMappings').each(requestMappings, ({ containerName, resourceName, requestName }, item) => {
    const container = containers.findLast(({ name }) => name === containerName);
    if (!container)
      item
        .field('containerName')
        .invalid(containerName, 'must match the name of an entry in spec.initContainers.name or spec.containers.name');
    else if (own(container.resources.requests, resourceName) === undefined)
      item
        .field('resourceName')
        .invalid(
          resourceName,
          'must match the extended resource name of an entry in spec.initContainers.resources.requests or spec.containers.resources.requests',
        );
    at.field('requestName').format(requestName, dnsLabel);
    const key = JSON.stringify([containerName, resourceName]);
    if (seen.has(key)) {
      item.field('containerName').duplicate(containerName);
      item.field('resourceName').duplicate(resourceName);
    }
    seen.add(key);
  });
  at.field('resourceClaimName').present(resourceClaimName, dnsSubdomain);
}

function validateHealth({ name, resources }: ResourceStatus, at: Check, container: Container | undefined): void {
  const { claims = [], requests } = container?.resources ?? {};
  if (container && name.startsWith('claim:')) {
    if (!claims.some((claim) => name === `claim:${claim.name}${claim.request ? `/${claim.request}` : ''}`))
      at.field('name').invalid(
        name,
        "must match one of the container's resource claims in a format 'claim:<claimName>/<request>' or 'claim:<claimName>' if request is empty",
      );
  } else if (container && own(requests, name) === undefined)
    at.field('name').invalid(name, "must match one of the container's resource requests");
  const ids = new Set<string>();
  at.field('resources').each(resources, ({ resourceID, health }, item) => {
    item.field('health').oneOf(health, ['Healthy', 'Unhealthy', 'Unknown']);
    item.field('resourceID').unique(resourceID, ids);
  });
}

export function validateResourceHealth({ spec, status }: Pod, parent: Check): void {
  for (const [statuses, containers] of LISTS) {
    status[statuses]?.forEach(({ name, allocatedResourcesStatus }, index) => {
      if (!allocatedResourcesStatus) return;
      const list = parent.field(statuses).item(index).field('allocatedResourcesStatus');
      const container = spec[containers]?.find((each) => each.name === name);
      if (containers === 'ephemeralContainers') list.forbidden('must not be specified in container status');
      else list.each(allocatedResourcesStatus, (each, at) => validateHealth(each, at, container));
    });
  }
}
