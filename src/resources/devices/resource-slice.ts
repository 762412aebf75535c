import type {
  Device,
  DeviceAttribute,
  DeviceTaint,
  ResourceSlice,
  ResourceSliceSpec,
} from '../../api/generated/resource-v1.ts';
import { goValue } from '../../api/go-value.ts';
import { formatTime } from '../../api/time.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsLabel, dnsSubdomain, isSemanticVersion, labelValue, qualifiedName } from '../../api/validation/formats.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { validateNodeSelector } from '../volumes/node-selector.ts';
import { validateCapacity } from './capacity.ts';
import { countedSpec } from './counted-spec.ts';
import { validateConsumption, validateSharedCounters } from './counters.ts';
import {
  DEVICES,
  validateAttributeName,
  validateBindingConditions,
  validateBytes,
  validateDistinct,
  validateDriver,
  validateList,
  validatePoolName,
} from './vocabulary.ts';

const MAX_PROPERTIES = 32;
const MAX_NAME_LENGTH = 63 + 1 + 32;
const PLACEMENTS = '`nodeName`, `nodeSelector`, `allNodes`, `perDeviceNodeSelection`';

function validateAttribute(attribute: DeviceAttribute, at: Check): void {
  const { string, version } = attribute;
  validateBytes(string, at.field('string'), 64);
  if (version !== undefined && !isSemanticVersion(version))
    at.field('version').invalid(version, 'must be a string compatible with semver.org spec 2.0.0');
  validateBytes(version, at.field('version'), 64);
  const count = Object.keys(attribute).length;
  if (count === 0) at.required('exactly one value must be specified');
  if (count > 1) at.invalid(goValue('resource.v1.DeviceAttribute', attribute), 'exactly one value must be specified');
}

/** A long key is shortened in the middle. */
const entry = (map: Check, key: string): Check =>
  map.item(key.length > MAX_NAME_LENGTH ? `${key.slice(0, 47)}...${key.slice(-46)}` : key);

const chosenOf = (fields: object): string[] =>
  Object.entries(fields).flatMap(([field, value]) => (value ? [`\`${field}\``] : []));

function validateTaint({ key, value, effect }: DeviceTaint, at: Check): void {
  at.field('key').format(key, qualifiedName);
  at.field('value').format(value, labelValue);
  if (at.field('effect').present(effect)) at.field('effect').oneOf(effect, ['NoExecute', 'NoSchedule']);
}

function validateDevicePlacement({ nodeName, nodeSelector, allNodes }: Device, at: Check, isPerDevice: boolean): void {
  const choices = '`nodeName`, `nodeSelector`, or `allNodes`';
  if (!isPerDevice) {
    if ((nodeName ?? nodeSelector ?? allNodes) !== undefined)
      at.invalid(
        null,
        '`nodeName`, `nodeSelector` and `allNodes` can only be set if `perDeviceNodeSelection` is set to true in the ResourceSlice spec',
      );
    return;
  }
  if (nodeName) at.field('nodeName').format(nodeName, dnsSubdomain);
  else if (nodeName === '') at.field('nodeName').invalid('', 'must not be empty');
  if (nodeSelector) validateNodeSelector(nodeSelector, at.field('nodeSelector'), false);
  if (allNodes === false) at.field('allNodes').invalid(false, 'must be either unset or set to true');
  const chosen = chosenOf({ nodeName, nodeSelector, allNodes });
  const rule = `exactly one of ${choices} is required when \`perDeviceNodeSelection\` is set to true in the ResourceSlice spec`;
  if (!chosen.length) at.required(rule);
  if (chosen.length > 1) at.invalid(`{${chosen.join(', ')}}`, rule);
}

function validateDevice(device: Device, at: Check, spec: ResourceSliceSpec): void {
  const { name, attributes = {}, capacity = {} } = device;
  at.field('name').format(name, dnsLabel);
  const count = Object.keys(attributes).length + Object.keys(capacity).length;
  if (count > MAX_PROPERTIES)
    at.invalid(count, `the total number of attributes and capacities must not exceed ${MAX_PROPERTIES}`);
  for (const [key, attribute] of Object.entries(attributes)) {
    validateAttributeName(key, entry(at.field('attributes'), key));
    validateAttribute(attribute, entry(at.field('attributes'), key));
  }
  for (const [key, amount] of Object.entries(capacity)) {
    validateAttributeName(key, entry(at.field('capacity'), key));
    validateCapacity(amount, entry(at.field('capacity'), key), device.allowMultipleAllocations === true);
  }
  validateList(device.taints, at.field('taints'), 4, validateTaint);
  validateConsumption(device, at, spec);
  validateDevicePlacement(device, at, spec.perDeviceNodeSelection === true);
  validateBindingConditions(device, at);
}

