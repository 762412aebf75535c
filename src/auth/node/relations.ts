import type { PersistentVolume, Pod } from '../../api/generated/core-v1.ts';
import type { ResourceSlice } from '../../api/generated/resource-v1.ts';
import type { VolumeAttachment } from '../../api/generated/storage-v1.ts';
import { keyOf } from '../../api/object.ts';
import { own } from '../../base/json.ts';
import { perObject } from '../../base/lazy.ts';
import type { Action } from '../../registry/authorizer.ts';
import { isMirrorPod, podReferences, volumeSecrets } from '../../rules/node-access.ts';
import type { Store } from '../../storage/store.ts';
import { StoreCache } from '../../storage/store-cache.ts';

/** Whether a node needs the object that an action names. */
export type Relations = (node: string, action: Action) => boolean;

/** A node makes mirror pods itself, so they must give it nothing. */
const referencesOf = perObject((pod: Pod): Record<string, string[]> => (isMirrorPod(pod) ? {} : podReferences(pod)));

/** A write costs only the filing of its object. The links are followed when a node asks. */
export async function openRelations(store: Store): Promise<Relations> {
  const pods = await new StoreCache<Pod>('pods', ({ spec }) => (spec.nodeName ? [spec.nodeName] : [])).start(store);
  const volumes = await new StoreCache<PersistentVolume>('persistentvolumes', ({ spec }) =>
    spec.claimRef ? [keyOf(spec.claimRef)] : [],
  ).start(store);
  const attachments = await new StoreCache<VolumeAttachment>('volumeattachments').start(store);
  const slices = await new StoreCache<ResourceSlice>('resourceslices').start(store);

  const keysNeeded = (node: string, plural: string): string[] =>
    pods.by(node).flatMap((pod) => referencesOf(pod)[plural]?.map((name) => `${pod.metadata.namespace}/${name}`) ?? []);
  const volumesOf = (node: string): PersistentVolume[] =>
    keysNeeded(node, 'persistentvolumeclaims').flatMap((claim) => volumes.by(claim));

  return (node, action) => {
    const { plural } = action;
    const key = keyOf(action);
    const placed = own({ pods, volumeattachments: attachments, resourceslices: slices }, plural);
    if (placed) return placed.get(key)?.spec.nodeName === node;
    if (plural === 'persistentvolumes') return volumesOf(node).some(({ metadata }) => metadata.name === key);
    if (keysNeeded(node, plural).includes(key)) return true;
    return plural === 'secrets' && volumesOf(node).flatMap(volumeSecrets).includes(key);
  };
}
