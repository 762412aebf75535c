// Which volume suits a claim. The binder asks for claims that bind at once, and the scheduler for those that wait.
import type { PersistentVolume, PersistentVolumeClaim } from '../api/generated/core-v1.ts';
import { matchesSelector } from '../api/label-selector.ts';
import { keyOf } from '../api/object.ts';
import { compareQuantities } from '../api/quantity.ts';
import { annotated, BOUND_BY_CONTROLLER, storageClassOf } from './volumes.ts';

type Test = (volume: PersistentVolume, claim: PersistentVolumeClaim) => boolean;

/** An index of volumes, by the claim that each names. */
export const byClaimRef = ({ spec }: PersistentVolume): string[] => (spec.claimRef ? [keyOf(spec.claimRef)] : []);

/** An index of the volumes that any claim may have, by class. */
export const freeByClass = (volume: PersistentVolume): string[] =>
  volume.status.phase === 'Available' && !volume.spec.claimRef ? [storageClassOf(volume) ?? ''] : [];

/** A reference without a uid is a user's promise of the volume to whichever claim has that name. */
export const isReservedFor: Test = ({ spec: { claimRef } }, { metadata }) =>
  !!claimRef && keyOf(claimRef) === keyOf(metadata) && (!claimRef.uid || claimRef.uid === metadata.uid);

export const hasSameMode: Test = (volume, claim) => volume.spec.volumeMode === claim.spec.volumeMode;
const isBigEnough: Test = ({ spec }, claim) =>
  compareQuantities(spec.capacity?.storage, claim.spec.resources.requests?.storage) >= 0;
const hasSameAttributes: Test = ({ spec }, claim) =>
  (spec.volumeAttributesClassName ?? '') === (claim.spec.volumeAttributesClassName ?? '');
const givesAccess: Test = ({ spec }, claim) =>
  (claim.spec.accessModes ?? []).every((mode) => spec.accessModes?.includes(mode));

/** Why a claim cannot have the volume that it names. Its selector does not count. */
export function mismatch(volume: PersistentVolume, claim: PersistentVolumeClaim): string | undefined {
  if (volume.metadata.deletionTimestamp) return `the volume is marked for deletion "${volume.metadata.name}"`;
  if (!isBigEnough(volume, claim)) return 'requested PV is too small';
  if ((storageClassOf(volume) ?? '') !== (storageClassOf(claim) ?? '')) return 'storageClassName does not match';
  if (!hasSameAttributes(volume, claim)) return 'volumeAttributesClassName does not match';
  if (!hasSameMode(volume, claim)) return 'incompatible volumeMode';
  return givesAccess(volume, claim) ? undefined : 'incompatible accessMode';
}

/** Of the volumes that name the claim, the one that it can use, whatever its class and labels. */
export const promisedVolume = (claim: PersistentVolumeClaim, named: PersistentVolume[]): PersistentVolume | undefined =>
  named.find(
    (volume) =>
      !volume.metadata.deletionTimestamp &&
      [isReservedFor, isBigEnough, hasSameMode, hasSameAttributes, givesAccess].every((test) => test(volume, claim)),
  );

/** The free volumes that suit the claim, smallest first. */
export const suitableVolumes = (claim: PersistentVolumeClaim, free: PersistentVolume[]): PersistentVolume[] =>
  free
    .filter((volume) => !claim.spec.selector || matchesSelector(claim.spec.selector, volume.metadata.labels))
    .filter((volume) => !mismatch(volume, claim))
    .sort((a, b) => compareQuantities(a.spec.capacity?.storage, b.spec.capacity?.storage));

/** The volume with a full reference to the claim: the same object if it has one already. */
export function claimedBy(volume: PersistentVolume, claim: PersistentVolumeClaim): PersistentVolume {
  const { namespace, name, uid, resourceVersion } = claim.metadata;
  const reserved = isReservedFor(volume, claim);
  if (reserved && volume.spec.claimRef?.uid) return volume;
  const claimRef = { kind: 'PersistentVolumeClaim', namespace, name, uid, apiVersion: 'v1', resourceVersion };
  const claimed = { ...volume, spec: { ...volume.spec, claimRef } };
  return reserved ? claimed : annotated(claimed, { [BOUND_BY_CONTROLLER]: 'yes' });
}
