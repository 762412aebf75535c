// Version v1beta1 has a request's `exactly` inline, and most of a device under `basic`.
import type * as V1 from '../../api/generated/resource-v1.ts';
import type * as Beta from '../../api/generated/resource-v1beta1.ts';
import { sentEmpty } from '../../api/sent-empty.ts';
import type { Translation } from '../prerelease/other-version.ts';

const EXACT_LISTS = ['selectors', 'tolerations'];

function nestRequest({ name, firstAvailable, ...exactly }: Beta.DeviceRequest): V1.DeviceRequest {
  const isExact =
    Object.values(exactly).some((value) => value || value === false) ||
    EXACT_LISTS.some((field) => sentEmpty(exactly, field));
  return { name, exactly: isExact ? exactly : undefined, firstAvailable };
}

const flattenRequest = ({ exactly, ...request }: V1.DeviceRequest): Beta.DeviceRequest => ({
  deviceClassName: '',
  ...request,
  ...exactly,
});

const withRequests = <From, To>(
  spec: { devices: { requests?: From[] | null } },
  translate: (request: From) => To,
): { devices: { requests: To[] | null } } => ({
  ...spec,
  devices: { ...spec.devices, requests: spec.devices.requests?.map(translate) ?? null },
});

export const claimTranslation: Translation<Beta.ResourceClaim, V1.ResourceClaim> = {
  toStored: (claim) => ({ ...claim, spec: withRequests(claim.spec, nestRequest) }),
  fromStored: (claim) => ({ ...claim, spec: withRequests(claim.spec, flattenRequest) }),
};

export const templateTranslation: Translation<Beta.ResourceClaimTemplate, V1.ResourceClaimTemplate> = {
  toStored: ({ spec, ...template }) => ({ ...template, spec: { ...spec, spec: withRequests(spec.spec, nestRequest) } }),
  fromStored: ({ spec, ...template }) => ({
    ...template,
    spec: { ...spec, spec: withRequests(spec.spec, flattenRequest) },
  }),
};

export const sliceTranslation: Translation<Beta.ResourceSlice, V1.ResourceSlice> = {
  toStored: ({ spec, ...slice }) => ({
    ...slice,
    spec: { ...spec, devices: spec.devices?.map(({ name, basic }) => ({ name, ...basic })) ?? null },
  }),
  fromStored: ({ spec, ...slice }) => ({
    ...slice,
    spec: { ...spec, devices: spec.devices?.map(({ name, ...basic }) => ({ name, basic })) ?? null },
  }),
};
