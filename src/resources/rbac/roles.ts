import type { ClusterRole, PolicyRule, Role } from '../../api/generated/rbac-v1.ts';
import type { Check } from '../../api/validation/check.ts';
import { pathSegment } from '../../api/validation/formats.ts';
import { validateLabelSelector, validateMetadata } from '../../api/validation/metadata.ts';
import { defineResource } from '../../registry/resource.ts';
import { validatedTwice } from '../revalidation.ts';
import { isUsableSelector } from '../workload.ts';

export const RBAC = { group: 'rbac.authorization.k8s.io', version: 'v1', createOnUpdate: true } as const;

function validateRule(rule: PolicyRule, at: Check, namespaced: boolean): void {
  const { verbs, apiGroups, resources, resourceNames, nonResourceURLs } = rule;
  if (!verbs) at.field('verbs').required('verbs must contain at least one value');
  if (nonResourceURLs) {
    const urls = at.field('nonResourceURLs');
    if (namespaced) urls.invalid(nonResourceURLs, 'namespaced rules cannot apply to non-resource URLs');
    if (apiGroups || resources || resourceNames)
      urls.invalid(nonResourceURLs, 'rules cannot apply to both regular resources and non-resource URLs');
    return;
  }
  if (!apiGroups) at.field('apiGroups').required('resource rules must supply at least one api group');
  if (!resources) at.field('resources').required('resource rules must supply at least one resource');
}

function validateRole({ metadata, rules }: Role, at: Check, namespaced: boolean): void {
  validateMetadata(metadata, at, pathSegment, namespaced);
  at.field('rules').each(rules, (rule, item) => validateRule(rule, item, namespaced));
}

export const roles = defineResource<Role>({
  ...RBAC,
  kind: 'Role',
  plural: 'roles',
  namespaced: true,
  ...validatedTwice((role: Role, at) => validateRole(role, at, true)),
});

export const clusterRoles = defineResource<ClusterRole>({
  ...RBAC,
  kind: 'ClusterRole',
  plural: 'clusterroles',
  namespaced: false,
  ...validatedTwice((role: ClusterRole, at) => {
    validateRole(role, at, false);
    if (!role.aggregationRule) return;
    const selectors = role.aggregationRule.clusterRoleSelectors;
    const list = at.field('aggregationRule.clusterRoleSelectors');
    if (!selectors) list.required('at least one clusterRoleSelector required if aggregationRule is non-nil');
    list.each(selectors, (selector, item) => {
      validateLabelSelector(selector, item);
      if (!isUsableSelector(selector)) item.invalid(null, 'invalid label selector.');
    });
  }),
});
