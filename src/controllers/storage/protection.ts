// Each of these keeps a finalizer on its kind, and takes it off a deleted object once nothing uses that.
import type { PersistentVolume, PersistentVolumeClaim, Pod } from '../../api/generated/core-v1.ts';
import { type KubeObject, keyOf } from '../../api/object.ts';
import type { Indexer } from '../../client/cache.ts';
import type { Collection } from '../../client/collection.ts';
import { type Controller, on, type Reconciler, type Trigger } from '../../client/controller.ts';
import { ATTRIBUTES_PROTECTION, CLAIM_PROTECTION, claimKeysOf, VOLUME_PROTECTION } from '../../rules/volumes.ts';

function protect<T extends KubeObject>(
  objects: Collection<T>,
  finalizer: string,
  isUsed: (object: T) => boolean | Promise<boolean>,
  ...triggers: Trigger[]
): Reconciler {
  return {
    triggers: [on(objects), ...triggers],
    async reconcile(key) {
      const object = objects.cache.get(key);
      if (!object) return;
      const { finalizers = [], deletionTimestamp } = object.metadata;
      const set = (wanted: string[]): Promise<T> =>
        objects.update({ ...object, metadata: { ...object.metadata, finalizers: wanted } });
      if (!finalizers.includes(finalizer)) {
        if (!deletionTimestamp) await set([...finalizers, finalizer]);
      } else if (deletionTimestamp && !(await isUsed(object)))
        await set(finalizers.filter((each) => each !== finalizer));
    },
  };
}

/** Wakes what a user referred to before it changed or went. */
const onRelease = <T extends KubeObject>(users: Collection<T>, uses: Indexer<T>): Trigger =>
  on(users, ({ old }) => (old ? uses(old) : []));

/** A pod holds its claims from when it is scheduled until it is gone. */
const claimsOf: Indexer<Pod> = (pod) => (pod.spec.nodeName ? claimKeysOf(pod) : []);

function holds({ metadata, spec }: Pod, { metadata: claim }: PersistentVolumeClaim): boolean {
  if (spec.volumes?.some(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName === claim.name)) return true;
  // A pod that has shut down may itself be waiting for the ephemeral claim that it owns.
  const shutDown = metadata.deletionTimestamp && metadata.deletionGracePeriodSeconds === 0;
  return !shutDown && Boolean(claim.ownerReferences?.some(({ uid, controller }) => controller && uid === metadata.uid));
}

export const claimProtectionController: Controller = {
  name: 'persistentvolumeclaim-protection-controller',
  setUp(context) {
    const pods = context.collection('v1', 'Pod');
    const isUsed = async (claim: PersistentVolumeClaim): Promise<boolean> => {
      const key = keyOf(claim.metadata);
      if (pods.cache.by(claimsOf, key).some((pod) => holds(pod, claim))) return true;
      // The cache may not have seen a new pod yet.
      const { items } = await pods.api.list({ namespace: claim.metadata.namespace });
      return items.some((pod) => [...claimsOf(pod)].includes(key) && holds(pod, claim));
    };
    return protect(
      context.collection('v1', 'PersistentVolumeClaim'),
      CLAIM_PROTECTION,
      isUsed,
      onRelease(pods, claimsOf),
    );
  },
};

export const volumeProtectionController: Controller = {
  name: 'persistentvolume-protection-controller',
  setUp: (context) =>
    protect(context.collection('v1', 'PersistentVolume'), VOLUME_PROTECTION, ({ status }) => status.phase === 'Bound'),
};

const volumeAttributes: Indexer<PersistentVolume> = ({ spec }) => [spec.volumeAttributesClassName ?? []].flat();

const claimAttributes: Indexer<PersistentVolumeClaim> = ({ spec, status }) =>
  [
    spec.volumeAttributesClassName,
    status.currentVolumeAttributesClassName,
    status.modifyVolumeStatus?.targetVolumeAttributesClassName,
  ].flatMap((name) => name || []);

export const attributesProtectionController: Controller = {
  name: 'volumeattributesclass-protection-controller',
  runsIn: ({ gates }) => gates.VolumeAttributesClass === true,
  setUp(context) {
    const volumes = context.collection('v1', 'PersistentVolume');
    const claims = context.collection('v1', 'PersistentVolumeClaim');
    return protect(
      context.collection('storage.k8s.io/v1', 'VolumeAttributesClass'),
      ATTRIBUTES_PROTECTION,
      ({ metadata: { name } }) => volumes.cache.has(volumeAttributes, name) || claims.cache.has(claimAttributes, name),
      onRelease(volumes, volumeAttributes),
      onRelease(claims, claimAttributes),
    );
  },
};
