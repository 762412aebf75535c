import type { ValidatingAdmissionPolicyBinding } from '../../../api/generated/admissionregistration-v1.ts';
import type { Item } from '../item.ts';
import type { Verdict } from '../verdict.ts';
import { follow } from './missing.ts';

const ADMISSION = 'admissionregistration.k8s.io/v1';
const POLICY = 'ValidatingAdmissionPolicy';

function checkBinding(verdict: Verdict, item: Item<ValidatingAdmissionPolicyBinding>): void {
  const { inventory } = verdict;
  const { policyName, paramRef } = item.object.spec;
  const target = { apiVersion: ADMISSION, kind: POLICY, name: policyName, field: 'spec.policyName' } as const;
  follow(verdict, item, target);
  const { apiVersion, kind } = inventory.find(target)?.object.spec.paramKind ?? {};
  if (!apiVersion || !kind || !paramRef || inventory.lacksKind(item, apiVersion, kind)) return;
  const { name, namespace, parameterNotFoundAction } = paramRef;
  const params = { apiVersion, kind, namespace, name, field: 'spec.paramRef' };
  // Without a namespace, those of a namespaced kind are looked for beside each object that is admitted.
  if (!namespace && inventory.namesakes(params).length > 0) return;
  follow(verdict, item, params, { severity: parameterNotFoundAction === 'Allow' ? 'info' : 'warning' });
}

export function checkAdmissionPolicies(verdict: Verdict): void {
  const { inventory } = verdict;
  const bindings = inventory.staying(ADMISSION, `${POLICY}Binding`);
  const bound = new Set(bindings.map(({ object }) => object.spec.policyName));
  for (const item of bindings) checkBinding(verdict, item);
  for (const item of inventory.staying(ADMISSION, POLICY)) {
    const { metadata, spec, status } = item.object;
    const { apiVersion, kind } = spec.paramKind ?? {};
    const [mistyped] = status.typeChecking?.expressionWarnings ?? [];
    if (apiVersion && kind && inventory.lacksKind(item, apiVersion, kind))
      verdict.report(item, {
        kind: 'missing-reference',
        severity: bound.has(metadata.name) ? 'warning' : 'info',
        field: 'spec.paramKind',
        says: `takes its params from ${kind} of ${apiVersion}, which the cluster does not serve`,
        advice: 'Install its CustomResourceDefinition, or correct spec.paramKind.',
      });
    if (mistyped)
      verdict.report(item, {
        kind: 'status-failed',
        severity: 'info',
        field: mistyped.fieldRef,
        says: `has an expression that fails its type check: ${mistyped.warning}`,
        message: mistyped.warning,
        advice: 'Correct the expression.',
      });
  }
}
