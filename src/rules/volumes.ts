import type { PersistentVolume, PersistentVolumeClaim, Pod } from '../api/generated/core-v1.ts';
import type { StorageClass } from '../api/generated/storage-v1.ts';
import { type KubeObject, keyOf } from '../api/object.ts';

export const CLASS_ANNOTATION = 'volume.beta.kubernetes.io/storage-class';

/** The annotation is older than the field, and wins. Undefined if neither is set, which is not the same as empty. */
export const storageClassOf = ({ metadata, spec }: PersistentVolume | PersistentVolumeClaim): string | undefined =>
  metadata.annotations?.[CLASS_ANNOTATION] ?? spec.storageClassName;

/** Where the local provisioner's volumes say that they are. Each node keeps them in its own folder. */
export const LOCAL_VOLUMES = '/var/lib/coracle/volumes';

export const CLAIM_PROTECTION = 'kubernetes.io/pvc-protection';
export const VOLUME_PROTECTION = 'kubernetes.io/pv-protection';
export const ATTRIBUTES_PROTECTION = 'kubernetes.io/vac-protection';

export const isDefaultClass = ({ metadata: { annotations } }: StorageClass): boolean =>
  annotations?.['storageclass.kubernetes.io/is-default-class'] === 'true' ||
  annotations?.['storageclass.beta.kubernetes.io/is-default-class'] === 'true';

export const BIND_COMPLETED = 'pv.kubernetes.io/bind-completed';
export const BOUND_BY_CONTROLLER = 'pv.kubernetes.io/bound-by-controller';
export const PROVISIONED_BY = 'pv.kubernetes.io/provisioned-by';
export const SELECTED_NODE = 'volume.kubernetes.io/selected-node';
export const PROVISIONER = 'volume.kubernetes.io/storage-provisioner';

export const annotationOf = ({ metadata }: KubeObject, name: string): string | undefined =>
  metadata.annotations?.[name];

export const annotated = <T extends KubeObject>(object: T, added: Record<string, string>): T => ({
  ...object,
  metadata: { ...object.metadata, annotations: { ...object.metadata.annotations, ...added } },
});

export const waitsForConsumer = (storageClass: StorageClass | undefined): boolean =>
  storageClass?.volumeBindingMode === 'WaitForFirstConsumer';

/** The claims that a pod mounts. That of an ephemeral volume is named after the pod, and must belong to it. */
export const podClaims = ({ metadata, spec }: Pod): { name: string; key: string; ephemeral: boolean }[] =>
  (spec.volumes ?? []).flatMap(({ name: volume, persistentVolumeClaim, ephemeral }) => {
    const name = ephemeral ? `${metadata.name}-${volume}` : persistentVolumeClaim?.claimName;
    return name ? { name, key: keyOf({ namespace: metadata.namespace, name }), ephemeral: Boolean(ephemeral) } : [];
  });

/** An index of pods. */
export const claimKeysOf = (pod: Pod): string[] => podClaims(pod).map(({ key }) => key);

export const notOwnedByPod = ({ metadata: claim }: PersistentVolumeClaim, { metadata: pod }: Pod): string =>
  `PVC ${keyOf(claim)} was not created for pod ${keyOf(pod)} (pod is not owner)`;
