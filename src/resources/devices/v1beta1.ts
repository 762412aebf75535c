// Version v1beta1 has a request's `exactly` inline, and most of a device under `basic`.
import type * as V1 from '../../api/generated/resource-v1.ts';
import type * as Beta from '../../api/generated/resource-v1beta1.ts';
import type { KubeObject } from '../../api/object.ts';
import type { Release } from '../../api/release.ts';
import { noteEmpty, sentEmpty } from '../../api/sent-empty.ts';
import type { Check } from '../../api/validation/check.ts';
import type { Resource } from '../../registry/resource.ts';
import type { OtherVersion, Translation } from '../prerelease/other-version.ts';

const EXACT_LISTS = ['selectors', 'tolerations'];

function nestRequest({ name, firstAvailable, ...exactly }: Beta.DeviceRequest): V1.DeviceRequest {
  const isExact =
    Object.values(exactly).some((value) => value || value === false) ||
    EXACT_LISTS.some((field) => sentEmpty(exactly, field));
  // Upstream's conversion makes no list where there is no toleration.
  if (exactly.deviceClassName && sentEmpty(exactly, 'tolerations')) noteEmpty(exactly, 'tolerations', undefined);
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

const claimTranslation: Translation<Beta.ResourceClaim, V1.ResourceClaim> = {
  toStored: (claim) => ({ ...claim, spec: withRequests(claim.spec, nestRequest) }),
  fromStored: (claim) => ({ ...claim, spec: withRequests(claim.spec, flattenRequest) }),
};

const templateTranslation: Translation<Beta.ResourceClaimTemplate, V1.ResourceClaimTemplate> = {
  toStored: ({ spec, ...template }) => ({ ...template, spec: { ...spec, spec: withRequests(spec.spec, nestRequest) } }),
  fromStored: ({ spec, ...template }) => ({
    ...template,
    spec: { ...spec, spec: withRequests(spec.spec, flattenRequest) },
  }),
};

const sliceTranslation: Translation<Beta.ResourceSlice, V1.ResourceSlice> = {
  toStored: ({ spec, ...slice }) => ({
    ...slice,
    spec: { ...spec, devices: spec.devices?.map(({ name, basic }) => ({ name, ...basic })) ?? null },
  }),
  fromStored: ({ spec, ...slice }) => ({
    ...slice,
    spec: { ...spec, devices: spec.devices?.map(({ name, ...basic }) => ({ name, basic })) ?? null },
  }),
};

/** Before `exactly`, a cause's path was that of the field as it is sent. */
function withFlatPaths(
  resource: Resource,
  flatten: (path: string) => string,
): Pick<Resource, 'validate' | 'validateUpdate'> {
  const flattening = async (at: Check, validation: void | Promise<void>): Promise<void> => {
    await validation;
    for (const cause of at.causes) cause.field &&= flatten(cause.field);
  };
  return {
    validate: (object, at, context) => flattening(at, resource.validate(object, at, context)),
    validateUpdate: (object, old, at, context) => flattening(at, resource.validateUpdate(object, old, at, context)),
  };
}

function requesting<T extends KubeObject>(
  { has }: Release,
  translation: Translation<T>,
  requestsOf: (object: T) => Beta.DeviceRequest[] | null,
): OtherVersion {
  const adjust = (resource: Resource): Partial<Resource> => ({
    ...(!has.exactDeviceRequests && withFlatPaths(resource, (path) => path.replace('.exactly', ''))),
    // A request that names no class is taken to be a list of alternatives, which has no mode or count of its own.
    defaults(draft) {
      const requests = requestsOf(draft as T) ?? [];
      if (!has.exactDeviceRequests) for (const request of requests) request.allocationMode ||= 'ExactCount';
      resource.defaults?.(draft);
      for (const [index, request] of requestsOf(draft as T)?.entries() ?? []) {
        const { deviceClassName, allocationMode, count } = requests[index] ?? {};
        if (has.exactDeviceRequests && !deviceClassName) Object.assign(request, { allocationMode, count });
      }
    },
  });
  return { version: 'v1beta1', translation, adjust };
}

export const claimsInV1beta1 = (release: Release): OtherVersion =>
  requesting(release, claimTranslation, ({ spec }) => spec.devices.requests);

export const templatesInV1beta1 = (release: Release): OtherVersion =>
  requesting(release, templateTranslation, ({ spec }) => spec.spec.devices.requests);

const LACKS_BASIC = 'lacks basic';

/** Before `exactly`, a device had to have `basic`. Whether it did is noted, since translation would make one. */
function requiringBasic(resource: Resource): Partial<Resource> {
  const flat = withFlatPaths(resource, (path) => path.replace(/^spec\.devices\[\d+\](?!\.name$|\.basic$)/, '$&.basic'));
  const check = (slice: KubeObject, at: Check): void =>
    at.field('spec.devices').each((slice as Beta.ResourceSlice).spec.devices, ({ basic }, item) => {
      if (sentEmpty(basic, LACKS_BASIC)) item.field('basic').required();
    });
  return {
    defaults(draft) {
      for (const device of (draft as Beta.ResourceSlice).spec.devices ?? []) {
        if (device.basic) continue;
        device.basic = {};
        noteEmpty(device.basic, LACKS_BASIC, {});
      }
      resource.defaults?.(draft);
    },
    async validate(slice, at, context) {
      await flat.validate(slice, at, context);
      check(slice, at);
    },
    async validateUpdate(slice, old, at, context) {
      await flat.validateUpdate(slice, old, at, context);
      check(slice, at);
    },
  };
}

export const slicesInV1beta1 = ({ has }: Release): OtherVersion => ({
  version: 'v1beta1',
  translation: sliceTranslation,
  adjust: has.exactDeviceRequests ? undefined : requiringBasic,
});
