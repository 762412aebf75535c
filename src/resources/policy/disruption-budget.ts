import type { PodDisruptionBudget } from '../../api/generated/policy-v1.ts';
import { goValue } from '../../api/go-value.ts';
import type { Check } from '../../api/validation/check.ts';
import { validateConditions } from '../../api/validation/conditions.ts';
import { validateLabelSelector } from '../../api/validation/metadata.ts';
import { defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { validateAmount, validateAtMostWhole, validateCounts } from '../counts.ts';
import { specAndStatus, statusOnly } from '../workload.ts';

const SPEC = 'policy.v1.PodDisruptionBudgetSpec';
const EMPTY_STATUS = { disruptionsAllowed: 0, currentHealthy: 0, desiredHealthy: 0, expectedPods: 0 };

function validate({ spec }: PodDisruptionBudget, root: Check): void {
  const at = root.field('spec');
  if (spec.minAvailable !== undefined && spec.maxUnavailable !== undefined) {
    at.invalid(goValue(SPEC, spec), 'minAvailable and maxUnavailable cannot be both set');
  }
  for (const field of ['minAvailable', 'maxUnavailable'] as const) {
    validateAmount(spec[field], at.field(field));
    validateAtMostWhole(spec[field], at.field(field));
  }
  validateLabelSelector(spec.selector, at.field('selector'));
  const policy = spec.unhealthyPodEvictionPolicy;
  if (policy !== undefined) at.field('unhealthyPodEvictionPolicy').oneOf(policy, ['AlwaysAllow', 'IfHealthyBudget']);
}

export const disruptionBudgets = defineResource<PodDisruptionBudget>({
  group: 'policy',
  version: 'v1',
  kind: 'PodDisruptionBudget',
  plural: 'poddisruptionbudgets',
  shortNames: ['pdb'],
  namespaced: true,
  ...specAndStatus<PodDisruptionBudget>(SPEC, EMPTY_STATUS),
  requiresResourceVersion: true,
  validate,
  validateUpdate: (budget, _old, at) => validate(budget, at),
  columns: [
    nameColumn,
    { name: 'Min Available', cell: ({ spec }) => String(spec.minAvailable ?? 'N/A') },
    { name: 'Max Unavailable', cell: ({ spec }) => String(spec.maxUnavailable ?? 'N/A') },
    { name: 'Allowed Disruptions', type: 'integer', cell: ({ status }) => status.disruptionsAllowed },
    ageColumn,
  ],
  subresources: {
    status: {
      ...statusOnly,
      validateUpdate({ status }, _old, root) {
        const at = root.field('status');
        validateConditions(status.conditions, at.field('conditions'));
        validateCounts(status, at, ['disruptionsAllowed', 'currentHealthy', 'desiredHealthy', 'expectedPods']);
      },
    },
  },
});
