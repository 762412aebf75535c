const apiVersion = 'rbac.authorization.k8s.io/v1';
const rule = { verbs: ['get'], apiGroups: [''], resources: ['pods'], resourceNames: ['p'] };
const subjects = [
  { kind: 'User', name: 'u' },
  { kind: 'Group', name: 'g', apiGroup: 'rbac.authorization.k8s.io' },
  { kind: 'ServiceAccount', name: 's', namespace: 'n' },
];

export const samples = [
  { apiVersion, kind: 'Role', metadata: { name: 'a:role' }, rules: [rule] },
  {
    apiVersion,
    kind: 'ClusterRole',
    metadata: { name: 'a:role' },
    rules: [rule, { verbs: ['get'], nonResourceURLs: ['/a/*'] }],
  },
  {
    apiVersion,
    kind: 'ClusterRole',
    metadata: { name: 'aggregate' },
    aggregationRule: {
      clusterRoleSelectors: [
        { matchLabels: { a: 'b' }, matchExpressions: [{ key: 'k', operator: 'In', values: ['v'] }] },
      ],
    },
  },
  { apiVersion, kind: 'RoleBinding', metadata: { name: 'a:binding' }, roleRef: { kind: 'Role', name: 'r' }, subjects },
  {
    apiVersion,
    kind: 'ClusterRoleBinding',
    metadata: { name: 'a:binding' },
    roleRef: { kind: 'ClusterRole', name: 'r' },
    subjects,
  },
];
