import type {
  MutatingAdmissionPolicyBinding as Binding,
  MutatingAdmissionPolicy as Policy,
} from '../../api/generated/admissionregistration-v1beta1.ts';
import { quote } from '../../api/go-format.ts';
import { type KubeObject, keyOf, splitApiVersion } from '../../api/object.ts';
import { internalError } from '../../api/status.ts';
import { clone, deepEqual } from '../../base/json.ts';
import { perObject } from '../../base/lazy.ts';
import { type AdmissionRequest, refuse } from '../../registry/admission.ts';
import { asConnectObject } from '../../registry/admit.ts';
import { withDefaults } from '../../registry/draft.ts';
import { admittedTypeOf, type BodyType, draftOf } from '../../registry/endpoint.ts';
import { convertOne } from '../../registry/stored.ts';
import { perform } from '../../registry/tasks/task.ts';
import { namespaceShownTo } from '../policy/params.ts';
import { inputsOf } from '../review.ts';
import { matchConditions } from '../webhooks/conditions.ts';
import { endRun } from '../webhooks/patch.ts';
import { applyConfiguration } from './apply-configuration.ts';
import { mutationEvaluation } from './evaluate.ts';
import { MutationFailure } from './failure.ts';
import { denialsFor, type Invocation, invocationsFor } from './invocations.ts';
import { applyOperations } from './json-patch.ts';

/** What the first round of mutation leaves for the second. */
interface FirstRound {
  /** The invocations that ran and asked to run again if need be. */
  repeatable: Set<string>;
  hasMutated: boolean;
  left: unknown;
}

const roundsOf = perObject((_: AdmissionRequest): { first?: FirstRound } => ({}));

const identify = ({ binding, params }: Invocation): string =>
  `${binding.metadata.name} ${params ? keyOf(params.metadata) : ''}`;

async function conditionsHold(
  { policy, params, matched }: Invocation,
  request: AdmissionRequest,
): Promise<boolean | string> {
  const conditions = policy.spec.matchConditions;
  if (!conditions?.length) return true;
  const { authorize, json, ...facts } = await inputsOf(request, matched, true);
  return perform(matchConditions, [conditions, { ...facts, json: { ...json, params } }], request.context, authorize);
}

function unconvertible({ apiVersion, kind }: BodyType, own: BodyType): MutationFailure {
  const from = splitApiVersion(apiVersion);
  const to = splitApiVersion(own.apiVersion);
  return new MutationFailure(
    from.group === to.group
      ? `converting (${from.version}.${kind}) to (${to.version}.${kind}): unknown conversion`
      : `${from.version}.${kind} is not suitable for converting to ${quote(own.apiVersion)} in scheme "pkg/api/legacyscheme/scheme.go:30"`,
  );
}

/** Replaces the request's object with what one mutation makes of it. */
async function mutateOnce(
  { policy, params, matched }: Invocation,
  index: number,
  request: AdmissionRequest,
): Promise<void> {
  const { resource, subresource, context } = request;
  const { authorize, json, ...rest } = await inputsOf(request, matched, true);
  const facts = { ...rest, json: { ...json, params, namespaceObject: await namespaceShownTo(request) } };
  const patch = await perform(mutationEvaluation, [policy.spec, index, facts], context, authorize);
  if ('error' in patch) throw patch.isFatal ? internalError(patch.error) : new MutationFailure(patch.error);
  const own = admittedTypeOf(request);
  const type = admittedTypeOf({ resource: matched, subresource });
  const object = json.object as KubeObject;
  const draft =
    'operations' in patch
      ? applyOperations(type, object, patch.operations)
      : applyConfiguration(type, object, patch.configuration, patch.unusable);
  // Upstream can give a built-in kind back only in the version that it came in.
  if (!type.custom && !resource.standsIn && type.apiVersion !== own.apiVersion) throw unconvertible(type, own);
  if (request.operation === 'CONNECT') request.object = asConnectObject(draft);
  else if (type.apiVersion === own.apiVersion) request.object = withDefaults(type, draft);
  else request.object = draftOf(own, await convertOne(resource, withDefaults(type, draft), own.apiVersion));
}

/** One round of every policy that applies. Throws if any failed that may not, after all have run. */
export async function mutateByPolicies(
  policies: readonly Policy[],
  bindings: readonly Binding[],
  request: AdmissionRequest,
): Promise<void> {
  const rounds = roundsOf(request);
  const { first } = rounds;
  // Any mutation is reason to run again, even a policy's own, and even one that changed nothing.
  const due = first && (first.hasMutated || !deepEqual(first.left, request.object)) ? first.repeatable : undefined;
  const repeatable = new Set<string>();
  const earlier = request.object;
  let hasMutated = false;
  const { invocations, denials } = await invocationsFor(policies, bindings, request);
  for (const invocation of invocations) {
    const { policy, binding } = invocation;
    const applies = await conditionsHold(invocation, request);
    if (typeof applies === 'string') denials.push(...denialsFor(policy, binding, applies, 'Invalid'));
    if (applies !== true || (first && !due?.has(identify(invocation)))) continue;
    for (const index of policy.spec.mutations?.keys() ?? []) {
      try {
        await mutateOnce(invocation, index, request);
        hasMutated = true;
      } catch (error) {
        if (!(error instanceof MutationFailure)) throw error;
        denials.push(...denialsFor(policy, binding, error.message, 'Invalid'));
      }
    }
    if (policy.spec.reinvocationPolicy === 'IfNeeded') repeatable.add(identify(invocation));
  }
  await endRun(request, { matched: request.resource, earlier });
  rounds.first ??= { repeatable, hasMutated, left: repeatable.size && !hasMutated && clone(request.object) };
  if (hasMutated) request.mutateAgain = true;
  if (!denials.length) return;
  const error = refuse(request, '');
  const causes = denials.map(({ message }) => ({ message }));
  Object.assign(error.status, denials[0], { details: { ...error.status.details, causes } });
  throw Object.assign(error, { message: error.status.message });
}
