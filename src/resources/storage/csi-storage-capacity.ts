import type { CSIStorageCapacity } from '../../api/generated/storage-v1.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateLabelSelector, validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { defineResource } from '../../registry/resource.ts';
import { oldLabelWarning } from '../pod/warnings.ts';
import { validateNonNegativeQuantity } from '../resource-lists.ts';
import { STORAGE_KIND } from './group.ts';
import { briefLabelWarning } from './label-warnings.ts';

export const csiStorageCapacities = defineResource<CSIStorageCapacity>({
  ...STORAGE_KIND,
  kind: 'CSIStorageCapacity',
  plural: 'csistoragecapacities',
  namespaced: true,
  returnsDeletedObject: false,
  requiresResourceVersion: true,
  validate({ metadata, nodeTopology, storageClassName, capacity }, at) {
    validateMetadata(metadata, at, dnsSubdomain, true);
    validateLabelSelector(nodeTopology, at.field('nodeTopology'));
    at.field('storageClassName').format(storageClassName, dnsSubdomain);
    if (capacity) validateNonNegativeQuantity(capacity, at.field('capacity'));
  },
  validateUpdate(object, old, at, context) {
    this.validate(object, at, context);
    validateMetadataUpdate(object.metadata, old.metadata, at);
    at.field('nodeTopology').immutable(object.nodeTopology, old.nodeTopology);
    at.field('storageClassName').immutable(object.storageClassName, old.storageClassName);
  },
  *warnings({ nodeTopology }) {
    for (const [index, { key }] of (nodeTopology?.matchExpressions ?? []).entries())
      yield* oldLabelWarning(`nodeTopology.matchExpressions[${index}].key`, key);
    for (const key of Object.keys(nodeTopology?.matchLabels ?? {}))
      yield* briefLabelWarning(`nodeTopology.matchLabels.${key}`, key);
  },
});
