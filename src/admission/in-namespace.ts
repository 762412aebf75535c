import type { KubeObject } from '../api/object.ts';
import type { AdmissionRequest } from '../registry/admission.ts';

/** A collection's objects in the request's namespace, straight from the store. */
export async function inNamespace<T extends KubeObject>(
  { registry, context }: AdmissionRequest,
  collection: string,
): Promise<T[]> {
  return (await registry.store.list(collection, { prefix: `${context.namespace}/` })).objects as T[];
}
