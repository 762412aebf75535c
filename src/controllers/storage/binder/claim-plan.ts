import type { PersistentVolume, PersistentVolumeClaim } from '../../../api/generated/core-v1.ts';
import type { StorageClass } from '../../../api/generated/storage-v1.ts';
import { isReservedFor, mismatch, promisedVolume, suitableVolumes } from '../../../rules/volume-match.ts';
import {
  annotated,
  annotationOf,
  BIND_COMPLETED,
  isDefaultClass,
  PROVISIONER,
  SELECTED_NODE,
  storageClassOf,
  waitsForConsumer,
} from '../../../rules/volumes.ts';

export type Notice = [type: 'normal' | 'warning', reason: string, message: string];

export interface ClaimState {
  claim: PersistentVolumeClaim;
  /** The volume that the claim names. */
  named?: PersistentVolume;
  /** The volumes that name the claim. */
  naming: PersistentVolume[];
  free(): PersistentVolume[];
  classes: StorageClass[];
  /** The names of the pods that use the claim and have no node yet. */
  waitingPods(): string[];
}

export type ClaimPlan =
  { bind: PersistentVolume } | { lost: Notice } | { update?: PersistentVolumeClaim; notice?: Notice };

/** The provisioners that were once built in, and the CSI drivers that took them over. */
const MIGRATED = new Map([
  ['kubernetes.io/aws-ebs', 'ebs.csi.aws.com'],
  ['kubernetes.io/azure-disk', 'disk.csi.azure.com'],
  ['kubernetes.io/azure-file', 'file.csi.azure.com'],
  ['kubernetes.io/cinder', 'cinder.csi.openstack.org'],
  ['kubernetes.io/gce-pd', 'pd.csi.storage.gke.io'],
  ['kubernetes.io/portworx-volume', 'pxd.portworx.com'],
  ['kubernetes.io/vsphere-volume', 'csi.vsphere.vmware.com'],
]);

const warn = (reason: string, message: string): ClaimPlan => ({ notice: ['warning', reason, message] });
const inform = (reason: string, message: string): ClaimPlan => ({ notice: ['normal', reason, message] });

function planBound({ claim, named }: ClaimState): ClaimPlan {
  if (!named) {
    const what = claim.spec.volumeName ? 'its' : 'reference to';
    return {
      lost: ['warning', 'ClaimLost', `Bound claim has lost ${what} PersistentVolume. Data on the volume is lost!`],
    };
  }
  if (!named.spec.claimRef || named.spec.claimRef.uid === claim.metadata.uid) return { bind: named };
  return {
    lost: ['warning', 'ClaimMisbound', 'Two claims are bound to the same volume, this one is bound incorrectly'],
  };
}

function planNamed({ claim, named }: ClaimState): ClaimPlan {
  if (!named) return {};
  if (isReservedFor(named, claim)) return { bind: named };
  const { name } = named.metadata;
  if (named.spec.claimRef) return warn('FailedBinding', `volume "${name}" already bound to a different claim.`);
  const problem = mismatch(named, claim);
  return problem ? warn('VolumeMismatch', `Cannot bind to requested volume "${name}": ${problem}`) : { bind: named };
}

function planProvisioning(claim: PersistentVolumeClaim, { provisioner }: StorageClass): ClaimPlan {
  const name = MIGRATED.get(provisioner) ?? provisioner;
  if (name.startsWith('kubernetes.io/')) return warn('ProvisioningFailed', `no volume plugin matched name: ${name}`);
  if (annotationOf(claim, PROVISIONER) === name) {
    return inform(
      'ExternalProvisioning',
      `Waiting for a volume to be created either by the external provisioner '${name}' or manually by the system administrator. If volume creation is delayed, please verify that the provisioner is running and correctly registered.`,
    );
  }
  const names = { [PROVISIONER]: name, 'volume.beta.kubernetes.io/storage-provisioner': name };
  const update = annotated(claim, names);
  return { ...planProvisioning(update, { provisioner, metadata: {} }), update };
}

function planWaiting(pods: string[]): ClaimPlan {
  if (pods.length === 0)
    return inform('WaitForFirstConsumer', 'waiting for first consumer to be created before binding');
  return inform(
    'WaitForPodScheduled',
    `waiting for pod${pods.length > 1 ? 's' : ''} ${pods.join(',')} to be scheduled`,
  );
}

/** Of several defaults the newest counts, and then the first by name. */
function defaultClass(classes: StorageClass[]): string | undefined {
  const created = ({ metadata }: StorageClass): number => Date.parse(metadata.creationTimestamp ?? '');
  const byName = (a: StorageClass, b: StorageClass): number =>
    (a.metadata.name ?? '') < (b.metadata.name ?? '') ? -1 : 1;
  return classes.filter(isDefaultClass).sort((a, b) => created(b) - created(a) || byName(a, b))[0]?.metadata.name;
}

const modeCount = ({ spec }: PersistentVolume): number => spec.accessModes?.length ?? 0;

export function planClaim(state: ClaimState): ClaimPlan {
  const { claim, classes } = state;
  if (annotationOf(claim, BIND_COMPLETED) !== undefined) return planBound(state);
  if (claim.spec.volumeName) return planNamed(state);

  const className = storageClassOf(claim);
  const storageClass = classes.find(({ metadata }) => metadata.name === className);
  const delayed = waitsForConsumer(storageClass);
  // A volume with access modes to spare is kept for a claim that needs them, even if it is the closer in size.
  const volume =
    promisedVolume(claim, state.naming) ??
    (delayed ? undefined : suitableVolumes(claim, state.free()).sort((a, b) => modeCount(a) - modeCount(b))[0]);
  if (volume) return { bind: volume };

  const storageClassName = className === undefined && defaultClass(classes);
  if (storageClassName) return { update: { ...claim, spec: { ...claim.spec, storageClassName } } };
  if (delayed && annotationOf(claim, SELECTED_NODE) === undefined) return planWaiting(state.waitingPods());
  if (storageClass) return planProvisioning(claim, storageClass);
  if (className) return warn('ProvisioningFailed', `storageclass.storage.k8s.io "${className}" not found`);
  return inform('FailedBinding', 'no persistent volumes available for this claim and no storage class is set');
}
