import type {
  AllocatedDeviceStatus,
  AllocationResult,
  ResourceClaim,
  ResourceClaimConsumerReference,
} from '../../api/generated/resource-v1.ts';
import { goValue } from '../../api/go-value.ts';
import { formatIp, parseCidr } from '../../api/ip.ts';
import type { Check, Format } from '../../api/validation/check.ts';
import { validateConditions } from '../../api/validation/conditions.ts';
import { dnsLabel } from '../../api/validation/formats.ts';
import { validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { perObject } from '../../base/lazy.ts';
import type { StoredSubresource } from '../../registry/resource.ts';
import { keepAllButStatus } from '../status-only.ts';
import { validateNodeSelector } from '../volumes/node-selector.ts';
import { validateAdminAccess, validateRequestName, validateRequestNames } from './claim-spec.ts';
import {
  validateBindingConditions,
  validateBytes,
  validateConfiguration,
  validateDistinct,
  validateDriver,
  validateJsonObject,
  validateList,
  validatePoolName,
} from './vocabulary.ts';

type DeviceId = Pick<AllocatedDeviceStatus, 'driver' | 'pool' | 'device' | 'shareID'>;

const MAX_CONSUMERS = 256;

/** Upstream's type for this has no public contents to print. */
const SHOWN_ID = { Driver: {}, Pool: {}, Device: {}, ShareID: {} };

const idOf = ({ driver, pool, device, shareID = '' }: DeviceId): string =>
  JSON.stringify([driver, pool, device, shareID]);

const allocatedIdsOf = perObject(({ status }: ResourceClaim) => new Set(status.allocation?.devices.results?.map(idOf)));

const isAllocated = (id: DeviceId, claim: ResourceClaim): boolean => allocatedIdsOf(claim).has(idOf(id));

const interfaceAddress: Format = (value) => {
  const cidr = parseCidr(value);
  if (!cidr || cidr.ip.irregular === 'leading zeros')
    return ['must be a valid address in CIDR form, (e.g. 10.9.8.7/24 or 2001:db8::1/64)'];
  const canonical = `${formatIp(cidr.ip)}/${cidr.length}`;
  return canonical === value ? [] : [`must be in canonical form ("${canonical}")`];
};

const uid: Format = (value) => {
  const bare = value.replace(/^urn:uuid:(?=.{36}$)/i, '').replace(/^.(.{36}).$/, '$1');
  if (bare.length !== 32 && bare.length !== 36) return [`error validating uid: invalid UUID length: ${value.length}`];
  if (!/^(?:[\da-f]{32}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/i.test(bare))
    return ['error validating uid: invalid UUID format'];
  const isNormal = value.length === 36 && value === value.toLowerCase();
  return isNormal
    ? []
    : [
        'uid must be in RFC 4122 normalized form, `xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx` with lowercase hexadecimal characters',
      ];
};

function validateId({ driver, pool, device, shareID }: DeviceId, at: Check): void {
  validateDriver(driver, at.field('driver'));
  validatePoolName(pool, at.field('pool'));
  at.field('device').format(device, dnsLabel);
  if (shareID !== undefined) at.field('shareID').format(shareID, uid);
}

function validateDeviceStatus(device: AllocatedDeviceStatus, at: Check, claim: ResourceClaim): void {
  const { conditions, data, networkData } = device;
  validateId(device, at);
  if (!isAllocated(device, claim)) at.invalid(SHOWN_ID, 'must be an allocated device in the claim');
  if (conditions && conditions.length > 8) at.field('conditions').tooMany(conditions.length, 8);
  validateConditions(conditions, at.field('conditions'));
  if (data != null) validateJsonObject(data, at.field('data'));
  validateBytes(networkData?.interfaceName, at.field('networkData.interfaceName'), 256);
  validateBytes(networkData?.hardwareAddress, at.field('networkData.hardwareAddress'), 128);
  validateList(networkData?.ips, at.field('networkData.ips'), 16, (address, item) =>
    item.format(address, interfaceAddress),
  );
  validateDistinct(networkData?.ips, at.field('networkData.ips'), (address) => address);
}

function validateAllocation({ devices, nodeSelector }: AllocationResult, at: Check, { spec }: ResourceClaim): void {
  validateList(devices.results, at.field('devices.results'), 32, (result, item) => {
    validateRequestName(result.request, item.field('request'), spec);
    validateId(result, item);
    validateBindingConditions(result, item);
  });
  validateList(devices.config, at.field('devices.config'), 64, (configuration, item) => {
    if (item.field('source').present(configuration.source))
      item.field('source').oneOf(configuration.source, ['FromClaim', 'FromClass']);
    validateRequestNames(configuration.requests, item.field('requests'), spec);
    validateConfiguration(configuration, item);
  });
  if (nodeSelector) validateNodeSelector(nodeSelector, at.field('nodeSelector'), false);
}

const consumerId = ({ apiGroup, resource, name, uid }: ResourceClaimConsumerReference): string =>
  JSON.stringify([apiGroup, resource, name, uid]);

function addsConsumers(
  consumers: ResourceClaimConsumerReference[] = [],
  old: ResourceClaimConsumerReference[] = [],
): boolean {
  const known = new Set(old.map(consumerId));
  return consumers.some((consumer) => !known.has(consumerId(consumer)));
}

function validateStatus(claim: ResourceClaim, { status: old }: ResourceClaim, at: Check): void {
  const { allocation, reservedFor, devices } = claim.status;
  const consumers = at.field('reservedFor');
  validateList(reservedFor, consumers, MAX_CONSUMERS, (consumer, item) => {
    for (const field of ['resource', 'name', 'uid'] as const) item.field(field).present(consumer[field]);
  });
  validateDistinct(reservedFor, consumers, ({ uid }) => uid, 'uid');
  at.field('devices').each(devices, (device, item) => validateDeviceStatus(device, item, claim));
  validateDistinct(devices, at.field('devices'), idOf, 'deviceID', SHOWN_ID);
  if (reservedFor && !allocation) consumers.forbidden('may not be specified when `allocated` is not set');
  else if (claim.metadata.deletionTimestamp && addsConsumers(reservedFor, old.reservedFor))
    consumers.forbidden('new entries may not be added while `deallocationRequested` or `deletionTimestamp` are set');
  if (allocation && old.allocation)
    at.field('allocation').immutable(allocation, old.allocation, goValue('resource.v1.AllocationResult', allocation));
  else if (allocation) validateAllocation(allocation, at.field('allocation'), claim);
}

export const claimStatus: StoredSubresource<ResourceClaim> = {
  type: 'stored',
  tabular: false,
  resetFields: [['spec']],
  prepareUpdate(draft, old) {
    keepAllButStatus(draft, old);
    // Whoever takes an allocation away need not know what its driver has reported.
    draft.status.devices = draft.status.devices?.filter(
      (device) => isAllocated(device, draft) || !isAllocated(device, old),
    );
  },
  async validateUpdate(claim, old, at, context) {
    const [results, oldResults] = [claim, old].map(({ status }) => status.allocation?.devices.results);
    if (!oldResults?.some(({ adminAccess }) => adminAccess))
      await validateAdminAccess(results, at.field('status.allocation.devices.results'), context);
    validateMetadataUpdate(claim.metadata, old.metadata, at);
    validateStatus(claim, old, at.field('status'));
  },
};
