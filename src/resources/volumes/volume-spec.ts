import type { PersistentVolumeSpec, VolumeSource } from '../../api/generated/core-v1.ts';
import { goMap } from '../../api/go-value.ts';
import { nanosOf, wholeValue } from '../../api/quantity.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { roundResources } from '../resource-lists.ts';
import { validateAccessModes } from './claim-spec.ts';
import { validateNodeSelector } from './node-selector.ts';
import { validateSource } from './persistent-sources.ts';
import { defaultSharedSources } from './shared-sources.ts';

const INLINE = 'in the context of inline volumes';

/** What an inline spec gets too. */
export function defaultVolumeParts(spec: PersistentVolumeSpec): void {
  roundResources(spec.capacity);
  defaultSharedSources(spec as VolumeSource);
}

export function validateSize(quantity: string, at: Check): void {
  if (nanosOf(quantity) < 0n) at.invalid(-wholeValue(quantity.slice(1)), 'must be a valid resource quantity');
}

function validateCapacity(capacity: Record<string, string> | undefined, at: Check): void {
  if (!capacity) at.required();
  if (Object.keys(capacity ?? {}).join() !== 'storage') at.notSupported(goMap(capacity), ['storage']);
  for (const [name, quantity] of Object.entries(capacity ?? {})) {
    validateSize(quantity, at.item(name));
    if (nanosOf(quantity) <= 0n) at.item(name).invalid(quantity, 'must be greater than zero');
  }
}

function validateModes({ accessModes }: PersistentVolumeSpec, at: Check): void {
  if (accessModes) validateAccessModes(accessModes, at.field('accessModes'));
  else at.field('accessModes').required();
}

function validateAttributesClass({ volumeAttributesClassName: name, csi }: PersistentVolumeSpec, at: Check): void {
  if (name === undefined) return;
  at.field('volumeAttributesClassName').present(name, dnsSubdomain, 'an empty string is disallowed');
  if (!csi) at.field('csi').required('has to be specified when using volumeAttributesClassName');
}

export function validateVolumeSpec(spec: PersistentVolumeSpec, at: Check, name: string): void {
  const { nodeAffinity, storageClassName } = spec;
  validateModes(spec, at);
  validateCapacity(spec.capacity, at.field('capacity'));
  at.field('persistentVolumeReclaimPolicy').oneOf(spec.persistentVolumeReclaimPolicy, ['Delete', 'Recycle', 'Retain']);
  if (nodeAffinity?.required) validateNodeSelector(nodeAffinity.required, at.field('nodeAffinity.required'));
  else if (nodeAffinity) at.field('nodeAffinity.required').required('must specify required node constraints');
  validateSource(spec, at, name);
  if (storageClassName) at.field('storageClassName').format(storageClassName, dnsSubdomain);
  at.field('volumeMode').oneOf(spec.volumeMode, ['Block', 'Filesystem']);
  validateAttributesClass(spec, at);
}

/** The spec that a VolumeAttachment carries for a volume that is declared in a pod. */
export function validateInlineSpec(spec: PersistentVolumeSpec, at: Check): void {
  const refuse = (field: keyof PersistentVolumeSpec): void => {
    if (spec[field]) at.field(field).forbidden(`may not be specified ${INLINE}`);
  };
  refuse('claimRef');
  refuse('capacity');
  if (!spec.csi) at.field('csi').required(`has to be specified ${INLINE}`);
  validateModes(spec, at);
  if ((spec.persistentVolumeReclaimPolicy ?? 'Retain') !== 'Retain')
    at.field('persistentVolumeReclaimPolicy').forbidden(`may only be Retain ${INLINE}`);
  refuse('nodeAffinity');
  validateSource({ ...spec, nodeAffinity: undefined }, at, '');
  refuse('storageClassName');
  if ((spec.volumeMode ?? 'Filesystem') !== 'Filesystem')
    at.field('volumeMode').forbidden(`may not specify volumeMode other than Filesystem ${INLINE}`);
}
