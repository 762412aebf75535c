import type { PersistentVolume, PersistentVolumeClaim, Pod } from '../../../api/generated/core-v1.ts';
import { hasSameMode } from '../../../rules/volume-match.ts';
import { annotationOf, BOUND_BY_CONTROLLER, PROVISIONED_BY } from '../../../rules/volumes.ts';
import type { Notice } from './claim-plan.ts';

/** One step. The write that it makes brings on the next. */
export interface VolumePlan {
  phase?: 'Available' | 'Bound' | 'Released' | 'Failed';
  message?: string;
  update?: PersistentVolume;
  delete?: boolean;
  /** Its files are to be erased, after which `planRecycled` goes on. */
  erase?: boolean;
  notices?: Notice[];
}

const failure = (reason: string, message: string): VolumePlan => ({
  phase: 'Failed',
  message,
  notices: [['warning', reason, message]],
});

/** A user's reference stays, for the next claim of that name. */
function unbound(volume: PersistentVolume): PersistentVolume {
  const { metadata, spec } = volume;
  const { [BOUND_BY_CONTROLLER]: ours, ...annotations } = metadata.annotations ?? {};
  const claimRef = ours === undefined ? { ...spec.claimRef, uid: undefined } : undefined;
  return { ...volume, metadata: { ...metadata, annotations }, spec: { ...spec, claimRef } };
}

function planDeletion(volume: PersistentVolume): VolumePlan {
  const { csi, hostPath } = volume.spec;
  const provisioner = annotationOf(volume, PROVISIONED_BY);
  const isExternal = provisioner ? !provisioner.startsWith('kubernetes.io/') : csi;
  if (isExternal || annotationOf(volume, 'pv.kubernetes.io/migrated-to')) return {};
  if (!hostPath) {
    const subject = `error getting deleter volume plugin for volume "${volume.metadata.name}"`;
    return failure('VolumeFailedDelete', `${subject}: no deletable volume plugin matched`);
  }
  if (/\/tmp\/.+/.test(hostPath.path)) return { delete: !volume.metadata.deletionTimestamp };
  return failure(
    'VolumeFailedDelete',
    `host_path deleter only supports /tmp/.+ but received provided ${hostPath.path}`,
  );
}

function planRecycling(volume: PersistentVolume): VolumePlan {
  if (!volume.spec.hostPath && !volume.spec.nfs)
    return failure('VolumeFailedRecycle', 'No recycler plugin found for the volume!');
  return { erase: true };
}

/** A recycler that has failed stays, to show why. Deleting it brings another. */
export function planRecycled(volume: PersistentVolume, { metadata, status }: Pod): VolumePlan {
  if (status.phase === 'Succeeded')
    return { update: unbound(volume), notices: [['normal', 'VolumeRecycled', 'Volume recycled']] };
  if (status.phase !== 'Failed') return {};
  return failure('VolumeFailedRecycle', `Recycle failed: see pod ${metadata.name}, and delete it to try again`);
}

/** `isMounted` is whether a pod that has not ended still uses the claim that the volume had. */
function planRelease(volume: PersistentVolume, isMounted: boolean): VolumePlan {
  if (volume.status.phase !== 'Released' && volume.status.phase !== 'Failed') return { phase: 'Released' };
  const policy = volume.spec.persistentVolumeReclaimPolicy;
  if (policy === 'Delete') return planDeletion(volume);
  return policy === 'Recycle' && !isMounted ? planRecycling(volume) : {};
}

/** `claim` is the one that has the name in the volume's reference. */
export function planVolume(
  volume: PersistentVolume,
  claim: PersistentVolumeClaim | undefined,
  isMounted: boolean,
): VolumePlan {
  const { claimRef, persistentVolumeReclaimPolicy } = volume.spec;
  if (!claimRef?.uid) return { phase: 'Available' };
  if (claim?.metadata.uid !== claimRef.uid) return planRelease(volume, isMounted && !claim);
  if (claim.spec.volumeName === volume.metadata.name) return { phase: 'Bound' };
  if (!claim.spec.volumeName) {
    const message = `Cannot bind PersistentVolume to requested PersistentVolumeClaim "${claimRef.name}" due to incompatible volumeMode.`;
    return hasSameMode(volume, claim) ? {} : { notices: [['warning', 'VolumeMismatch', message]] };
  }
  // The claim found another volume first.
  const isDisposable = annotationOf(volume, PROVISIONED_BY) && persistentVolumeReclaimPolicy === 'Delete';
  return isDisposable ? planRelease(volume, false) : { update: unbound(volume) };
}
