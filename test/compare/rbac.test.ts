import {
  AUTHORIZATION,
  as,
  bearer,
  binding,
  caughtUp,
  grant,
  RBAC,
  rule,
  stranger,
  verdicts,
  WHO_AM_I,
} from '../harness/access.ts';
import { comparisons } from '../harness/compare.ts';
import { REQUESTS } from './signing-requests.ts';

const OWNERS = 'OwnerReferencesPermissionEnforcement';
const compare = comparisons(import.meta.filename, {
  apiserverFlags: [`--enable-admission-plugins=${OWNERS}`],
  settings: { enableAdmissionPlugins: [OWNERS] },
});

const GROUP = 'rbac.authorization.k8s.io';
const REVIEWS = `${AUTHORIZATION}/subjectaccessreviews`;

compare('rules match by verb, group, resource, name and path', async (api, server) => {
  await grant(api, server, 'ann', [
    rule('get list', '', 'configmaps', { resourceNames: ['mine'] }),
    rule('*', 'apps', '*/scale'),
    rule('get', '*', 'pods/* services'),
  ]);
  await grant(api, server, 'ann', [{ verbs: ['get'], nonResourceURLs: ['/a', '/b/*', '/c**'] }], { everywhere: true });
  const { send } = verdicts(api, as('ann'));
  for (const tail of [
    'configmaps',
    'configmaps/mine',
    'configmaps/other',
    'configmaps?fieldSelector=metadata.name=mine',
    'pods/a',
    'pods/a/status',
    'services/a',
    'services/a/status',
  ])
    await send('GET', api.path('v1', tail));
  for (const tail of ['deployments/a', 'deployments/a/scale']) await send('GET', api.path('apps/v1', tail));
  for (const path of ['/api/v1/namespaces/default/services/a', '/a', '/a/', '/b', '/b/c', '/cd'])
    await send('GET', path);
  await api.quiet.delete(api.path(RBAC, 'roles', 'ann'));
  await caughtUp(server);
  await send('GET', api.path('v1', 'services', 'a'));
  await api.quiet.delete(api.path(RBAC, 'rolebindings', 'ann'));
  await caughtUp(server);
  await send('GET', api.path('v1', 'services', 'a'));
});

compare('reviews give reasons', async (api, server) => {
  await api.quiet.post(api.path(RBAC, 'roles'), { metadata: { name: 'r' }, rules: [rule('get', '', 'pods')] });
  const subjects = [
    { kind: 'Group', name: 'g' },
    { kind: 'ServiceAccount', name: 'robot' },
    { kind: 'User', name: 'bo' },
  ];
  await api.quiet.post(api.path(RBAC, 'rolebindings'), binding('b', 'Role', 'r', subjects));
  await api.quiet.post(api.path(RBAC, 'rolebindings'), binding('lost', 'ClusterRole', 'absent'));
  await caughtUp(server);
  const resourceAttributes = { namespace: api.ns, verb: 'get', resource: 'pods' };
  for (const who of [
    { user: 'bo' },
    { user: 'bo', groups: ['g'] },
    { user: `system:serviceaccount:${api.ns}:robot` },
    { user: 'lost' },
    { user: 'x', uid: '1', extra: { a: ['b'] } },
    { groups: ['system:masters'] },
  ])
    await api.post(REVIEWS, { spec: { ...who, resourceAttributes }, status: { allowed: true, reason: 'mine' } });
  await api.post(REVIEWS, {
    spec: { groups: ['system:unauthenticated'], nonResourceAttributes: { verb: 'get', path: '/healthz' } },
  });
  await api.post(api.path('authorization.k8s.io/v1', 'localsubjectaccessreviews'), {
    spec: { user: 'bo', resourceAttributes },
  });
  await api.post(`${AUTHORIZATION}/selfsubjectaccessreviews?dryRun=All`, { spec: { resourceAttributes } }, as('bo'));
  for (const headers of [as('bo'), as('lost'), as('system:node:a', 'system:nodes')]) {
    const { body } = await api.quiet.post(
      `${AUTHORIZATION}/selfsubjectrulesreviews`,
      { spec: { namespace: api.ns } },
      headers,
    );
    // Upstream goes through bindings in no fixed order.
    for (const key of ['resourceRules', 'nonResourceRules'])
      body.status[key] = body.status[key].map((each) => JSON.stringify(each)).sort();
    api.note('rules', body);
  }
});

