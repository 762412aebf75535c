import type { ClusterRole, PolicyRule } from '../../api/generated/rbac-v1.ts';
import { matchesSelector } from '../../api/label-selector.ts';
import { deepEqual } from '../../base/json.ts';
import { type Controller, on } from '../../client/controller.ts';

const NAME = 'clusterrole-aggregation-controller';

const nameOf = ({ metadata }: ClusterRole): string => metadata.name ?? '';

/** The rules of the roles that each selector picks, in the order of their names, and each rule once. */
function gathered(role: ClusterRole, all: readonly ClusterRole[]): PolicyRule[] {
  const rules = (role.aggregationRule?.clusterRoleSelectors ?? []).flatMap((selector) =>
    all
      .filter((other) => other !== role && matchesSelector(selector, other.metadata.labels))
      .sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1))
      .flatMap((other) => other.rules ?? []),
  );
  return [...new Map(rules.map((rule) => [JSON.stringify(rule), rule])).values()];
}

export const roleAggregationController: Controller = {
  name: NAME,
  setUp(context) {
    const roles = context.collection('rbac.authorization.k8s.io/v1', 'ClusterRole');
    const aggregating = (role: ClusterRole): string[] => (role.aggregationRule ? [''] : []);
    return {
      triggers: [on(roles, () => roles.cache.by(aggregating).map(nameOf))],
      async reconcile(name) {
        const role = roles.cache.get(name);
        if (!role?.aggregationRule) return;
        const rules = gathered(role, roles.cache.list());
        if (deepEqual(rules, role.rules ?? [])) return;
        // The uid keeps an apply from creating a role that has just been deleted.
        const wanted = { metadata: { name, uid: role.metadata.uid }, rules: rules.length ? rules : undefined };
        await roles.cache.reached(await roles.api.apply(wanted, { fieldManager: NAME, force: true }));
      },
    };
  },
};
