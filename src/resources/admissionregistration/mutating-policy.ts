import type {
  MutatingAdmissionPolicyBinding as Binding,
  MatchResources,
  Mutation,
  MutatingAdmissionPolicy as Policy,
  MutatingAdmissionPolicySpec as Spec,
} from '../../api/generated/admissionregistration-v1beta1.ts';
import type { Check } from '../../api/validation/check.ts';
import type { Scope } from '../../cel/admission.ts';
import type { Catalog } from '../../registry/catalog.ts';
import { type BuiltIn, defineResource } from '../../registry/resource.ts';
import { validationTask } from '../../registry/tasks/task.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { countedSpec } from '../devices/counted-spec.ts';
import { bindingsOf } from './binding.ts';
import { validateExpression, validateMatchConditions } from './expressions.ts';
import { paramKindColumn, policyRules } from './policy.ts';
import { validateSubjects, validateVariable } from './policy-spec.ts';
import { GROUP } from './rules.ts';

/** By `patchType`, the field that holds its expression. */
const PATCHES = { ApplyConfiguration: 'applyConfiguration', JSONPatch: 'jsonPatch' } as const;

function validateMutation(mutation: Mutation, scope: Scope, at: Check): void {
  const { patchType } = mutation;
  if (at.field('patchType').present(patchType)) at.field('patchType').oneOf(patchType, Object.keys(PATCHES));
  const field = Object.entries(PATCHES).find(([type]) => type === patchType)?.[1];
  if (!field) return;
  const source = mutation[field]?.expression?.trim() ?? '';
  const expression = at.field(`${field}.expression`);
  if (!mutation[field]) at.field(field).required(`must be specified when patchType is ${patchType}`);
  else if (expression.present(source)) validateExpression(scope.compile(source, field), expression);
  for (const other of Object.values(PATCHES))
    if (other !== field && mutation[other])
      at.field(other).invalid(`{${other}}`, `must not be specified when patchType is ${patchType}`);
}

export const mutationSources = validationTask<Spec>('mutation sources', async () => {
  const cel = await import('../../cel/admission.ts');
  return ({ paramKind, variables, mutations }, at, _, release) => {
    const scope = new cel.Scope({ params: Boolean(paramKind), release });
    scope.declareVariables();
    at.field('variables').each(variables, (variable, item) => validateVariable(variable, scope, item));
    if (!mutations) at.field('mutations').required('mutations must contain at least one item');
    at.field('mutations').each(mutations, (mutation, item) => validateMutation(mutation, scope, item));
  };
});

/** A deletion has no object to change. */
function validateOperations(match: MatchResources | undefined, at: Check): void {
  for (const operation of match?.resourceRules?.flatMap(({ operations = [] }) => operations) ?? [])
    at.field('resourceRules.operations').oneOf(operation, ['*', 'CONNECT', 'CREATE', 'UPDATE']);
}

const VERSION = 'v1beta1';

export const mutatingPolicies = (catalog: Catalog): BuiltIn<Policy> =>
  defineResource<Policy>({
    ...GROUP,
    version: VERSION,
    kind: 'MutatingAdmissionPolicy',
    plural: 'mutatingadmissionpolicies',
    ...countedSpec<Policy>('admissionregistration.v1beta1.MutatingAdmissionPolicySpec'),
    ...policyRules<Policy>(catalog, async ({ spec }, at, context) => {
      validateSubjects(spec, at);
      validateOperations(spec.matchConstraints, at.field('matchConstraints'));
      await validateMatchConditions(
        spec.matchConditions,
        Boolean(spec.paramKind),
        at.field('matchConditions'),
        context,
      );
      await mutationSources.validate(spec, at, context);
      const reinvocation = at.field('reinvocationPolicy');
      if (reinvocation.present(spec.reinvocationPolicy))
        reinvocation.oneOf(spec.reinvocationPolicy, ['IfNeeded', 'Never']);
    }),
    columns: [
      nameColumn,
      { name: 'Mutations', type: 'integer', cell: ({ spec }) => spec.mutations?.length ?? 0 },
      paramKindColumn,
      ageColumn,
    ],
  });

export const mutatingPolicyBindings = (catalog: Catalog): BuiltIn<Binding> =>
  bindingsOf<Binding>(catalog, VERSION, 'MutatingAdmissionPolicy', ({ spec }, at) =>
    validateOperations(spec.matchResources, at.field('matchResources')),
  );
