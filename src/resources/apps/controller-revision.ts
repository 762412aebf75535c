import type { ControllerRevision } from '../../api/generated/apps-v1.ts';
import { qualify, splitApiVersion } from '../../api/object.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { isObject } from '../../base/json.ts';
import { defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';

function controllerOf({ metadata }: ControllerRevision): string {
  const owner = metadata.ownerReferences?.find(({ controller }) => controller);
  return owner
    ? `${qualify(owner.kind, splitApiVersion(owner.apiVersion).group).toLowerCase()}/${owner.name}`
    : '<none>';
}

export const controllerRevisions = defineResource<ControllerRevision>({
  group: 'apps',
  version: 'v1',
  kind: 'ControllerRevision',
  plural: 'controllerrevisions',
  namespaced: true,
  validate({ metadata, data, revision }, at) {
    validateMetadata(metadata, at, dnsSubdomain, true);
    at.field('revision').nonNegative(revision);
    if (data == null) at.field('data').required('data is mandatory');
    else if (!isObject(data)) at.field('data').required('data must be a valid JSON object');
  },
  validateUpdate({ metadata, data, revision }, old, at) {
    validateMetadataUpdate(metadata, old.metadata, at);
    validateMetadata(metadata, at, dnsSubdomain, true);
    at.field('revision').nonNegative(revision);
    at.field('data').immutable(data, old.data);
  },
  columns: [
    nameColumn,
    { name: 'Controller', cell: controllerOf },
    { name: 'Revision', cell: ({ revision }) => revision },
    ageColumn,
  ],
});
