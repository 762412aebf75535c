import type {
  FieldSelectorAttributes,
  SelfSubjectAccessReviewSpec,
  SubjectAccessReview,
} from '../../api/generated/authorization-v1.ts';
import type { FieldSelectorRequirement } from '../../api/generated/meta-v1.ts';
import { goValue } from '../../api/go-value.ts';
import type { ObjectMeta } from '../../api/object.ts';
import type { Check } from '../../api/validation/check.ts';
import { labelValue, qualifiedName } from '../../api/validation/formats.ts';

/** An unknown operator is let through, since it may come from a newer server. */
function validateOperator({ operator, values }: FieldSelectorRequirement, at: Check): void {
  if ((operator === 'In' || operator === 'NotIn') && !values)
    at.field('values').required("must be specified when `operator` is 'In' or 'NotIn'");
  if ((operator === 'Exists' || operator === 'DoesNotExist') && values)
    at.field('values').forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
}

function validateSelector(
  selector: FieldSelectorAttributes | undefined,
  at: Check,
  validateRequirement: (requirement: FieldSelectorRequirement, at: Check) => void,
): void {
  if (!selector) return;
  const { rawSelector, requirements } = selector;
  if (rawSelector && requirements)
    at.field('rawSelector').invalid(rawSelector, 'may not specified at the same time as requirements');
  if (!rawSelector && !requirements)
    at.field('requirements').required(`when ${at.path} is specified, requirements or rawSelector is required`);
  at.field('requirements').each(requirements, validateRequirement);
}

export const shownPath = ({ nonResourceAttributes }: SelfSubjectAccessReviewSpec): unknown =>
  goValue('authorization.v1.NonResourceAttributes', nonResourceAttributes);

/** `forOthers` is for the reviews that name whom they ask about. */
export function validateQuestion(spec: SubjectAccessReview['spec'], at: Check, forOthers: boolean): void {
  const { resourceAttributes: resource, nonResourceAttributes: path } = spec;
  if (resource && path)
    at.field('nonResourceAttributes').invalid(
      shownPath(spec),
      'cannot be specified in combination with resourceAttributes',
    );
  if (!resource && !path)
    at.field('resourceAttributes').invalid(
      null,
      'exactly one of nonResourceAttributes or resourceAttributes must be specified',
    );
  if (forOthers && !spec.user && !spec.groups)
    at.field('user').invalid('', 'at least one of user or group must be specified');
  validateSelector(resource?.fieldSelector, at.field('resourceAttributes.fieldSelector'), (requirement, item) => {
    item.field('key').present(requirement.key, undefined, 'must be specified');
    validateOperator(requirement, item);
  });
  validateSelector(resource?.labelSelector, at.field('resourceAttributes.labelSelector'), (requirement, item) => {
    validateOperator(requirement, item);
    item.field('key').format(requirement.key, qualifiedName);
    item.field('values').each(requirement.values, (value, each) => each.format(value, labelValue));
  });
}

export function validateEmptyMetadata(metadata: ObjectMeta, at: Check): void {
  const { managedFields: _, namespace, ...rest } = metadata;
  if (Object.values(rest).some((value) => value != null))
    at.field('metadata').invalid(metadata, `must be empty${namespace ? ' except for namespace' : ''}`);
}