compare('malformed reviews are refused', async (api) => {
  const resourceAttributes = { verb: 'get' };
  const nonResourceAttributes = { path: '/a' };
  for (const path of [
    REVIEWS,
    `${AUTHORIZATION}/selfsubjectaccessreviews`,
    api.path('authorization.k8s.io/v1', 'localsubjectaccessreviews'),
  ]) {
    await api.post(path, {});
    await api.post(path, { spec: { resourceAttributes, nonResourceAttributes } });
    await api.post(`${path}?fieldManager=m`, { metadata: { name: 'a', managedFields: [{}] } });
    await api.get(path);
  }
  await api.post(`${AUTHORIZATION}/selfsubjectrulesreviews`, {});
  const requirement = (operator, values, key = 'a') => ({ requirements: [{ key, operator, values }] });
  const selectors = [
    {},
    { rawSelector: 'a=b', ...requirement('In', ['b']) },
    { rawSelector: '(' },
    requirement('In', undefined, ''),
    requirement('Exists', ['-']),
    requirement('Exists'),
    requirement('In', ['a', 'b']),
    {
      requirements: [
        { key: 'a', operator: 'New' },
        { key: 'a', operator: 'NotIn', values: ['b'] },
      ],
    },
  ];
  for (const selector of selectors) {
    const { body } = await api.quiet.post(REVIEWS, {
      spec: { user: 'a', resourceAttributes: { fieldSelector: selector, labelSelector: selector } },
    });
    api.note(JSON.stringify(selector), body.message ?? body.status);
  }
});

compare('nobody grants what they do not hold', async (api, server) => {
  await grant(api, server, 'eve', [
    rule('create update patch get', GROUP, 'roles rolebindings'),
    rule('get', '', 'pods */status'),
    rule('get', '', 'secrets', { resourceNames: ['a'] }),
    rule('escalate', GROUP, 'roles', { resourceNames: ['free'] }),
    rule('bind', GROUP, 'clusterroles', { resourceNames: ['system:node', 'future'] }),
  ]);
  await api.quiet.post(api.path(RBAC, 'roles'), { metadata: { name: 'strong' }, rules: [rule('*', '', 'secrets')] });
  const { send, merge } = verdicts(api, as('eve', 'team'));
  const roles = api.path(RBAC, 'roles');
  const bindings = api.path(RBAC, 'rolebindings');
  for (const rules of [
    [rule('get', '', 'pods nodes/status'), rule('get', '', 'secrets', { resourceNames: ['a'] })],
    [
      rule('get list watch', '', 'secrets pods'),
      rule('list', '', 'pods'),
      rule('get', '', 'secrets', { resourceNames: ['a', 'b'] }),
    ],
    [rule('*', '*', '*')],
    [{ verbs: ['get', 'put'], nonResourceURLs: ['/healthz', '/api/x*', '/x'] }],
  ])
    await send('POST', `${roles}?dryRun=All`, { metadata: { name: 'free' }, rules });
  await send('PUT', `${roles}/free`, { metadata: { name: 'free' }, rules: [rule('*', '*', '*')] });
  await send('PUT', `${roles}/unfree`, { metadata: { name: 'unfree' }, rules: [rule('*', '*', '*')] });
  await merge(`${roles}/strong`, { metadata: { finalizers: ['example.com/a'] } });
  await merge(`${roles}/strong`, { metadata: { labels: { a: 'b' } } });
  for (const [kind, name] of [
    ['Role', 'eve'],
    ['Role', 'strong'],
    ['Role', 'absent'],
    ['ClusterRole', 'absent'],
    ['ClusterRole', 'future'],
    ['ClusterRole', 'system:node'],
    ['ClusterRole', 'cluster-admin'],
    ['Other', 'a'],
  ])
    await send('POST', `${bindings}?dryRun=All`, binding('new', kind, name));

  await grant(api, server, 'max', [rule('create', GROUP, 'clusterroles clusterrolebindings')], { everywhere: true });
  await api.quiet.post(
    `/apis/${RBAC}/clusterrolebindings`,
    binding('max-lost', 'ClusterRole', 'absent', [{ kind: 'User', name: 'max' }]),
  );
  await caughtUp(server);
  const max = verdicts(api, as('max'));
  await max.send('POST', `/apis/${RBAC}/clusterroles`, {
    metadata: { name: 'all' },
    aggregationRule: { clusterRoleSelectors: [{}] },
  });
  await max.send('POST', `/apis/${RBAC}/clusterrolebindings`, binding('root', 'ClusterRole', 'cluster-admin'));
});

