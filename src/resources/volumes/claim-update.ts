import type { PersistentVolumeClaim, PersistentVolumeClaimSpec } from '../../api/generated/core-v1.ts';
import { goDiff } from '../../api/go-diff.ts';
import { compareQuantities } from '../../api/quantity.ts';
import { sentEmpty } from '../../api/sent-empty.ts';
import type { Check } from '../../api/validation/check.ts';
import { CLASS_ANNOTATION } from '../../rules/volumes.ts';
import { sameMeaning } from '../generation.ts';

const SPEC = 'core.v1.PersistentVolumeClaimSpec';

/** A class may be named once, if it agrees with the old annotation, which may then go. */
function excuseClass(
  claim: PersistentVolumeClaim,
  old: PersistentVolumeClaim,
  compared: PersistentVolumeClaimSpec,
  root: Check,
): void {
  const [annotated, earlier] = [claim, old].map(({ metadata }) => metadata.annotations?.[CLASS_ANNOTATION]);
  const name = claim.spec.storageClassName;
  const named = old.spec.storageClassName === undefined && name !== undefined && name === (earlier ?? name);
  if (named) compared.storageClassName = undefined;
  if (!(named && annotated === undefined))
    root.field(`metadata.annotations.${CLASS_ANNOTATION}`).immutable(annotated ?? '', earlier ?? '');
}

export function validateClaimChange(claim: PersistentVolumeClaim, old: PersistentVolumeClaim, root: Check): void {
  const { spec, status } = claim;
  const before = { ...old.spec, volumeName: old.spec.volumeName ?? spec.volumeName };
  const after = { ...spec, resources: { ...spec.resources } };
  excuseClass(claim, old, after, root);
  const mayRemoveClass = root.release.has.attributesClassRemoval;
  const oldSize = old.spec.resources.requests?.storage ?? '0';
  const size = spec.resources.requests?.storage;
  if (status.phase === 'Bound') {
    if (after.resources.requests ?? sentEmpty(after.resources, 'requests'))
      after.resources.requests = { ...after.resources.requests, storage: oldSize };
    if (mayRemoveClass || spec.volumeAttributesClassName !== undefined)
      after.volumeAttributesClassName = before.volumeAttributesClassName;
  }
  if (!sameMeaning(SPEC, before, after)) {
    const rule =
      'spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims';
    root.field('spec').forbidden(`${rule}\n${goDiff(SPEC, before, after)}`);
  }
  if (compareQuantities(size, oldSize) < 0) {
    const at = root.field('spec.resources.requests.storage');
    if (!at.release.gates.RecoverVolumeExpansionFailure) at.forbidden('field can not be less than previous value');
    else if (compareQuantities(size, status.capacity?.storage) <= 0)
      at.forbidden('field can not be less than status.capacity');
  }
  root.field('volumeMode').immutable(spec.volumeMode, old.spec.volumeMode);
  const attributes = spec.volumeAttributesClassName;
  if (
    !attributes &&
    attributes !== before.volumeAttributesClassName &&
    (mayRemoveClass ? status.currentVolumeAttributesClassName : before.volumeAttributesClassName) !== undefined
  ) {
    const rule = 'is forbidden when status.currentVolumeAttributesClassName is not nil';
    root
      .field('spec.volumeAttributesClassName')
      .forbidden(`update to ${attributes === '' ? 'empty string' : 'nil'} ${rule}`);
  }
}
