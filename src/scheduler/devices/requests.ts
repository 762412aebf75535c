// What a claim asks for, with its classes looked up.
import type { DeviceClass, ExactDeviceRequest, ResourceClaim } from '../../api/generated/resource-v1.ts';
import type { Cache } from '../../client/cache.ts';
import type { Selection, SelectionOf } from './selections.ts';
import { unsupportedInClaim } from './unsupported.ts';

/** One way to meet a request: the request itself, or one of its `firstAvailable`. */
export interface Alternative {
  claim: ResourceClaim;
  request: string;
  /** `REQUEST` or `REQUEST/SUBREQUEST`. */
  name: string;
  deviceClass: DeviceClass;
  /** The class's selectors, and then its own. */
  selection: Selection;
  count: number | 'All';
  adminAccess: boolean;
}

/** A request's alternatives, the best first. */
export type Request = readonly Alternative[];

/** Whether a constraint or a configuration with these `requests` is meant for it. */
export const isAmong = ({ request, name }: Alternative, requests: readonly string[] | undefined): boolean =>
  !requests?.length || requests.includes(request) || requests.includes(name);

/** The requests of all the claims in order, or why they cannot be met anywhere. */
export function requestsOf(
  claims: readonly ResourceClaim[],
  classes: Cache<DeviceClass>,
  selectionOf: SelectionOf,
): Request[] | string {
  const requests: Request[] = [];
  for (const claim of claims) {
    const unsupported = unsupportedInClaim(claim);
    if (unsupported) return unsupported;
    for (const { name: request, exactly, firstAvailable = [] } of claim.spec.devices.requests ?? []) {
      const ways: [string, ExactDeviceRequest][] = exactly
        ? [[request, exactly]]
        : firstAvailable.map((each) => [`${request}/${each.name}`, each]);
      const alternatives: Alternative[] = [];
      for (const [name, { deviceClassName, selectors = [], allocationMode, count = 1, adminAccess = false }] of ways) {
        const deviceClass = classes.get(deviceClassName);
        if (!deviceClass) return `request ${name}: device class ${deviceClassName} does not exist`;
        const expressions = [...(deviceClass.spec.selectors ?? []), ...selectors].flatMap(
          ({ cel }) => cel?.expression ?? [],
        );
        const selection = selectionOf(claim, expressions);
        const wanted = allocationMode === 'All' ? 'All' : Number(count);
        alternatives.push({ claim, request, name, deviceClass, selection, count: wanted, adminAccess });
      }
      requests.push(alternatives);
    }
  }
  return requests;
}
