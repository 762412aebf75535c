import type { ValidatingAdmissionPolicy as Policy } from '../../api/generated/admissionregistration-v1.ts';
import type { KubeObject } from '../../api/object.ts';
import type { Check } from '../../api/validation/check.ts';
import { validateConditions } from '../../api/validation/conditions.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateCommonMetadata } from '../../api/validation/metadata.ts';
import { deepEqual } from '../../base/json.ts';
import type { Catalog } from '../../registry/catalog.ts';
import { type BuiltIn, type Column, defineResource, type RequestContext } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { keepAllButStatus } from '../status-only.ts';
import { specAndStatus } from '../workload.ts';
import { jsonPathProblem } from './json-path-syntax.ts';
import { mayReadParams, showUser } from './param-access.ts';
import { type PolicySubjects, validatePolicySpec } from './policy-spec.ts';
import { defaultMatching, GROUP } from './rules.ts';

function validateStatus({ status }: Policy, at: Check): void {
  at.field('typeChecking.expressionWarnings').each(
    status.typeChecking?.expressionWarnings,
    ({ fieldRef, warning }, item) => {
      item.field('warning').present(warning);
      const path = fieldRef.trim();
      const problem = item.field('fieldRef').present(path) && jsonPathProblem(path);
      if (problem) item.field('fieldRef').invalid(path, `invalid JSONPath: ${problem}`);
    },
  );
  validateConditions(status.conditions, at.field('conditions'));
}

export type AnyPolicy = KubeObject & { spec: PolicySubjects };

export const paramKindColumn: Column<AnyPolicy> = {
  name: 'ParamKind',
  cell: ({ spec: { paramKind } }) => (paramKind ? `${paramKind.apiVersion}/${paramKind.kind}` : '<unset>'),
};

/** What validating and mutating policies have in common. */
export function policyRules<T extends AnyPolicy>(
  catalog: Catalog,
  validateSpec: (policy: T, at: Check, context: RequestContext) => Promise<void>,
): Pick<BuiltIn<T>, 'defaults' | 'validate' | 'validateUpdate'> {
  const validate = async (policy: T, old: T | undefined, at: Check, context: RequestContext): Promise<void> => {
    const before = at.causes.length;
    validateCommonMetadata(policy.metadata, at, dnsSubdomain, false);
    await validateSpec(policy, at.field('spec'), context);
    const { paramKind } = policy.spec;
    if (at.causes.length > before || !paramKind || deepEqual(paramKind, old?.spec.paramKind)) return;
    if (mayReadParams(catalog, context, paramKind, { name: '*', namespace: '*' })) return;
    const subject = `all objects of the referenced paramKind (kind=${paramKind.kind}, apiVersion=${paramKind.apiVersion})`;
    at.field('spec.paramKind').forbidden(`user ${showUser(context.user)} must have "get" permission on ${subject}`);
  };
  return {
    defaults({ spec }) {
      spec.failurePolicy ??= 'Fail';
      defaultMatching(spec.matchConstraints);
    },
    validate: (policy, at, context) => validate(policy, undefined, at, context),
    validateUpdate: validate,
  };
}

export function admissionPolicies(catalog: Catalog): BuiltIn<Policy> {
  return defineResource<Policy>({
    ...GROUP,
    kind: 'ValidatingAdmissionPolicy',
    plural: 'validatingadmissionpolicies',
    ...specAndStatus<Policy>('admissionregistration.v1.ValidatingAdmissionPolicySpec', {}),
    ...policyRules(catalog, validatePolicySpec),
    columns: [
      nameColumn,
      { name: 'Validations', type: 'integer', cell: ({ spec }) => spec.validations?.length ?? 0 },
      paramKindColumn,
      ageColumn,
    ],
    subresources: {
      status: {
        type: 'stored',
        resetFields: [['spec'], ['metadata']],
        mayCreate: true,
        prepareUpdate: keepAllButStatus,
        validateUpdate: (policy, _old, at) => validateStatus(policy, at.field('status')),
      },
    },
  });
}
