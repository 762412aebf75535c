// What the programs in a cluster may do, as a sign of what one of them may be about to do.
import type { PolicyRule } from '../../api/generated/rbac-v1.ts';
import { groupBy } from '../../base/group-by.ts';
import { perObject } from '../../base/lazy.ts';
import type { Inventory } from './inventory.ts';
import { accountOf, type Workload, workloadsOf } from './workloads.ts';

export const RBAC = 'rbac.authorization.k8s.io/v1';

export interface Grant {
  account: string;
  /** The account's namespace. */
  home?: string;
  /** Absent if it holds in every namespace. */
  namespace?: string;
  rules: PolicyRule[];
}

const grantsByAccount = perObject((inventory: Inventory) => {
  const bindings = [...inventory.all(RBAC, 'RoleBinding'), ...inventory.all(RBAC, 'ClusterRoleBinding')];
  const grants = bindings.flatMap(({ object: { metadata, roleRef, subjects = [] } }): Grant[] => {
    const { namespace } = metadata;
    const { name } = roleRef;
    const role =
      roleRef.kind === 'Role'
        ? inventory.find({ apiVersion: RBAC, kind: 'Role', namespace, name })
        : inventory.find({ apiVersion: RBAC, kind: 'ClusterRole', name });
    return subjects
      .filter(({ kind }) => kind === 'ServiceAccount')
      .map(({ namespace: home = namespace, name: account }) => ({
        account: `${home}/${account}`,
        home,
        namespace,
        rules: role?.object.rules ?? [],
      }));
  });
  return groupBy(grants, ({ account }) => account);
});

export const grantsOf = (inventory: Inventory, { namespace, spec }: Workload): Grant[] =>
  grantsByAccount(inventory).get(`${namespace}/${accountOf(spec)}`) ?? [];

const grantsInUse = perObject((inventory: Inventory) => {
  const active = [...workloadsOf(inventory).values()].filter(({ state }) => state === 'active');
  return groupBy(new Set(active.flatMap((each) => grantsOf(inventory, each))), ({ namespace }) => namespace);
});

/** Those of active workloads that hold in a namespace. */
export const grantsIn = (inventory: Inventory, namespace: string | undefined): Grant[] =>
  [...new Set([namespace, undefined])].flatMap((each) => grantsInUse(inventory).get(each) ?? []);

/** A kind is matched to its resource by its stem, since a dump does not say how it is made plural. */
export function allows({ rules }: Grant, verbs: readonly string[], kind: string): boolean {
  const stem = kind.toLowerCase().replace(/y$/, '');
  return rules.some(
    (rule) =>
      rule.verbs?.some((verb) => verb === '*' || verbs.includes(verb)) &&
      rule.resources?.some((each) => each === '*' || each.replace(/(ie|e)?s$/, '') === stem || each === `${stem}s`),
  );
}
