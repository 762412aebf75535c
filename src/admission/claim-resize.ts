import type { PersistentVolumeClaim } from '../api/generated/core-v1.ts';
import { compareQuantities } from '../api/quantity.ts';
import { type AdmissionStep, refuse } from '../registry/admission.ts';
import { storageClassOf } from '../rules/volumes.ts';
import { isWriteTo } from './targets.ts';

/** A claim may grow only once it is bound, and if its class allows it. */
export const claimResize: AdmissionStep<PersistentVolumeClaim> = {
  name: 'PersistentVolumeClaimResize',
  handles: (target) => target.operation === 'UPDATE' && isWriteTo(target, 'persistentvolumeclaims'),
  async validate(request) {
    const { object: claim, oldObject: old, context } = request;
    if (!claim || !old) return;
    if (compareQuantities(claim.spec.resources.requests?.storage, old.spec.resources.requests?.storage) <= 0) return;
    if (old.status.phase !== 'Bound') throw refuse(request, 'Only bound persistent volume claims can be expanded');
    const name = storageClassOf(claim);
    const classes = context.client.resource('storage.k8s.io/v1', 'StorageClass');
    if (name && name === storageClassOf(old) && (await classes.find({ name }))?.allowVolumeExpansion) return;
    throw refuse(
      request,
      'only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize',
    );
  },
};
