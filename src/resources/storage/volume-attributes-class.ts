import type { VolumeAttributesClass } from '../../api/generated/storage-v1.ts';
import { sentEmpty } from '../../api/sent-empty.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { deepEqual } from '../../base/json.ts';
import { defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { STORAGE_KIND } from './group.ts';
import { validateParameters, validateProvisioner } from './parameters.ts';

export const volumeAttributesClasses = defineResource<VolumeAttributesClass>({
  ...STORAGE_KIND,
  kind: 'VolumeAttributesClass',
  plural: 'volumeattributesclasses',
  shortNames: ['vac'],
  validate({ metadata, driverName, parameters }, at) {
    validateMetadata(metadata, at, dnsSubdomain, false);
    validateProvisioner(driverName, at.field('driverName'));
    validateParameters(parameters, at.field('parameters'));
    if (!parameters) at.field('parameters').required('must contain at least one key/value pair');
  },
  validateUpdate(object, old, at, context) {
    this.validate(object, at, context);
    validateMetadataUpdate(object.metadata, old.metadata, at);
    for (const field of ['driverName', 'parameters'] as const)
      if (!deepEqual(object[field], old[field]) || sentEmpty(object, field))
        at.field(field).forbidden(`updates to ${field} are forbidden.`);
    this.validate(object, at, context);
  },
  columns: [nameColumn, { name: 'DriverName', cell: ({ driverName }) => driverName }, ageColumn],
});
