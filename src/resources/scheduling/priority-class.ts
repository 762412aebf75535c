import type { PriorityClass } from '../../api/generated/scheduling-v1.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsSubdomain } from '../../api/validation/formats.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { defineResource } from '../../registry/resource.ts';
import { ageColumn, nameColumn } from '../columns.ts';
import { SYSTEM_CLASSES } from './system-classes.ts';

const HIGHEST_FOR_USERS = 1_000_000_000;

export function validatePreemptionPolicy(policy: string | undefined, at: Check): void {
  if (policy !== undefined && at.present(policy)) at.oneOf(policy, ['PreemptLowerPriority', 'Never']);
}

function systemClassProblem({ metadata: { name }, value, globalDefault }: PriorityClass): string | undefined {
  const known = SYSTEM_CLASSES.find(({ metadata }) => metadata.name === name);
  if (!known) return `${name} is not a known system priority class`;
  if (known.value !== value) return `value of ${name} PriorityClass must be ${known.value}`;
  return globalDefault ? `globalDefault of ${name} PriorityClass must be false` : undefined;
}

export const priorityClasses = defineResource<PriorityClass>({
  group: 'scheduling.k8s.io',
  version: 'v1',
  kind: 'PriorityClass',
  plural: 'priorityclasses',
  shortNames: ['pc'],
  namespaced: false,
  defaults(draft) {
    draft.preemptionPolicy ??= 'PreemptLowerPriority';
  },
  prepareCreate({ metadata }) {
    metadata.generation = 1;
  },
  validate(priorityClass, at) {
    const { metadata, value, preemptionPolicy } = priorityClass;
    validateMetadata(metadata, at, dnsSubdomain, false);
    if (metadata.name?.startsWith('system-')) {
      const problem = systemClassProblem(priorityClass);
      const rule = "priority class names with 'system-' prefix are reserved for system use only";
      if (problem) at.field('metadata.name').forbidden(`${rule}. error: ${problem}`);
    } else if (value > HIGHEST_FOR_USERS) {
      at.field('value').forbidden(`maximum allowed value of a user defined priority is ${HIGHEST_FOR_USERS}`);
    }
    validatePreemptionPolicy(preemptionPolicy, at.field('preemptionPolicy'));
  },
  validateUpdate({ metadata, value, preemptionPolicy }, old, at) {
    validateMetadataUpdate(metadata, old.metadata, at);
    if (value !== old.value) at.field('value').forbidden('may not be changed in an update.');
    at.field('preemptionPolicy').immutable(preemptionPolicy, old.preemptionPolicy);
  },
  columns: [
    nameColumn,
    { name: 'Value', type: 'integer', cell: ({ value }) => value },
    { name: 'Global-Default', type: 'boolean', cell: ({ globalDefault }) => globalDefault ?? false },
    ageColumn,
    { name: 'PreemptionPolicy', cell: ({ preemptionPolicy }) => preemptionPolicy ?? '' },
  ],
});
