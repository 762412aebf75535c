import { type FieldTerm, parseFieldQuery } from '../../api/field-query.ts';
import type {
  FieldSelectorAttributes,
  SelfSubjectAccessReviewSpec,
  SubjectAccessReviewStatus,
} from '../../api/generated/authorization-v1.ts';
import { parseLabelQuery } from '../../api/label-query.ts';
import type { User } from '../../api/object.ts';
import { type Authorizer, actionOf } from '../../registry/authorizer.ts';

const LABEL_OPERATORS = ['In', 'NotIn', 'Exists', 'DoesNotExist'];

/** What could be understood of a selector. Leaving a part out only widens the question. */
interface Reading {
  terms: FieldTerm[];
  complete: boolean;
}

function readRaw(parse: () => FieldTerm[]): Reading {
  try {
    return { terms: parse(), complete: true };
  } catch {
    return { terms: [], complete: false };
  }
}

function readFields({ rawSelector, requirements = [] }: FieldSelectorAttributes = {}): Reading {
  if (rawSelector) return readRaw(() => parseFieldQuery(rawSelector));
  const terms = requirements
    .filter(({ operator, values }) => (operator === 'In' || operator === 'NotIn') && values?.length === 1)
    .map(({ key, operator, values }) => ({ field: key, value: values?.[0] ?? '', equal: operator === 'In' }));
  return { terms, complete: terms.length === requirements.length };
}

/** No authorizer here looks at labels, so they are read only to say whether they could be. */
function labelProblem({ rawSelector, requirements = [] }: FieldSelectorAttributes = {}): string | undefined {
  const known = requirements.filter(({ operator }) => LABEL_OPERATORS.includes(operator));
  const parsed = readRaw(() => parseLabelQuery(rawSelector ?? '') && []).complete;
  return problem('labelSelector', parsed && known.length === requirements.length, known.length);
}

const problem = (selector: string, complete: boolean, used: number): string | undefined =>
  complete ? undefined : `spec.resourceAttributes.${selector} ${used ? 'partially ' : ''}ignored due to parse error`;

export function answer(
  authorizer: Authorizer,
  user: User,
  spec: SelfSubjectAccessReviewSpec,
): SubjectAccessReviewStatus {
  if (!spec.resourceAttributes) return authorizer.authorize(user, actionOf({ ...spec.nonResourceAttributes }));
  const { resource = '', version = '*', fieldSelector, labelSelector, ...rest } = spec.resourceAttributes;
  const { terms, complete } = readFields(fieldSelector);
  const problems = [problem('fieldSelector', complete, terms.length), labelProblem(labelSelector)];
  return {
    ...authorizer.authorize(user, actionOf({ ...rest, version, plural: resource, fields: terms })),
    evaluationError: problems.filter(Boolean).join('; '),
  };
}