compare('impersonation', async (api, server) => {
  const extras = {
    'impersonate-uid': 'u',
    'impersonate-extra-example.com%2Fkey': ['1', '2'],
    'impersonate-extra-constructor': 'x',
  };
  for (const headers of [
    as('a'),
    as('a', 'cn=x, dc=y', 'b'),
    { ...as('a'), ...extras },
    as('system:serviceaccount:a:b'),
    as('system:serviceaccount:a:b', 'c'),
    as('system:serviceaccount:A:b'),
    as('system:anonymous'),
    as('a', 'system:unauthenticated'),
    as(Buffer.from('Zoë').toString('latin1')),
  ])
    await api.post(WHO_AM_I, {}, headers);
  await api.get('/version', { 'impersonate-group': 'a', 'impersonate-uid': 'u', 'impersonate-extra-a': 'b' });

  const { token } = (await api.quiet.post(api.path('v1', 'serviceaccounts', 'default', 'token'), {})).body.status;
  const name = `system:serviceaccount:${api.ns}:default`;
  await grant(
    api,
    server,
    name,
    [
      rule('impersonate', '', 'users groups', { resourceNames: ['a'] }),
      rule('impersonate', 'authentication.k8s.io', 'userextras/k', { resourceNames: ['v'] }),
    ],
    { everywhere: true },
  );
  for (const headers of [
    as('a', 'a'),
    as('b'),
    as('a', 'a', 'system:masters'),
    as('system:serviceaccount:a:a'),
    ...[{ 'impersonate-uid': 'u' }, { 'impersonate-extra-k': 'v' }, { 'impersonate-extra-k': 'w' }].map((more) => ({
      ...as('a'),
      ...more,
    })),
  ]) {
    const { body } = await stranger(server).post(WHO_AM_I, {}, { ...bearer(token), ...headers });
    api.note(JSON.stringify(headers), body.message ?? body.status);
  }
});

compare('approving and signing take a permission on the signer', async (api, server) => {
  const group = 'certificates.k8s.io';
  const requests = '/apis/certificates.k8s.io/v1/certificatesigningrequests';
  const spec = { request: btoa(REQUESTS.ed25519), signerName: 'example.com/one', usages: ['client auth'] };
  await api.quiet.post(requests, { metadata: { name: 'a' }, spec });
  const writes = rule('patch', group, 'certificatesigningrequests/approval certificatesigningrequests/status');
  for (const [user, signer] of [
    ['other', 'example.com/two'],
    ['exact', 'example.com/one'],
    ['domain', 'example.com/*'],
  ]) {
    await grant(api, server, user, [writes, rule('approve sign', group, 'signers', { resourceNames: [signer] })], {
      everywhere: true,
    });
    const { merge } = verdicts(api, as(user));
    await merge(`${requests}/a/approval?dryRun=All`, {
      status: { conditions: [{ type: 'Approved', status: 'True' }] },
    });
    await merge(`${requests}/a/status?dryRun=All`, { status: { conditions: [{ type: 'Failed', status: 'True' }] } });
    await merge(`${requests}/a/status?dryRun=All`, {});
  }
});

compare('owner references take permissions when the plugin is on', async (api, server) => {
  await grant(api, server, 'olga', [
    rule('create patch', '', 'configmaps'),
    rule('delete', '', 'configmaps', { resourceNames: ['b'] }),
    rule('update', 'apps', 'deployments/finalizers'),
  ]);
  const { send, merge } = verdicts(api, as('olga'));
  const maps = api.path('v1', 'configmaps');
  const owned = (apiVersion, kind, blockOwnerDeletion) => ({
    ownerReferences: [{ apiVersion, kind, name: 'o', uid: kind, blockOwnerDeletion }],
  });
  await send('POST', maps, { metadata: { name: 'a', ...owned('v1', 'Pod') } });
  await send('POST', maps, { metadata: { name: 'b', ...owned('apps/v1', 'Deployment', true) } });
  await merge(`${maps}/a`, { data: { a: 'b' } });
  await merge(`${maps}/a`, { metadata: owned('v1', 'Secret') });
  for (const [apiVersion, kind] of [
    ['v1', 'Pod'],
    ['v1', 'Node'],
    ['v1', 'Other'],
    ['example.com/v1', 'Other'],
    ['apps/v9', 'ReplicaSet'],
  ])
    await merge(`${maps}/b`, { metadata: owned(apiVersion, kind, true) });
});
