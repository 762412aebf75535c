import type {
  MatchResources,
  NamedRuleWithOperations,
  RuleWithOperations,
} from '../../api/generated/admissionregistration-v1.ts';
import type { Check, Format } from '../../api/validation/check.ts';
import { pathSegment } from '../../api/validation/formats.ts';
import { validateLabelSelector } from '../../api/validation/metadata.ts';

export const FAILURE_POLICIES = ['Fail', 'Ignore'];
export const MATCH_POLICIES = ['Equivalent', 'Exact'];
const OPERATIONS = ['*', 'CONNECT', 'CREATE', 'DELETE', 'UPDATE'];

/** What the kinds of this group have in common. */
export const GROUP = {
  group: 'admissionregistration.k8s.io',
  version: 'v1',
  namespaced: false,
  categories: ['api-extensions'],
  requiresResourceVersion: true,
};

/** A format whose problems make one cause. */
export const joined =
  (format: Format): Format =>
  (value) => {
    const problems = format(value);
    return problems.length ? [problems.join(',')] : problems;
  };

function validateWildcardList(list: string[] | undefined, noun: string, at: Check): void {
  if (!list?.length) at.required();
  else if (list.length > 1 && list.includes('*')) at.invalid(list, `if '*' is present, must not specify other ${noun}`);
}

function validateResources(resources: string[] = [], at: Check): void {
  if (!resources.length) at.required();
  const seen = new Set<string>();
  at.each(resources, (entry, item) => {
    const slash = entry.indexOf('/');
    if (!entry) item.required();
    if (slash < 0) return;
    for (const wildcard of [`${entry.slice(0, slash)}/*`, `*${entry.slice(slash)}`]) {
      if (seen.has(wildcard)) item.invalid(entry, `if '${wildcard}' is present, must not specify ${entry}`);
    }
    seen.add(entry);
  });
  if (resources.length > 1 && resources.includes('*/*')) {
    at.invalid(resources, "if '*/*' is present, must not specify other resources");
  }
  // Upstream looks only at the last entry that has no subresource.
  if (resources.includes('*') && resources.findLast((entry) => entry && !entry.includes('/')) !== '*') {
    at.invalid(resources, "if '*' is present, must not specify other resources without subresources");
  }
}

export function validateRule(
  { operations, apiGroups, apiVersions, resources, scope }: RuleWithOperations,
  at: Check,
): void {
  validateWildcardList(operations, 'operations', at.field('operations'));
  at.field('operations').each(operations, (operation, item) => item.oneOf(operation, OPERATIONS));
  validateWildcardList(apiGroups, 'API groups', at.field('apiGroups'));
  validateWildcardList(apiVersions, 'API versions', at.field('apiVersions'));
  at.field('apiVersions').each(apiVersions, (version, item) => item.present(version));
  validateResources(resources, at.field('resources'));
  at.field('scope').oneOf(scope, ['*', 'Cluster', 'Namespaced']);
}

function validateNamedRule(rule: NamedRuleWithOperations, at: Check): void {
  const names = new Set<string>();
  at.field('resourceNames').each(rule.resourceNames, (name, item) => {
    item.format(name, pathSegment);
    item.unique(name, names);
  });
  validateRule(rule, at);
}

export function validateMatchResources(match: MatchResources, at: Check): void {
  at.field('matchPolicy').oneOf(match.matchPolicy, MATCH_POLICIES);
  validateLabelSelector(match.namespaceSelector, at.field('namespaceSelector'));
  validateLabelSelector(match.objectSelector, at.field('objectSelector'));
  at.field('resourceRules').each(match.resourceRules, validateNamedRule);
  at.field('excludeResourceRules').each(match.excludeResourceRules, validateNamedRule);
}

/** For a webhook, or for the resources that a policy or binding matches. */
export function defaultMatching(match: (MatchResources & { rules?: RuleWithOperations[] }) | undefined): void {
  if (!match) return;
  match.matchPolicy ??= 'Equivalent';
  match.namespaceSelector ??= {};
  match.objectSelector ??= {};
  for (const rules of [match.rules, match.resourceRules, match.excludeResourceRules]) {
    for (const rule of rules ?? []) rule.scope ??= '*';
  }
}
