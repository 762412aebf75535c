import type { Device, DeviceAttribute, ResourceSlice, ResourceSliceSpec } from '../../api/generated/resource-v1.ts';
import { goValue } from '../../api/go-value.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsLabel, dnsSubdomain, isSemanticVersion } from '../../api/validation/formats.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { validateNodeSelector } from '../volumes/node-selector.ts';
import { countedSpec } from './counted-spec.ts';
import {
  DEVICES,
  validateAttributeName,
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

function validateDevice({ name, attributes = {}, capacity = {} }: Device, at: Check): void {
  at.field('name').format(name, dnsLabel);
  const count = Object.keys(attributes).length + Object.keys(capacity).length;
  if (count > MAX_PROPERTIES)
    at.invalid(count, `the total number of attributes and capacities must not exceed ${MAX_PROPERTIES}`);
  for (const [key, attribute] of Object.entries(attributes)) {
    validateAttributeName(key, entry(at.field('attributes'), key));
    validateAttribute(attribute, entry(at.field('attributes'), key));
  }
  for (const key of Object.keys(capacity)) validateAttributeName(key, entry(at.field('capacity'), key));
}

function validatePlacement({ nodeName, nodeSelector, allNodes }: ResourceSliceSpec, at: Check): void {
  if (nodeName) at.field('nodeName').format(nodeName, dnsSubdomain);
  else if (nodeName === '') at.field('nodeName').invalid('', 'must be either unset or set to a non-empty string');
  if (nodeSelector) {
    const terms = nodeSelector.nodeSelectorTerms;
    validateNodeSelector(nodeSelector, at.field('nodeSelector'));
    if (terms?.length !== 1)
      at.field('nodeSelector.nodeSelectorTerms').invalid(
        goValue('core.v1.NodeSelectorTerm', terms),
        'must have exactly one node selector term',
      );
  }
  if (allNodes === false) at.field('allNodes').invalid(false, 'must be either unset or set to true');
  const chosen = Object.entries({ nodeName, nodeSelector, allNodes }).flatMap(([field, value]) =>
    value ? [`\`${field}\``] : [],
  );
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
  validateList(devices, at.field('devices'), 128, validateDevice);
  validateDistinct(devices, at.field('devices'), ({ name }) => name, 'name');
}

export const resourceSlices = defineResource<ResourceSlice>({
  ...DEVICES,
  kind: 'ResourceSlice',
  plural: 'resourceslices',
  namespaced: false,
  ...countedSpec<ResourceSlice>('resource.v1.ResourceSliceSpec'),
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
