// Which policies a request meets, with which bindings and parameters. It is settled before any of them runs.
import type {
  MutatingAdmissionPolicyBinding as Binding,
  MutatingAdmissionPolicy as Policy,
} from '../../api/generated/admissionregistration-v1beta1.ts';
import { quote } from '../../api/go-format.ts';
import type { KubeObject } from '../../api/object.ts';
import type { AdmissionRequest } from '../../registry/admission.ts';
import type { Resource } from '../../registry/resource.ts';
import { matchedResource } from '../matching.ts';
import { paramsOf, unknownParamKind } from '../policy/params.ts';

export interface Invocation {
  policy: Policy;
  binding: Binding;
  params: KubeObject | undefined;
  /** The resource that the policy's rule named. */
  matched: Resource;
}

export interface Denial {
  message: string;
  reason: 'Forbidden' | 'Invalid';
}

/** None if the policy ignores its failures. */
export function denialsFor(
  policy: Policy,
  binding: Binding | undefined,
  why: string,
  reason: Denial['reason'],
): Denial[] {
  const { name = '' } = policy.metadata;
  const source = binding ? `'${name}' with binding '${binding.metadata.name}'` : quote(name);
  return policy.spec.failurePolicy === 'Ignore' ? [] : [{ message: `policy ${source} denied request: ${why}`, reason }];
}

export async function invocationsFor(
  policies: readonly Policy[],
  bindings: readonly Binding[],
  request: AdmissionRequest,
): Promise<{ invocations: Invocation[]; denials: Denial[] }> {
  const invocations: Invocation[] = [];
  const denials: Denial[] = [];
  for (const policy of policies) {
    const { matchConstraints = {}, paramKind } = policy.spec;
    const own = bindings.filter(({ spec }) => spec.policyName === policy.metadata.name);
    const matched = own.length ? await matchedResource(matchConstraints, request) : undefined;
    if (!matched) continue;
    const paramResource = request.registry.catalog.byKind(paramKind?.apiVersion ?? '', paramKind?.kind ?? '');
    if (paramKind && !paramResource) {
      denials.push(...denialsFor(policy, undefined, unknownParamKind(paramKind), 'Forbidden'));
      continue;
    }
    for (const binding of own) {
      const { matchResources, paramRef } = binding.spec;
      if (matchResources && !(await matchedResource(matchResources, request))) continue;
      const found = await paramsOf(paramResource, paramRef, request);
      if (typeof found === 'string')
        denials.push(...denialsFor(policy, binding, `failed to configure binding: ${found}`, 'Forbidden'));
      else for (const params of found) invocations.push({ policy, binding, params, matched });
    }
  }
  return { invocations, denials };
}
