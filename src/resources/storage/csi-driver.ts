import type { CSIDriver, CSIDriverSpec } from '../../api/generated/storage-v1.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { raiseGeneration, sameMeaning } from '../generation.ts';
import { STORAGE_KIND } from './group.ts';

function validateSpec(spec: CSIDriverSpec, at: Check): void {
  at.field('fsGroupPolicy').oneOf(spec.fsGroupPolicy, ['File', 'None', 'ReadWriteOnceWithFSType']);
  const audiences = new Set<string>();
  at.field('tokenRequests').each(spec.tokenRequests, ({ audience, expirationSeconds: seconds }, item) => {
    const repeated = audiences.has(audience);
    item.field('audience').unique(audience, audiences);
    if (repeated || seconds === undefined) return;
    if (seconds < 600)
      item.field('expirationSeconds').invalid(seconds, 'may not specify a duration less than 10 minutes');
    if (seconds > 2 ** 32)
      item.field('expirationSeconds').invalid(seconds, 'may not specify a duration larger than 2^32 seconds');
  });
  for (const mode of spec.volumeLifecycleModes ?? [])
    at.field('volumeLifecycleModes').oneOf(mode, ['Persistent', 'Ephemeral']);
  const period = spec.nodeAllocatableUpdatePeriodSeconds;
  if (period !== undefined && period < 10)
    at.field('nodeAllocatableUpdatePeriodSeconds').invalid(period, 'must be greater than or equal to 10 seconds');
}

export const csiDrivers = defineResource<CSIDriver>({
  ...STORAGE_KIND,
  kind: 'CSIDriver',
  plural: 'csidrivers',
  requiresResourceVersion: true,
  defaults({ spec }, { gates }) {
    spec.attachRequired ??= true;
    spec.podInfoOnMount ??= false;
    spec.storageCapacity ??= false;
    spec.requiresRepublish ??= false;
    if (gates.SELinuxMountReadWriteOncePod) spec.seLinuxMount ??= false;
    spec.fsGroupPolicy ??= 'ReadWriteOnceWithFSType';
    spec.volumeLifecycleModes ??= ['Persistent'];
  },
  prepareUpdate(draft, old) {
    if (!sameMeaning('storage.v1.CSIDriverSpec', draft.spec, old.spec)) raiseGeneration(draft, old);
  },
  validate({ metadata, spec }, at) {
    validateMetadata(metadata, at, dnsSubdomain, false);
    validateSpec(spec, at.field('spec'));
  },
  validateUpdate({ metadata, spec }, old, at) {
    validateMetadataUpdate(metadata, old.metadata, at);
    validateSpec(spec, at.field('spec'));
    at.field('spec.attachedRequired').immutable(spec.attachRequired, old.spec.attachRequired);
    at.field('spec.volumeLifecycleModes').immutable(spec.volumeLifecycleModes, old.spec.volumeLifecycleModes);
  },
  columns: [
    nameColumn,
    { name: 'AttachRequired', type: 'boolean', cell: ({ spec }) => spec.attachRequired },
    { name: 'PodInfoOnMount', type: 'boolean', cell: ({ spec }) => spec.podInfoOnMount },
    { name: 'StorageCapacity', type: 'boolean', cell: ({ spec }) => spec.storageCapacity },
    {
      name: 'TokenRequests',
      cell: ({ spec }) => spec.tokenRequests?.map(({ audience }) => audience).join(',') ?? '<unset>',
    },
    { name: 'RequiresRepublish', type: 'boolean', cell: ({ spec }) => spec.requiresRepublish },
    { name: 'Modes', cell: ({ spec }) => spec.volumeLifecycleModes?.join(',') },
    ageColumn,
  ],
});
