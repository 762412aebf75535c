import type {
  ValidatingAdmissionPolicyBinding as Binding,
  ParamRef,
} from '../../api/generated/admissionregistration-v1.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain, pathSegment } from '../../api/validation/formats.ts';
import { validateCommonMetadata, validateLabelSelector } from '../../api/validation/metadata.ts';
import { deepEqual } from '../../base/json.ts';
import type { ResourceClient } from '../../client/client.ts';
import type { Catalog } from '../../registry/catalog.ts';
import { type BuiltIn, defineResource, type RequestContext } from '../../registry/resource.ts';
import { goSelector } from '../../rules/selector-text.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { raiseGeneration } from '../generation.ts';
import { mayReadParams, showUser } from './param-access.ts';
import type { AnyPolicy } from './policy.ts';
import { defaultMatching, GROUP, validateMatchResources } from './rules.ts';

function validateParamRef({ name, selector, parameterNotFoundAction: action }: ParamRef, at: Check): void {
  const exclusive = 'name and selector are mutually exclusive';
  if (name) at.field('name').format(name, pathSegment);
  if (name && selector) at.field('name').forbidden(exclusive);
  validateLabelSelector(selector, at.field('selector'));
  if (name && selector) at.field('selector').forbidden(exclusive);
  if (!name && !selector) at.required('one of name or selector must be specified');
  const actionAt = at.field('parameterNotFoundAction');
  if (actionAt.present(action)) actionAt.oneOf(action, ['Deny', 'Allow']);
}

function validateActions(actions: string[] | undefined, at: Check): void {
  const seen = new Set<string>();
  at.each(actions, (action, item) => {
    item.oneOf(action, ['Audit', 'Deny', 'Warn']);
    item.unique(action, seen);
  });
  if (seen.has('Deny') && seen.has('Warn')) {
    at.invalid(
      actions,
      'must not contain both Deny and Warn (repeating the same validation failure information in the API response and headers serves no purpose)',
    );
  }
  if (!seen.size) at.required('at least one validation action is required');
}

async function validateAccess(
  catalog: Catalog,
  policies: ResourceClient<AnyPolicy>,
  { spec }: Binding,
  at: Check,
  context: RequestContext,
): Promise<void> {
  const { policyName, paramRef: { name = '*', namespace = '*' } = {} } = spec;
  const policy = await policies.find({ name: policyName });
  if (mayReadParams(catalog, context, policy?.spec.paramKind ?? {}, { name, namespace })) return;
  const user = `user ${showUser(context.user)} does not have "get" permission`;
  at.forbidden(
    policy
      ? `${user} on the object referenced by paramRef`
      : `unable to get policy ${policyName} to determine minimum required permissions and ${user} for all groups, versions and resources`,
  );
}

/** Upstream's column shows the Go value. */
function describeParams({ spec: { paramRef } }: Binding): string {
  if (!paramRef) return '<unset>';
  return paramRef.name ? `${paramRef.namespace || '*'}/${paramRef.name}` : goSelector(paramRef.selector ?? {});
}

/** The bindings of one kind of policy. */
export function bindingsOf<T extends Binding>(
  catalog: Catalog,
  version: string,
  policyKind: string,
  validateRest: (binding: T, spec: Check) => void,
): BuiltIn<T> {
  const validate = async (binding: T, old: T | undefined, root: Check, context: RequestContext): Promise<void> => {
    const { policyName, paramRef, matchResources } = binding.spec;
    const at = root.field('spec');
    const before = root.causes.length;
    validateCommonMetadata(binding.metadata, root, dnsSubdomain, false);
    at.field('policyName').present(policyName, dnsSubdomain);
    if (paramRef) validateParamRef(paramRef, at.field('paramRef'));
    if (matchResources) validateMatchResources(matchResources, at.field('matchResources'));
    validateRest(binding, at);
    const unchanged = policyName === old?.spec.policyName && deepEqual(paramRef, old?.spec.paramRef);
    if (!paramRef || unchanged || root.causes.length > before) return;
    const policies = context.client.resource<AnyPolicy>(`${GROUP.group}/${version}`, policyKind);
    await validateAccess(catalog, policies, binding, at.field('paramRef'), context);
  };
  return defineResource<T>({
    ...GROUP,
    version,
    kind: `${policyKind}Binding`,
    plural: `${policyKind.toLowerCase()}bindings`,
    defaults: ({ spec }) => defaultMatching(spec.matchResources),
    prepareCreate({ metadata }) {
      metadata.generation = 1;
    },
    prepareUpdate(draft, old) {
      if (!deepEqual(draft.spec, old.spec)) raiseGeneration(draft, old);
    },
    validate: (binding, at, context) => validate(binding, undefined, at, context),
    validateUpdate: validate,
    columns: [
      nameColumn,
      { name: 'PolicyName', cell: ({ spec }) => spec.policyName },
      { name: 'ParamRef', cell: describeParams },
      ageColumn,
    ],
  });
}

export const admissionPolicyBindings = (catalog: Catalog): BuiltIn<Binding> =>
  bindingsOf<Binding>(catalog, 'v1', 'ValidatingAdmissionPolicy', ({ spec }, at) =>
    validateActions(spec.validationActions, at.field('validationActions')),
  );
