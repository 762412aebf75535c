import type { RoleBinding } from '../../../api/generated/rbac-v1.ts';
import { RBAC } from '../grants.ts';
import type { Item } from '../item.ts';
import type { Verdict } from '../verdict.ts';
import { accountOf, workloadsOf } from '../workloads.ts';
import { follow } from './missing.ts';
import { hintFor } from './near-miss.ts';

/** Clusters come with bindings for components that they may not run. */
const isDefault = ({ metadata }: RoleBinding): boolean =>
  /^(system|kubeadm|eks|gce):/.test(metadata.name ?? '') ||
  !!(metadata.labels?.['kubernetes.io/bootstrapping'] ?? metadata.labels?.['addonmanager.kubernetes.io/mode']);

export function checkBindings(verdict: Verdict): void {
  const { inventory } = verdict;
  // An account that a workload lacks too has been reported there.
  const used = new Set([...workloadsOf(inventory).values()].map((each) => `${each.namespace}/${accountOf(each.spec)}`));
  const bindings = [...inventory.staying(RBAC, 'RoleBinding'), ...inventory.staying(RBAC, 'ClusterRoleBinding')];
  for (const item of bindings as Item<RoleBinding>[]) {
    if (isDefault(item.object)) continue;
    const { metadata, roleRef, subjects = [] } = item.object;
    const inNamespace = { apiVersion: RBAC, kind: 'Role', namespace: metadata.namespace, name: roleRef.name };
    const inCluster = { apiVersion: RBAC, kind: 'ClusterRole', name: roleRef.name };
    const isLocal = roleRef.kind === 'Role';
    const other = inventory.find(isLocal ? inCluster : inNamespace)?.object.kind;
    const advice = other ? { advice: `There is a ${other} of that name: correct roleRef.kind.` } : {};
    follow(verdict, item, { ...(isLocal ? inNamespace : inCluster), field: 'roleRef.name' }, advice);

    for (const [index, { kind, name, namespace = metadata.namespace }] of subjects.entries()) {
      const account = { apiVersion: 'v1', kind, namespace, name, field: `subjects[${index}]` };
      if (kind !== 'ServiceAccount' || used.has(`${namespace}/${name}`) || !inventory.lacks(item, account)) continue;
      const hasNoHome = inventory.lacks(item, { apiVersion: 'v1', kind: 'Namespace', name: namespace });
      if (name === 'default' && !hasNoHome) continue;
      // Charts grant access to programs that may be installed later, such as Prometheus.
      const isForeign =
        (hasNoHome || namespace === 'kube-system') && (name === 'default' || !hintFor(inventory, account));
      follow(verdict, item, account, { severity: isForeign ? 'info' : 'warning' });
    }
  }
}
