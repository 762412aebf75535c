// Upstream holds a built-in object in a form that has the fields of all its versions. We hold it in the request's, so a
// review in another version must be spared what that one cannot express.
import { type KubeObject, keyOf } from '../api/object.ts';
import { sentEmpty } from '../api/sent-empty.ts';
import type { AdmissionRequest } from '../registry/admission.ts';
import { bodyTypeOf, subresourceOf } from '../registry/endpoint.ts';
import type { Resource } from '../registry/resource.ts';
import { serve } from '../registry/stored.ts';

/** The old object in the matched version, straight from the store. Undefined where converting it will do. */
export async function storedAs(matched: Resource, request: AdmissionRequest): Promise<KubeObject | undefined> {
  const { oldObject, resource, registry } = request;
  if (!oldObject || resource.custom || matched === resource || bodyTypeOf(request) !== resource) return undefined;
  const stored = await registry.store.get(resource.collection, keyOf(oldObject.metadata));
  if (!stored || stored.metadata.resourceVersion !== oldObject.metadata.resourceVersion) return undefined;
  return serve(matched, stored);
}

/** A prepared object, with the parts that its endpoint cannot change as they are stored. */
export function withUntouched(object: KubeObject, stored: KubeObject, request: AdmissionRequest): KubeObject {
  const part = subresourceOf(request);
  const { resetFields = [] } = part?.type === 'stored' ? part : request.resource;
  const untouched = Object.entries(stored).filter(([name]) => resetFields.some((path) => path.join() === name));
  return { ...object, ...Object.fromEntries(untouched) };
}

/** Without the annotations of its version that `draft` notes as made up by defaulting. */
export function asSent(object: KubeObject, draft: KubeObject, { versionAnnotations }: Resource): KubeObject {
  if (!versionAnnotations) return object;
  const sent = Object.entries(object.metadata.annotations ?? {}).filter(([key]) => !sentEmpty(draft, key));
  return { ...object, metadata: { ...object.metadata, annotations: Object.fromEntries(sent) } };
}
