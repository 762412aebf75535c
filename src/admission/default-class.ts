// The plugins that fill in a class from the one that is marked as the default.
import type { PersistentVolumeClaim } from '../api/generated/core-v1.ts';
import type { Ingress } from '../api/generated/networking-v1.ts';
import type { KubeObject } from '../api/object.ts';
import type { AdmissionStep } from '../registry/admission.ts';
import { isDefaultClass, storageClassOf } from '../rules/volumes.ts';
import { isWriteTo } from './targets.ts';

/** Of several defaults the newest counts, and then the first by name, which is the order of a list. */
function newest(classes: KubeObject[]): string | undefined {
  const created = ({ metadata }: KubeObject): number => Date.parse(metadata.creationTimestamp ?? '');
  return classes.sort((a, b) => created(b) - created(a))[0]?.metadata.name;
}

export const defaultStorageClass: AdmissionStep<PersistentVolumeClaim> = {
  name: 'DefaultStorageClass',
  handles: (target) => target.operation === 'CREATE' && isWriteTo(target, 'persistentvolumeclaims'),
  async mutate({ object: claim, context }) {
    if (!claim || storageClassOf(claim) !== undefined) return;
    const { items } = await context.client.resource('storage.k8s.io/v1', 'StorageClass').list();
    claim.spec.storageClassName = newest(items.filter(isDefaultClass));
  },
};

export const defaultIngressClass: AdmissionStep<Ingress> = {
  name: 'DefaultIngressClass',
  handles: (target) => target.operation === 'CREATE' && isWriteTo(target, 'ingresses', 'networking.k8s.io'),
  async mutate({ object: ingress, context }) {
    if (
      !ingress ||
      (ingress.spec.ingressClassName ?? ingress.metadata.annotations?.['kubernetes.io/ingress.class']) !== undefined
    )
      return;
    const { items } = await context.client.resource('networking.k8s.io/v1', 'IngressClass').list();
    ingress.spec.ingressClassName = newest(
      items.filter(({ metadata }) => metadata.annotations?.['ingressclass.kubernetes.io/is-default-class'] === 'true'),
    );
  },
};