function validatePlacement(
  { nodeName, nodeSelector, allNodes, perDeviceNodeSelection }: ResourceSliceSpec,
  at: Check,
): void {
  if (nodeName) at.field('nodeName').format(nodeName, dnsSubdomain);
  else if (nodeName === '') at.field('nodeName').invalid('', 'must be either unset or set to a non-empty string');
  if (nodeSelector) {
    const terms = nodeSelector.nodeSelectorTerms;
    validateNodeSelector(nodeSelector, at.field('nodeSelector'), false);
    if (terms?.length !== 1)
      at.field('nodeSelector.nodeSelectorTerms').invalid(
        goValue('core.v1.NodeSelectorTerm', terms),
        'must have exactly one node selector term',
      );
  }
  if (allNodes === false) at.field('allNodes').invalid(false, 'must be either unset or set to true');
  if (perDeviceNodeSelection === false)
    at.field('perDeviceNodeSelection').invalid(false, 'must be either unset or set to true');
  const chosen = chosenOf({ nodeName, nodeSelector, allNodes, perDeviceNodeSelection });
  if (!chosen.length) at.required(`exactly one of ${PLACEMENTS} is required`);
  if (chosen.length > 1)
    at.invalid(`{${chosen.join(', ')}}`, `exactly one of ${PLACEMENTS} is required, but multiple fields are set`);
}

function validateSpec(spec: ResourceSliceSpec, at: Check, old = spec): void {
  const { driver, pool, nodeName, devices } = spec;
  validateDriver(driver, at.field('driver'));
  validatePoolName(pool.name, at.field('pool.name'));
  if (pool.resourceSliceCount <= 0)
    at.field('pool.resourceSliceCount').invalid(pool.resourceSliceCount, 'must be greater than zero');
  if (pool.generation < 0)
    at.field('pool.generation').invalid(pool.generation, 'must be greater than or equal to zero');
  at.field('pool.name').immutable(pool.name, old.pool.name);
  at.field('driver').immutable(driver, old.driver);
  at.field('nodeName').immutable(nodeName, old.nodeName);
  validatePlacement(spec, at);
  validateList(devices, at.field('devices'), 128, (device, item) => validateDevice(device, item, spec));
  validateDistinct(devices, at.field('devices'), ({ name }) => name, 'name');
  validateSharedCounters(spec, at);
}

function dateTaints({ spec }: ResourceSlice, now: number): void {
  for (const { taints = [] } of spec.devices ?? []) for (const taint of taints) taint.timeAdded ??= formatTime(now);
}

const hooks = countedSpec<ResourceSlice>('resource.v1.ResourceSliceSpec');

export const resourceSlices = defineResource<ResourceSlice>({
  ...DEVICES,
  kind: 'ResourceSlice',
  plural: 'resourceslices',
  namespaced: false,
  prepareCreate(draft, context) {
    dateTaints(draft, context.now);
    hooks.prepareCreate?.(draft, context);
  },
  prepareUpdate(draft, old, context) {
    dateTaints(draft, context.now);
    hooks.prepareUpdate?.(draft, old, context);
  },
  countsDisabledFields: true,
  validate({ metadata, spec }, at) {
    validateMetadata(metadata, at, dnsSubdomain, false);
    validateSpec(spec, at.field('spec'));
  },
  validateUpdate({ metadata, spec }, old, at) {
    validateMetadataUpdate(metadata, old.metadata, at);
    validateSpec(spec, at.field('spec'), old.spec);
  },
  columns: [
    nameColumn,
    { name: 'Node', cell: ({ spec }) => spec.nodeName },
    { name: 'Driver', cell: ({ spec }) => spec.driver },
    { name: 'Pool', cell: ({ spec }) => spec.pool.name },
    ageColumn,
  ],
  selectableFields: { 'spec.nodeName': ({ spec }) => spec.nodeName ?? '', 'spec.driver': ({ spec }) => spec.driver },
  unknownFieldMessage: (field) => `field label not supported for resource.k8s.io/v1, Kind=ResourceSlice: ${field}`,
});
