import type { PersistentVolumeClaimSpec, TypedObjectReference } from '../../api/generated/core-v1.ts';
import { nanosOf } from '../../api/quantity.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsLabel, dnsSubdomain } from '../../api/validation/formats.ts';
import { validateLabelSelector } from '../../api/validation/metadata.ts';
import { fractionalBytesWarning, roundResources } from '../resource-lists.ts';

const ACCESS_MODES = ['ReadOnlyMany', 'ReadWriteMany', 'ReadWriteOnce', 'ReadWriteOncePod'];

export function defaultClaimSpec(spec: PersistentVolumeClaimSpec): void {
  spec.volumeMode ??= 'Filesystem';
  roundResources(spec.resources.limits);
  roundResources(spec.resources.requests);
}

export function validateAccessModes(modes: readonly string[], at: Check): void {
  for (const mode of modes) at.oneOf(mode, ACCESS_MODES);
  if (modes.includes('ReadWriteOncePod') && modes.some((mode) => ACCESS_MODES.slice(0, -1).includes(mode))) {
    at.forbidden('may not use ReadWriteOncePod with other access modes');
  }
}

function validateDataSource(
  { name, kind, apiGroup, namespace }: TypedObjectReference,
  at: Check,
  anyGroup: boolean,
): void {
  at.field('name').present(name);
  at.field('kind').present(kind);
  if (apiGroup && !anyGroup) at.field('apiGroup').format(apiGroup, dnsSubdomain);
  if (!apiGroup && kind !== 'PersistentVolumeClaim') {
    at.invalid(kind, "must be 'PersistentVolumeClaim' when referencing the default apiGroup");
  }
  if (namespace) at.field('namespace').format(namespace, dnsLabel);
}

function validateDataSources(
  { dataSource: local, dataSourceRef: any }: PersistentVolumeClaimSpec,
  at: Check,
  old: PersistentVolumeClaimSpec | undefined,
): void {
  const anyGroup = (old?.dataSource?.apiGroup ?? old?.dataSourceRef?.apiGroup ?? undefined) !== undefined;
  if (local) validateDataSource(local, at.field('dataSource'), anyGroup);
  if (any) validateDataSource(any, at.field('dataSourceRef'), anyGroup);
  if (!local || !any) return;
  // Upstream passes a field path as the value here, which prints as an empty object.
  if (any.namespace) at.invalid({}, 'may not be specified when dataSourceRef.namespace is specified');
  else if (local.apiGroup !== any.apiGroup || local.kind !== any.kind || local.name !== any.name) {
    at.invalid({}, 'must match dataSourceRef');
  }
}

export function validateClaimSpec(spec: PersistentVolumeClaimSpec, at: Check, old?: PersistentVolumeClaimSpec): void {
  const { accessModes = [], storageClassName, volumeMode, volumeAttributesClassName } = spec;
  if (!accessModes.length) at.field('accessModes').required('at least 1 access mode is required');
  validateLabelSelector(spec.selector, at.field('selector'));
  validateAccessModes(accessModes, at.field('accessModes'));
  const storage = spec.resources.requests?.storage;
  const storageAt = at.field('resources').item('storage');
  if (storageAt.present(storage) && nanosOf(storage) <= 0n) storageAt.invalid(storage, 'must be greater than zero');
  if (storageClassName) at.field('storageClassName').format(storageClassName, dnsSubdomain);
  if (volumeMode !== undefined) at.field('volumeMode').oneOf(volumeMode, ['Block', 'Filesystem']);
  validateDataSources(spec, at, old);
  if (volumeAttributesClassName && at.release.gates.VolumeAttributesClass)
    at.field('volumeAttributesClassName').format(volumeAttributesClassName, dnsSubdomain);
}

export function* claimSpecWarnings({ resources }: PersistentVolumeClaimSpec, path: string): Iterable<string> {
  for (const list of ['requests', 'limits'] as const) {
    yield* fractionalBytesWarning(`${path}.resources.${list}[storage]`, resources[list]?.storage);
  }
}
