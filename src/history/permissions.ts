// The roles that would have been enough for what a user did, beside what it was given.
import type { ClusterRole, PolicyRule, Role } from '../api/generated/rbac-v1.ts';
import { grants, missingRules, permissionFor, RBAC_GROUP } from '../auth/rbac/rules.ts';
import { groupBy } from '../base/group-by.ts';
import type { Authorizer } from '../registry/authorizer.ts';
import type { Usage, Use } from './usage.ts';

/** Without a namespace, it is for the whole cluster. */
export type ScopedRule = PolicyRule & { namespace?: string };

export interface PermissionsUsed {
  user: string;
  /** A ClusterRole if it needs one, and a Role for each namespace in which it needs more than that. */
  roles: (ClusterRole | Role)[];
  refused: (ScopedRule & { count: number })[];
  /** What its bindings grant and it never asked for. A wildcard is always listed. */
  unused: ScopedRule[];
  /** The cluster has had too many kinds of request to count them all. */
  isIncomplete: boolean;
}

export interface Grants {
  authorizer: Authorizer;
  /** Those that have RoleBindings. */
  namespaces: readonly string[];
  /** The rules that the user has put into roles, or bound others to. RBAC lets it do that only if it holds them. */
  delegated: readonly ScopedRule[];
}

const VERBS = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete', 'deletecollection'];
const rankOf = (verb: string): number => (VERBS.includes(verb) ? VERBS.indexOf(verb) : VERBS.length);

function ruleOf({ action }: Use): ScopedRule {
  const permission = permissionFor(action);
  if ('path' in permission) return { verbs: [permission.verb], nonResourceURLs: [permission.path] };
  const rule = { verbs: [permission.verb], apiGroups: [permission.group], resources: [permission.resource] };
  return action.namespace ? { ...rule, namespace: action.namespace } : rule;
}

/** Resources of one group that have the same verbs share a rule. */
function merged(rules: readonly PolicyRule[]): PolicyRule[] {
  const sorted = rules.map((rule) => ({
    ...rule,
    verbs: (rule.verbs ?? []).toSorted((a, b) => rankOf(a) - rankOf(b)),
  }));
  const groups = groupBy(sorted, ({ apiGroups, verbs, resourceNames }) =>
    JSON.stringify([apiGroups, verbs, resourceNames]),
  );
  return [...groups]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, alike]) => {
      const { apiGroups, resourceNames, verbs } = alike[0] as PolicyRule;
      const all = (field: 'resources' | 'nonResourceURLs'): string[] =>
        alike.flatMap((each) => each[field] ?? []).sort();
      if (!apiGroups) return { nonResourceURLs: all('nonResourceURLs'), verbs };
      return { apiGroups, resources: all('resources'), ...(resourceNames && { resourceNames }), verbs };
    });
}

function smallestRoles(
  name: string,
  needed: readonly ScopedRule[],
  everyones: readonly PolicyRule[],
): PermissionsUsed['roles'] {
  const byNamespace = groupBy(needed, ({ namespace = '' }) => namespace);
  const everywhere = missingRules(everyones, byNamespace.get('') ?? []);
  return [...byNamespace.keys()].sort().flatMap((namespace) => {
    const rules = namespace
      ? missingRules([...everyones, ...everywhere], byNamespace.get(namespace) ?? [])
      : everywhere;
    const metadata = { name, ...(namespace && { namespace }) };
    const role = { apiVersion: `${RBAC_GROUP}/v1`, kind: namespace ? 'Role' : 'ClusterRole', metadata };
    return rules.length ? { ...role, rules: merged(rules) } : [];
  });
}

/** `granted` has one resource or path in each rule. */
function unusedOf(
  granted: readonly PolicyRule[],
  uses: readonly Use[],
  delegated: readonly PolicyRule[],
): PolicyRule[] {
  const isUsed = (rule: PolicyRule): boolean =>
    !JSON.stringify(rule).includes('*') &&
    uses.some(({ action, names }) => [...names].some((name) => grants(rule, permissionFor({ ...action, name }))));
  return merged(
    missingRules(delegated, granted).flatMap((rule) => {
      const verbs = rule.verbs?.filter((verb) => !isUsed({ ...rule, verbs: [verb] }));
      return verbs?.length ? { ...rule, verbs } : [];
    }),
  );
}

export function permissionsUsed(
  { user, uses }: Usage,
  { authorizer, namespaces, delegated }: Grants,
): Omit<PermissionsUsed, 'isIncomplete'> {
  const all = [...uses.values()];
  const allowed = all.filter((use) => use.allowed > 0);
  // Discovery and self-reviews come with being logged in.
  const common = user.groups.filter((group) => group === 'system:authenticated' || group === 'system:serviceaccounts');
  const everyones = authorizer.permissions({ name: '', groups: common }, '').rules;
  const name = user.name.slice(user.name.lastIndexOf(':') + 1).replace(/[/%]/g, '-') || 'user';
  const clusterWide = authorizer.permissions(user, '').rules;
  const unusedIn = (namespace: string): ScopedRule[] => {
    const granted = missingRules(
      everyones.concat(namespace ? clusterWide : []),
      authorizer.permissions(user, namespace).rules,
    );
    const relevant = allowed.filter(({ action }) => !namespace || action.namespace === namespace);
    const passedOn = delegated.filter((rule) => !namespace || rule.namespace === namespace);
    return unusedOf(granted, relevant, passedOn).map((rule) => (namespace ? { ...rule, namespace } : rule));
  };
  return {
    user: user.name,
    roles: smallestRoles(name, [...allowed.map(ruleOf), ...delegated], everyones),
    refused: all.filter((use) => use.refused > 0).map((use) => ({ ...ruleOf(use), count: use.refused })),
    unused: ['', ...namespaces].flatMap(unusedIn),
  };
}
