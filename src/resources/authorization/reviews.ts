import type {
  SelfSubjectAccessReview,
  SelfSubjectRulesReview,
  SubjectAccessReview,
} from '../../api/generated/authorization-v1.ts';
import { badRequest, invalid } from '../../api/status.ts';
import { Check } from '../../api/validation/check.ts';
import type { RequestContext } from '../../registry/resource.ts';
import { defineReview } from '../review.ts';
import { answer } from './question.ts';
import { shownPath, validateEmptyMetadata, validateQuestion } from './validation.ts';

const GROUP = 'authorization.k8s.io';

function requireValid({ metadata, spec }: SubjectAccessReview, forOthers: boolean): void {
  const at = new Check();
  validateQuestion(spec, at.field('spec'), forOthers);
  validateEmptyMetadata(metadata, at);
  // Only a local review has a namespace.
  if (metadata.namespace) {
    const asked = spec.resourceAttributes && (spec.resourceAttributes.namespace ?? '');
    if (asked !== undefined && asked !== metadata.namespace)
      at.field('spec.resourceAttributes.namespace').invalid(asked, 'must match metadata.namespace');
    if (spec.nonResourceAttributes)
      at.field('spec.nonResourceAttributes').invalid(shownPath(spec), 'disallowed on this kind of request');
  }
  // Upstream names no kind here.
  if (at.causes.length) throw invalid({ group: GROUP, kind: '' }, '', at.causes);
}

function reviewSubject(review: SubjectAccessReview, { authorizer }: RequestContext): SubjectAccessReview {
  requireValid(review, true);
  const { user: name = '', groups = [], uid, extra } = review.spec;
  return { ...review, status: answer(authorizer, { name, groups, uid, extra }, review.spec) };
}

export const subjectAccessReviews = defineReview(GROUP, 'SubjectAccessReview', reviewSubject);

export const localSubjectAccessReviews = defineReview(GROUP, 'LocalSubjectAccessReview', reviewSubject, true);

export const selfSubjectAccessReviews = defineReview<SelfSubjectAccessReview>(
  GROUP,
  'SelfSubjectAccessReview',
  (review, { authorizer, user }) => {
    requireValid(review, false);
    return { ...review, status: answer(authorizer, user, review.spec) };
  },
);

export const selfSubjectRulesReviews = defineReview<SelfSubjectRulesReview>(
  GROUP,
  'SelfSubjectRulesReview',
  ({ spec: { namespace } }, { authorizer, user }) => {
    if (!namespace) throw badRequest('no namespace on request');
    const { rules, incomplete = false, problem } = authorizer.permissions(user, namespace);
    const resourceRules = rules
      .filter(({ resources }) => resources)
      .map(({ verbs, apiGroups, resources, resourceNames }) => ({ verbs, apiGroups, resources, resourceNames }));
    const nonResourceRules = rules
      .filter(({ nonResourceURLs }) => nonResourceURLs)
      .map(({ verbs, nonResourceURLs }) => ({ verbs, nonResourceURLs }));
    return {
      metadata: {},
      spec: {},
      status: { resourceRules, nonResourceRules, incomplete, evaluationError: problem },
    };
  },
);
