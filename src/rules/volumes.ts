import type { PersistentVolume, PersistentVolumeClaim } from '../api/generated/core-v1.ts';
import type { StorageClass } from '../api/generated/storage-v1.ts';

export const CLASS_ANNOTATION = 'volume.beta.kubernetes.io/storage-class';

/** The annotation is older than the field, and wins. Undefined if neither is set, which is not the same as empty. */
export const storageClassOf = ({ metadata, spec }: PersistentVolume | PersistentVolumeClaim): string | undefined =>
  metadata.annotations?.[CLASS_ANNOTATION] ?? spec.storageClassName;

export const CLAIM_PROTECTION = 'kubernetes.io/pvc-protection';
export const VOLUME_PROTECTION = 'kubernetes.io/pv-protection';
export const ATTRIBUTES_PROTECTION = 'kubernetes.io/vac-protection';

export const isDefaultClass = ({ metadata: { annotations } }: StorageClass): boolean =>
  annotations?.['storageclass.kubernetes.io/is-default-class'] === 'true' ||
  annotations?.['storageclass.beta.kubernetes.io/is-default-class'] === 'true';
