import type { PolicyRule } from '../../api/generated/rbac-v1.ts';
import type { Action } from '../../registry/authorizer.ts';

export const RBAC_GROUP = 'rbac.authorization.k8s.io';

export const EVERYTHING: PolicyRule[] = [
  { verbs: ['*'], apiGroups: ['*'], resources: ['*'] },
  { verbs: ['*'], nonResourceURLs: ['*'] },
];

const admits = (listed: readonly string[] | null | undefined, value: string): boolean =>
  listed?.some((each) => each === value || each === '*') ?? false;

const admitsPath = ({ nonResourceURLs = [] }: PolicyRule, path: string): boolean =>
  nonResourceURLs.some((url) => {
    let end = url.length;
    while (url[end - 1] === '*') end--;
    return end === url.length ? url === path : path.startsWith(url.slice(0, end));
  });

/** `resource` is such as `pods` or `pods/log`. Without a name, only a rule for every name will do. */
function admitsResource(rule: PolicyRule, group: string, resource: string, name: string | undefined): boolean {
  const { apiGroups, resources, resourceNames } = rule;
  if (!admits(apiGroups, group) || (resourceNames && (name === undefined || !resourceNames.includes(name))))
    return false;
  const slash = resource.indexOf('/');
  return admits(resources, resource) || (slash >= 0 && resources?.includes(`*${resource.slice(slash)}`) === true);
}

/** The least that a rule can grant. */
export type Permission = { verb: string } & ({ path: string } | { group: string; resource: string; name?: string });

export function grants(rule: PolicyRule, permission: Permission): boolean {
  if (!admits(rule.verbs, permission.verb)) return false;
  if ('path' in permission) return admitsPath(rule, permission.path);
  return admitsResource(rule, permission.group, permission.resource, permission.name);
}

export function permissionFor({ verb, path, group, version, plural, subresource, name }: Action): Permission {
  if (!plural && !version) return { verb, path };
  return { verb, group, resource: subresource ? `${plural}/${subresource}` : plural, name };
}

function* permissionsIn(rule: PolicyRule): Generator<Permission> {
  const { apiGroups = [], resources = [], resourceNames = [undefined], nonResourceURLs = [] } = rule;
  const verbs = rule.verbs ?? [];
  if (!verbs.length) return;
  for (const group of apiGroups)
    for (const resource of resources)
      for (const verb of verbs) for (const name of resourceNames) yield { verb, group, resource, name };
  for (const path of nonResourceURLs) for (const verb of verbs) yield { verb, path };
}

/** What `wanted` grants and `held` does not, with the verbs of each resource gathered into one rule. */
export function missingRules(held: readonly PolicyRule[], wanted: readonly PolicyRule[]): PolicyRule[] {
  const missing = new Map<string, PolicyRule>();
  for (const rule of wanted) {
    for (const permission of permissionsIn(rule)) {
      if (held.some((each) => grants(each, permission))) continue;
      const { verb } = permission;
      if ('path' in permission) {
        missing.set(`${verb} ${permission.path}`, { verbs: [verb], nonResourceURLs: [permission.path] });
        continue;
      }
      const { group, resource, name } = permission;
      const key = JSON.stringify([group, resource, name]);
      const names = name === undefined ? {} : { resourceNames: [name] };
      if (!missing.get(key)?.verbs?.push(verb))
        missing.set(key, { verbs: [verb], apiGroups: [group], resources: [resource], ...names });
    }
  }
  return [...missing.values()];
}
