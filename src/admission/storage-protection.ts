import { qualify } from '../api/object.ts';
import type { AdmissionStep, AdmissionTarget } from '../registry/admission.ts';
import { ATTRIBUTES_PROTECTION, CLAIM_PROTECTION, VOLUME_PROTECTION } from '../rules/volumes.ts';

const FINALIZERS = new Map([
  ['persistentvolumeclaims', CLAIM_PROTECTION],
  ['persistentvolumes', VOLUME_PROTECTION],
  ['volumeattributesclasses.storage.k8s.io', ATTRIBUTES_PROTECTION],
]);

const finalizerFor = ({ resource, subresource }: AdmissionTarget): string | undefined =>
  subresource ? undefined : FINALIZERS.get(qualify(resource.plural, resource.group));

/** Adds the finalizers that keep storage from being deleted while it is in use. */
export const storageProtection: AdmissionStep = {
  name: 'StorageObjectInUseProtection',
  handles: (target) => target.operation === 'CREATE' && finalizerFor(target) !== undefined,
  mutate(request) {
    const metadata = request.object?.metadata;
    const finalizer = finalizerFor(request);
    if (finalizer === ATTRIBUTES_PROTECTION && !request.context.release.gates.VolumeAttributesClass) return;
    if (metadata && finalizer && !metadata.finalizers?.includes(finalizer))
      metadata.finalizers = [...(metadata.finalizers ?? []), finalizer];
  },
};
