import type { Namespace } from '../api/generated/core-v1.ts';
import type { KubeObject } from '../api/object.ts';
import { notFound } from '../api/status.ts';
import type { AdmissionRequest } from '../registry/admission.ts';

/** The request's namespace, straight from the store. Throws NotFound. */
export async function namespaceOf({ registry, context }: AdmissionRequest): Promise<Namespace> {
  const namespace = await registry.store.get('namespaces', context.namespace);
  if (!namespace) throw notFound({ group: '', plural: 'namespaces' }, context.namespace);
  return namespace as Namespace;
}

/** Most clusters have no limits and no quotas, and need not wait to be told so. */
export const hasNone = ({ registry: { store } }: AdmissionRequest, collection: string): boolean =>
  !store.isShared && store.count(collection) === 0;

/** A collection's objects in the request's namespace, straight from the store. */
export async function inNamespace<T extends KubeObject>(
  { registry, context }: AdmissionRequest,
  collection: string,
): Promise<T[]> {
  return (await registry.store.list(collection, { prefix: `${context.namespace}/` })).objects as T[];
}
