import type { DeviceClass } from '../../api/generated/resource-v1.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { isExtendedResource } from '../resource-lists.ts';
import { countedSpec } from './counted-spec.ts';
import { DEVICES, selectorRule, validateConfiguration, validateList } from './vocabulary.ts';

async function validateSpec({ spec }: DeviceClass, at: Check): Promise<void> {
  (await selectorRule(Boolean(spec.selectors)))(spec.selectors, at.field('spec.selectors'));
  validateList(spec.config, at.field('spec.config'), 32, validateConfiguration);
  const name = spec.extendedResourceName;
  if (name !== undefined && !isExtendedResource(name))
    at.field('spec.extendedResourceName').invalid(name, 'must be a valid extended resource name');
}

export const deviceClasses = defineResource<DeviceClass>({
  ...DEVICES,
  kind: 'DeviceClass',
  plural: 'deviceclasses',
  namespaced: false,
  ...countedSpec<DeviceClass>('resource.v1.DeviceClassSpec'),
  validate(deviceClass, at) {
    validateMetadata(deviceClass.metadata, at, dnsSubdomain, false);
    return validateSpec(deviceClass, at);
  },
  async validateUpdate(deviceClass, old, at, context) {
    await this.validate(deviceClass, at, context);
    validateMetadataUpdate(deviceClass.metadata, old.metadata, at);
    await validateSpec(deviceClass, at);
  },
  columns: [nameColumn, ageColumn],
});
