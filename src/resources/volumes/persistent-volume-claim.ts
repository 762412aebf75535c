import type { PersistentVolumeClaim, PersistentVolumeClaimSpec } from '../../api/generated/core-v1.ts';
import type { Release } from '../../api/release.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain, qualifiedName } from '../../api/validation/formats.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { defineResource } from '../../registry/resource.ts';
import { isNativeResource, roundResources } from '../resource-lists.ts';
import { statusSubresource } from '../workload.ts';
import { claimSpecWarnings, defaultClaimSpec, validateClaimSpec } from './claim-spec.ts';
import { validateClaimChange } from './claim-update.ts';
import { claimColumns } from './columns.ts';
import { validateSize } from './volume-spec.ts';
import { classAnnotationWarning } from './warnings.ts';

const RESIZE_STATES = [
  'ControllerResizeInProgress',
  'ControllerResizeInfeasible',
  'NodeResizeInProgress',
  'NodeResizeInfeasible',
  'NodeResizePending',
];
const ORIGINAL_SOURCES = ['/PersistentVolumeClaim', 'snapshot.storage.k8s.io/VolumeSnapshot'];

/** Keeps `dataSource` and `dataSourceRef` equal. On its own, the older field ignores the kinds that it always has. */
function mirrorDataSource({ gates }: Release, spec: PersistentVolumeClaimSpec, old?: PersistentVolumeClaimSpec): void {
  // The schema cannot mark this, since the templates of claims keep it.
  if (!gates.CrossNamespaceVolumeDataSource && spec.dataSourceRef?.namespace && !old?.dataSourceRef)
    spec.dataSourceRef = undefined;
  const { apiGroup, kind } = spec.dataSource ?? {};
  if (!old?.dataSource && !spec.dataSourceRef && !ORIGINAL_SOURCES.includes(`${apiGroup ?? ''}/${kind}`))
    spec.dataSource = undefined;
  if (!gates.AnyVolumeDataSource) return;
  const { dataSource, dataSourceRef: ref } = spec;
  spec.dataSourceRef ??= dataSource;
  if (ref && !ref.namespace) spec.dataSource ??= { apiGroup: ref.apiGroup, kind: ref.kind, name: ref.name };
}

/** Returns whether it is the name of something that a claim can be allocated. */
function validateResourceKey(name: string, at: Check): boolean {
  const before = at.causes.length;
  at.format(name, qualifiedName);
  if (at.causes.length === before && isNativeResource(name)) at.oneOf(name, ['storage']);
  return at.causes.length === before;
}

function validateClaim({ metadata, spec }: PersistentVolumeClaim, at: Check, old?: PersistentVolumeClaim): void {
  validateMetadata(metadata, at, dnsSubdomain, true);
  validateClaimSpec(spec, at.field('spec'), old?.spec);
}

function validateStatus({ status }: PersistentVolumeClaim, _old: PersistentVolumeClaim, at: Check): void {
  for (const [name, size] of Object.entries(status.capacity ?? {})) validateSize(size, at.field('capacity').item(name));
  const states = at.field(at.release.has.resizeStatusesPath ? 'allocatedResourceStatuses' : 'allocatedResourceStatus');
  for (const [name, state] of Object.entries(status.allocatedResourceStatuses ?? {})) {
    validateResourceKey(name, states);
    if (!RESIZE_STATES.includes(state)) states.notSupported(name, RESIZE_STATES);
  }
  const allocated = at.field('allocatedResources');
  for (const [name, size] of Object.entries(status.allocatedResources ?? {}))
    if (validateResourceKey(name, allocated)) validateSize(size, allocated.item(name));
}

export const persistentVolumeClaims = defineResource<PersistentVolumeClaim>({
  group: '',
  version: 'v1',
  kind: 'PersistentVolumeClaim',
  plural: 'persistentvolumeclaims',
  shortNames: ['pvc'],
  namespaced: true,
  returnsDeletedObject: true,
  defaults({ spec, status }) {
    defaultClaimSpec(spec);
    status.phase ||= 'Pending';
    roundResources(status.capacity);
    roundResources(status.allocatedResources);
  },
  lacksDefaults: ({ status }) => !status.phase,
  prepareCreate(draft, { release }) {
    draft.status = {};
    mirrorDataSource(release, draft.spec);
  },
  prepareUpdate(draft, old, { release }) {
    draft.status = old.status;
    mirrorDataSource(release, draft.spec, old.spec);
  },
  resetFields: [['status']],
  validate: (claim, at) => validateClaim(claim, at),
  validateUpdate(claim, old, at) {
    validateClaim(claim, at, old);
    validateMetadataUpdate(claim.metadata, old.metadata, at);
    validateClaim(claim, at, old);
    validateClaimChange(claim, old, at);
  },
  warnings: (claim) => [...classAnnotationWarning(claim), ...claimSpecWarnings(claim.spec, 'spec')],
  columns: claimColumns,
  subresources: { status: statusSubresource(validateStatus) },
});
