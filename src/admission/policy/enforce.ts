import type {
  ValidatingAdmissionPolicyBinding as Binding,
  ValidatingAdmissionPolicy as Policy,
} from '../../api/generated/admissionregistration-v1.ts';
import { goJson } from '../../api/go-format.ts';
import type { StatusError } from '../../api/status.ts';
import { perObject } from '../../base/lazy.ts';
import { type AdmissionRequest, refuse } from '../../registry/admission.ts';
import type { Resource } from '../../registry/resource.ts';
import { perform } from '../../registry/tasks/task.ts';
import { matchedResource } from '../matching.ts';
import { inputsOf } from '../review.ts';
import { type PolicyFailure, policyEvaluation } from './evaluate.ts';
import { namespaceShownTo, paramsOf, unknownParamKind } from './params.ts';

const CODES: Record<string, number> = { Forbidden: 403, RequestEntityTooLarge: 413, Invalid: 422 };
const FAILURE_ANNOTATION = 'validation.policy.admission.k8s.io/validation_failure';

function denial(
  request: AdmissionRequest,
  source: string,
  { message, reason = 'Invalid' }: PolicyFailure,
): StatusError {
  const why = `${source} denied request: ${message}`;
  const error = refuse(request, why);
  Object.assign(error.status, {
    reason,
    code: CODES[reason],
    details: { ...error.status.details, causes: [{ message: why }] },
  });
  return error;
}

/** Warns and audits as a policy asks, and gives what it denies the request for. */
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
    if (strict) yield denial(request, policy, { message: unknownParamKind(spec.paramKind) });
    return;
  }
  const { context } = request;
  const noted = new Map<string, Set<string>>();
  for (const binding of bindings) {
    const { matchResources, paramRef, validationActions = [] } = binding.spec;
    if (matchResources && !(await matchedResource(matchResources, request))) continue;
    const source = `${policy} with binding '${binding.metadata.name}'`;
    const found = await paramsOf(paramResource, paramRef, request);
    if (typeof found === 'string') {
      if (strict) yield denial(request, source, { message: `failed to configure binding: ${found}` });
      continue;
    }
    const { authorize, ...facts } = await inputsAs(matched);
    const namespace = await namespaceShownTo(request);
    for (const params of found) {
      const given = { ...facts, json: { ...facts.json, params } };
      const { objections, notes = [] } = await perform(policyEvaluation, [spec, given, namespace], context, authorize);
      for (const [key, value] of notes) noted.set(key, (noted.get(key) ?? new Set<string>()).add(value));
      for (const objection of objections) {
        const { message, unconditional, index: expressionIndex = 0 } = objection;
        if (!unconditional && validationActions.includes('Audit')) {
          const names = { policy: metadata.name, binding: binding.metadata.name };
          context.annotate(FAILURE_ANNOTATION, goJson([{ message, ...names, expressionIndex, validationActions }]));
        }
        if (unconditional || validationActions.includes('Deny')) yield denial(request, source, objection);
        else if (validationActions.includes('Warn')) context.warn(`Validation failed for ${source}: ${message}`);
      }
    }
  }
  for (const [key, values] of noted) context.annotate(`${metadata.name}/${key}`, [...values].join(', '));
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
