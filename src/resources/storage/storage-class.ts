import type { TopologySelectorTerm } from '../../api/generated/core-v1.ts';
import type { StorageClass } from '../../api/generated/storage-v1.ts';
import { sentEmpty } from '../../api/sent-empty.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain, qualifiedName } from '../../api/validation/formats.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { deepEqual } from '../../base/json.ts';
import { defineResource } from '../../registry/resource.ts';
import { isDefaultClass } from '../../rules/volumes.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { STORAGE_KIND } from './group.ts';
import { briefLabelWarning } from './label-warnings.ts';
import { validateParameters, validateProvisioner } from './parameters.ts';

function validateTopologies(terms: TopologySelectorTerm[] | undefined, list: Check): void {
  // Upstream counts an empty term as a repeat, once for each term in the list.
  const earlier: unknown[] = terms?.map(() => ({})) ?? [];
  list.each(terms, ({ matchLabelExpressions }, term) => {
    const tests = term.field('matchLabelExpressions');
    const keys = new Set<string>();
    tests.each(matchLabelExpressions, ({ key, values }, at) => {
      if (!values?.length) at.field('values').required();
      const seen = new Set<string>();
      at.field('values').each(values, (value, item) => item.unique(value, seen));
      at.field('key').format(key, qualifiedName);
      at.field('key').unique(key, keys);
    });
    const meaning = Object.fromEntries(
      matchLabelExpressions?.map(({ key, values }) => [key, [...new Set(values)].sort()]) ?? [],
    );
    for (const other of earlier) if (deepEqual(other, meaning)) tests.duplicate('');
    earlier.push(meaning);
  });
}

export const storageClasses = defineResource<StorageClass>({
  ...STORAGE_KIND,
  kind: 'StorageClass',
  plural: 'storageclasses',
  shortNames: ['sc'],
  defaults(draft) {
    draft.reclaimPolicy ??= 'Delete';
    draft.volumeBindingMode ??= 'Immediate';
  },
  validate({ metadata, provisioner, parameters, reclaimPolicy, volumeBindingMode, allowedTopologies }, at) {
    validateMetadata(metadata, at, dnsSubdomain, false);
    validateProvisioner(provisioner, at.field('provisioner'));
    validateParameters(parameters, at.field('parameters'));
    if (reclaimPolicy) at.field('reclaimPolicy').oneOf(reclaimPolicy, ['Delete', 'Retain']);
    at.field('volumeBindingMode').oneOf(volumeBindingMode, ['Immediate', 'WaitForFirstConsumer']);
    validateTopologies(allowedTopologies, at.field('allowedTopologies'));
  },
  validateUpdate(object, old, at, context) {
    this.validate(object, at, context);
    validateMetadataUpdate(object.metadata, old.metadata, at);
    for (const field of ['parameters', 'provisioner', 'reclaimPolicy'] as const)
      if (!deepEqual(object[field], old[field]) || sentEmpty(object, field))
        at.field(field).forbidden(`updates to ${field} are forbidden.`);
    at.field('volumeBindingMode').immutable(object.volumeBindingMode, old.volumeBindingMode);
  },
  *warnings({ allowedTopologies = [] }) {
    for (const [term, { matchLabelExpressions = [] }] of allowedTopologies.entries()) {
      for (const [index, { key }] of matchLabelExpressions.entries())
        yield* briefLabelWarning(`allowedTopologies[${term}].matchLabelExpressions[${index}].key`, key);
    }
  },
  columns: [
    { ...nameColumn, cell: (object) => `${object.metadata.name}${isDefaultClass(object) ? ' (default)' : ''}` },
    { name: 'Provisioner', cell: ({ provisioner }) => provisioner },
    { name: 'ReclaimPolicy', cell: ({ reclaimPolicy }) => reclaimPolicy },
    { name: 'VolumeBindingMode', cell: ({ volumeBindingMode }) => volumeBindingMode },
    { name: 'AllowVolumeExpansion', cell: ({ allowVolumeExpansion = false }) => allowVolumeExpansion },
    ageColumn,
  ],
});
