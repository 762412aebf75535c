// The status of a CRD, which follows from its spec and from the names that others have taken.
import type {
  CustomResourceDefinition,
  CustomResourceDefinitionCondition,
  CustomResourceDefinitionNames,
  CustomResourceDefinitionStatus,
} from '../../api/generated/apiextensions-v1.ts';
import { aggregate, quote } from '../../api/go-format.ts';
import { formatTime } from '../../api/time.ts';
import { deepEqual, own } from '../../base/json.ts';
import { caBundleProblem } from './ca-bundle.ts';

/** Holds a CRD until its objects have gone. */
export const CLEANUP = 'customresourcecleanup.apiextensions.k8s.io';
export const APPROVAL = 'api-approved.kubernetes.io';
export const MORE_ON_APPROVAL = 'see https://github.com/kubernetes/enhancements/pull/1111';

export const isTrue = ({ status }: CustomResourceDefinition, wanted: string): boolean =>
  status.conditions?.some(({ type, status: value }) => type === wanted && value === 'True') ?? false;

export function withCondition(
  status: CustomResourceDefinitionStatus,
  now: number,
  [type, holds, reason, message]: [string, boolean, string, string],
): CustomResourceDefinitionStatus {
  const conditions = status.conditions ?? [];
  const earlier = conditions.find((each) => each.type === type);
  const value = holds ? 'True' : 'False';
  const lastTransitionTime = earlier?.status === value ? earlier.lastTransitionTime : formatTime(now);
  const condition: CustomResourceDefinitionCondition = { type, status: value, lastTransitionTime, reason, message };
  return {
    ...status,
    conditions: earlier ? conditions.map((each) => (each === earlier ? condition : each)) : [...conditions, condition],
  };
}

/** Undefined for a group that needs no approval. */
export function approvalOf({
  metadata,
  spec,
}: CustomResourceDefinition): 'approved' | 'bypassed' | 'missing' | 'invalid' | undefined {
  if (!/(^|\.)(k8s|kubernetes)\.io$/.test(spec.group)) return undefined;
  const annotation = own(metadata.annotations, APPROVAL);
  if (!annotation) return 'missing';
  if (annotation.startsWith('unapproved')) return 'bypassed';
  return /^[a-z][-+.a-z0-9]*:\/\/[^/\s]/i.test(annotation) ? 'approved' : 'invalid';
}

/** Takes each requested name that no other CRD of the group has. The conflict is the last one found. */
function acceptNames(
  wanted: CustomResourceDefinitionNames,
  held: CustomResourceDefinitionNames,
  others: CustomResourceDefinitionNames[],
) {
  if (deepEqual(wanted, held)) return { names: held };
  const resources = new Set(
    others.flatMap(({ plural, singular, shortNames = [] }) => [plural, singular, ...shortNames]),
  );
  const kinds = new Set(others.flatMap(({ kind, listKind }) => [kind, listKind]));
  const fields = [
    ['plural', resources],
    ['singular', resources],
    ['shortNames', resources],
    ['kind', kinds],
    ['listKind', kinds],
  ] as const;
  const names = { ...held, categories: wanted.categories };
  let conflict: [reason: string, message: string] | undefined;
  for (const [field, taken] of fields) {
    const clashes = [wanted[field] ?? []]
      .flat()
      .filter((name) => taken.has(name) && ![held[field]].flat().includes(name));
    if (!clashes.length) Object.assign(names, { [field]: wanted[field] });
    else
      conflict = [
        `${field[0]?.toUpperCase()}${field.slice(1)}Conflict`,
        aggregate(clashes.map((name) => `${quote(name)} is already in use`)),
      ];
  }
  return { names, conflict };
}

/** `others` are the accepted names of the group's other CRDs. */
export function planStatus(
  definition: CustomResourceDefinition,
  others: CustomResourceDefinitionNames[],
  now: number,
): CustomResourceDefinitionStatus {
  const { names, conflict } = acceptNames(definition.spec.names, definition.status.acceptedNames, others);
  let status = { ...definition.status, acceptedNames: names } as CustomResourceDefinitionStatus;
  const approval = approvalOf(definition);
  if (approval === 'approved' || approval === 'bypassed') {
    const annotation = own(definition.metadata.annotations, APPROVAL) ?? '';
    const [reason, message] =
      approval === 'approved'
        ? ['ApprovedAnnotation', `approved in ${annotation}`]
        : ['UnapprovedAnnotation', `not approved: ${quote(annotation)}`];
    status = withCondition(status, now, [
      'KubernetesAPIApprovalPolicyConformant',
      approval === 'approved',
      reason,
      message,
    ]);
  }
  status = withCondition(status, now, [
    'NamesAccepted',
    !conflict,
    ...(conflict ?? ['NoConflicts', 'no conflicts found']),
  ]);
  if (isTrue(definition, 'Established')) return status;
  if (conflict) return withCondition(status, now, ['Established', false, 'NotAccepted', 'not all names are accepted']);
  if (caBundleProblem(definition))
    return withCondition(status, now, [
      'Established',
      false,
      'InvalidCABundle',
      'The conversion webhook CABundle is invalid',
    ]);
  return withCondition(status, now, [
    'Established',
    true,
    'InitialNamesAccepted',
    'the initial names have been accepted',
  ]);
}
