// What a policy is given besides the request.
import type { ParamKind, ParamRef } from '../../api/generated/admissionregistration-v1.ts';
import { matchesSelector } from '../../api/label-selector.ts';
import { type KubeObject, splitApiVersion } from '../../api/object.ts';
import type { AdmissionRequest } from '../../registry/admission.ts';
import type { Resource } from '../../registry/resource.ts';
import { namespaceOf } from '../matching.ts';

export async function namespaceShownTo(request: AdmissionRequest): Promise<object | undefined> {
  const namespace = await namespaceOf(request);
  if (!namespace) return undefined;
  const { metadata, spec, status } = namespace;
  return { metadata: { ...metadata, managedFields: undefined, ownerReferences: undefined }, spec, status };
}

export function unknownParamKind({ apiVersion = '', kind }: ParamKind): string {
  const { group, version } = splitApiVersion(apiVersion);
  return `failed to configure policy: failed to find resource referenced by paramKind: '${group}/${version}, Kind=${kind}'`;
}

/** The parameters with each of which a policy is evaluated, or what is wrong with the binding. */
export async function paramsOf(
  resource: Resource | undefined,
  ref: ParamRef | undefined,
  { context }: AdmissionRequest,
): Promise<(KubeObject | undefined)[] | string> {
  if (!resource || !ref) return [undefined];
  const namespace = ref.namespace || (resource.namespaced ? context.namespace : undefined);
  if (namespace === '') return 'cannot use namespaced paramRef in policy binding that matches cluster-scoped resources';
  if (namespace && !resource.namespaced)
    return 'paramRef.namespace must not be provided for a cluster-scoped `paramKind`';
  const client = context.client.resource(resource.apiVersion, resource.kind);
  const found = ref.name
    ? [await client.find({ name: ref.name, namespace })].filter((object) => object !== undefined)
    : (await client.list({ namespace })).items.filter(({ metadata }) => matchesSelector(ref.selector, metadata.labels));
  if (found.length || ref.parameterNotFoundAction !== 'Deny') return found;
  return 'no params found for policy binding with `Deny` parameterNotFoundAction';
}
