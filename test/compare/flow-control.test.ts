import { once } from 'node:events';
import { connect } from '../../tools/upstream/connection.ts';
import { comparisons } from '../harness/compare.ts';

const compare = comparisons(import.meta.filename);
const [SCHEMAS, LEVELS] = ['flowschemas', 'prioritylevelconfigurations'].map(
  (plural) => `/apis/flowcontrol.apiserver.k8s.io/v1/${plural}`,
);

compare('the schemas and levels that a cluster starts with', async (api) => {
  await api.until(
    SCHEMAS,
    ({ items }) => items.length > 10 && items.every(({ status }) => status.conditions?.[0].reason === 'Found'),
  );
  for (const path of [SCHEMAS, LEVELS])
    for (const { metadata, spec } of (await api.quiet.get(path)).body.items)
      api.note(metadata.name, JSON.stringify(spec));
  await api.get(`${SCHEMAS}/catch-all`);
  await api.get(`${LEVELS}/system`);
});

compare('a schema dangles while its level is missing', async (api) => {
  const note = async (reason) =>
    api.note(reason, await api.until(`${SCHEMAS}/mine`, ({ status }) => status.conditions?.[0].reason === reason));
  await api.post(SCHEMAS, { metadata: { name: 'mine' }, spec: { priorityLevelConfiguration: { name: 'mine' } } });
  await note('NotFound');
  const spec = { type: 'Limited', limited: { limitResponse: { type: 'Reject' } } };
  await api.quiet.post(LEVELS, { metadata: { name: 'mine' }, spec });
  await note('Found');
  await api.quiet.delete(`${LEVELS}/mine`);
  await note('NotFound');
});

compare('requests are classified, and refused when their level is full', async (api, server) => {
  const root = '/apis/flowcontrol.apiserver.k8s.io/v1';
  const limited = {
    nominalConcurrencyShares: 1,
    lendablePercent: 0,
    borrowingLimitPercent: 0,
    limitResponse: { type: 'Reject' },
  };
  await api.quiet.post(`${root}/prioritylevelconfigurations`, {
    metadata: { name: 'narrow' },
    spec: { type: 'Limited', limited },
  });
  const everything = { verbs: ['*'], apiGroups: ['*'], resources: ['*'], namespaces: [api.ns] };
  const rules = [{ subjects: [{ kind: 'User', user: { name: 'hog' } }], resourceRules: [everything] }];
  await api.quiet.post(`${root}/flowschemas`, {
    metadata: { name: 'hog' },
    spec: { priorityLevelConfiguration: { name: 'narrow' }, matchingPrecedence: 50, rules },
  });
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' };
  await api.quiet.post(api.path('rbac.authorization.k8s.io/v1', 'rolebindings'), {
    metadata: { name: 'hog' },
    roleRef,
    subjects: [{ kind: 'User', name: 'hog' }],
  });
  await new Promise((resolve) => setTimeout(resolve, 1000));
  const lists = await Promise.all(
    ['flowschemas', 'prioritylevelconfigurations'].map((plural) => api.quiet.get(`${root}/${plural}`)),
  );
  const names = new Map(lists.flatMap(({ body }) => body.items.map(({ metadata }) => [metadata.uid, metadata.name])));
  const maps = api.path('v1', 'configmaps');
  const lease = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/a';
  const users = [
    'hog',
    'someone',
    'system:kube-scheduler',
    'system:serviceaccount:kube-system:a',
    'system:serviceaccount:b:a',
  ];
  for (const user of users) {
    for (const path of [maps, lease, '/api/v1/nodes', '/healthz', '/version']) {
      const { headers } = await api.quiet.get(path, { 'impersonate-user': user });
      api.note(
        `${user} ${path}`,
        ['flowschema', 'prioritylevel'].map((part) => names.get(headers[`x-kubernetes-pf-${part}-uid`])),
      );
    }
  }

  // A request holds its seat while its body is still coming.
  const connection = connect(server.kubeconfig);
  const hog = { 'impersonate-user': 'hog', 'content-type': 'application/json' };
  const held = [1, 2, 3].map(() => connection.open('POST', maps, hog).on('error', () => {}));
  await new Promise((resolve) => setTimeout(resolve, 500));
  const { status, headers, body } = await api.quiet.get(maps, hog);
  api.note('refused', [status, Number(headers['retry-after']) >= 1, headers['content-type'], body]);
  await Promise.all(held.map((stream) => once(stream.end('{}').resume(), 'close')));
  connection.close();
  api.note('let in', (await api.quiet.get(maps, hog)).status);
});
