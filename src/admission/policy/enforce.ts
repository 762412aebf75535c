import type {
  ValidatingAdmissionPolicyBinding as Binding,
  ValidatingAdmissionPolicy as Policy,
} from '../../api/generated/admissionregistration-v1.ts';
import type { Namespace } from '../../api/generated/core-v1.ts';
import { splitApiVersion } from '../../api/object.ts';
import type { StatusError } from '../../api/status.ts';
import { perObject } from '../../base/lazy.ts';
import { type AdmissionRequest, refuse } from '../../registry/admission.ts';
import type { Resource } from '../../registry/resource.ts';
import { matchedResource, namespaceOf } from '../matching.ts';
import { inputsOf } from '../review.ts';
import { judge, type Objection } from './judge.ts';
import { paramsOf } from './params.ts';

const CODES: Record<string, number> = { Forbidden: 403, RequestEntityTooLarge: 413, Invalid: 422 };

function denial(request: AdmissionRequest, source: string, { message, reason = 'Invalid' }: Objection): StatusError {
  const why = `${source} denied request: ${message}`;
  const error = refuse(request, why);
  Object.assign(error.status, {
    reason,
    code: CODES[reason],
    details: { ...error.status.details, causes: [{ message: why }] },
  });
  return error;
}

function visiblePart(namespace: Namespace | undefined): object | undefined {
  if (!namespace) return undefined;
  const { metadata, spec, status } = namespace;
  return { metadata: { ...metadata, managedFields: undefined, ownerReferences: undefined }, spec, status };
}

/** Warns of what a policy only warns of, and gives what it denies the request for. */
async function* denials(
  { metadata, spec }: Policy,
  bindings: readonly Binding[],
  request: AdmissionRequest,
  inputsAs: (resource: Resource) => ReturnType<typeof inputsOf>,
): AsyncIterable<StatusError> {
  const matched = bindings.length ? await matchedResource(spec.matchConstraints ?? {}, request) : undefined;
  if (!matched) return;
  const policy = `ValidatingAdmissionPolicy '${metadata.name}'`;
  const strict = spec.failurePolicy !== 'Ignore';
  const { apiVersion = '', kind = '' } = spec.paramKind ?? {};
  const paramResource = request.registry.catalog.byKind(apiVersion, kind);
  if (spec.paramKind && !paramResource) {
    const { group, version } = splitApiVersion(apiVersion);
    const message = `failed to configure policy: failed to find resource referenced by paramKind: '${group}/${version}, Kind=${kind}'`;
    if (strict) yield denial(request, policy, { message });
    return;
  }
  for (const binding of bindings) {
    const { matchResources, paramRef, validationActions = [] } = binding.spec;
    if (matchResources && !(await matchedResource(matchResources, request))) continue;
    const source = `${policy} with binding '${binding.metadata.name}'`;
    const found = await paramsOf(paramResource, paramRef, request);
    if (typeof found === 'string') {
      if (strict) yield denial(request, source, { message: `failed to configure binding: ${found}` });
      continue;
    }
    const [inputs, namespace] = [await inputsAs(matched), visiblePart(await namespaceOf(request))];
    for (const params of found) {
      for (const objection of judge(spec, { ...inputs, json: { ...inputs.json, params } }, namespace)) {
        if (objection.unconditional || validationActions.includes('Deny')) yield denial(request, source, objection);
        else if (validationActions.includes('Warn'))
          request.context.warn(`Validation failed for ${source}: ${objection.message}`);
      }
    }
  }
}

/** Throws the first denial, after every policy has had the chance to warn. */
export async function enforce(
  policies: readonly Policy[],
  bindings: readonly Binding[],
  request: AdmissionRequest,
): Promise<void> {
  const inputsAs = perObject((resource: Resource) => inputsOf(request, resource));
  let first: StatusError | undefined;
  for (const policy of policies) {
    const own = bindings.filter(({ spec }) => spec.policyName === policy.metadata.name);
    for await (const error of denials(policy, own, request, inputsAs)) first ??= error;
  }
  if (first) throw first;
}
