import { forbidden } from '../api/status.ts';
import { type AdmissionStep, refuse } from '../registry/admission.ts';
import { namespaceOf } from './in-namespace.ts';

const PERMANENT = ['default', 'kube-system', 'kube-public'];

/** Keeps objects out of namespaces that are missing or going away, and keeps the system's namespaces. */
export const namespaceLifecycle: AdmissionStep = {
  name: 'NamespaceLifecycle',
  handles({ operation, resource }) {
    if (operation === 'DELETE') return resource.group === '' && resource.plural === 'namespaces';
    // An access review must not reveal whether a namespace exists.
    return operation !== 'CONNECT' && resource.namespaced && resource.group !== 'authorization.k8s.io';
  },
  async mutate(request) {
    const { operation, resource, name, context } = request;
    if (operation === 'DELETE') {
      if (PERMANENT.includes(name)) throw forbidden(resource, name, 'this namespace may not be deleted');
      return;
    }
    const { status } = await namespaceOf(request);
    if (operation !== 'CREATE' || status.phase !== 'Terminating') return;
    const why = `unable to create new content in namespace ${context.namespace} because it is being terminated`;
    const error = refuse(request, why);
    const message = `namespace ${context.namespace} is being terminated`;
    const causes = [{ reason: 'NamespaceTerminating', message, field: 'metadata.namespace' }];
    error.status.details = { ...error.status.details, causes };
    throw error;
  },
};
