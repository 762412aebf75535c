import { createHash } from 'node:crypto';
import { AUTHORIZATION, binding, caughtUp, RBAC, rule } from '../harness/access.ts';
import { comparisons } from '../harness/compare.ts';
import { scrubber } from '../harness/scrub.ts';

const compare = comparisons(import.meta.filename, { controllers: true });

const CLUSTER_ROLES = `/apis/${RBAC}/clusterroles`;
const DEFAULTS = '?labelSelector=kubernetes.io/bootstrapping';
const VERBS = {
  get: 'g',
  list: 'l',
  watch: 'w',
  create: 'c',
  update: 'u',
  patch: 'p',
  delete: 'd',
  deletecollection: 'D',
};
const PATHS = [
  '/',
  '/api',
  '/apis/apps',
  '/healthz',
  '/livez/ping',
  '/metrics',
  '/logs',
  '/openapi/v3',
  '/openid/v1/jwks',
  '/version',
];

const aggregated = (api) =>
  api.until(`${CLUSTER_ROLES}/admin`, ({ rules }) => rules?.some(({ resources }) => resources.includes('pods/log')));

async function everyEndpoint(api) {
  const { groups } = (await api.quiet.get('/apis')).body;
  const roots = [
    ['', '/api/v1'],
    ...groups.map(({ name, preferredVersion }) => [name, `/apis/${preferredVersion.groupVersion}`]),
  ];
  const endpoints = [];
  for (const [group, root] of roots) {
    for (const { name, namespaced } of (await api.quiet.get(root)).body.resources) {
      const [resource, subresource] = name.split('/');
      endpoints.push({ label: name, group, resource, subresource, namespace: namespaced ? api.ns : '' });
    }
  }
  return endpoints.sort((a, b) => (`${a.group} ${a.label}` < `${b.group} ${b.label}` ? -1 : 1));
}

/** For each set of verbs that is allowed, the endpoints that it is allowed on. */
async function matrix(api, { client }, endpoints, subject) {
  // Tens of thousands of questions take a few seconds in process.
  const ask = async (question) => {
    const review = { spec: { ...subject, ...question } };
    const answer = client
      ? await client.resource('authorization.k8s.io/v1', 'SubjectAccessReview').create(review)
      : (await api.quiet.post(`${AUTHORIZATION}/subjectaccessreviews`, review)).body;
    return answer.status.allowed;
  };
  const rows = {};
  const add = (verbs, label) => verbs && Object.assign(rows, { [verbs]: `${rows[verbs] ?? ''} ${label}`.trim() });
  for (const { label, ...target } of endpoints) {
    const letters = Object.entries(VERBS).map(async ([verb, letter]) =>
      (await ask({ resourceAttributes: { verb, ...target } })) ? letter : '',
    );
    add((await Promise.all(letters)).join(''), label);
  }
  for (const path of PATHS) add((await ask({ nonResourceAttributes: { verb: 'get', path } })) && 'paths', path);
  return rows;
}

compare('the default roles and bindings are the same objects', async (api) => {
  await aggregated(api);
  for (const plural of ['clusterroles', 'roles', 'clusterrolebindings', 'rolebindings']) {
    const { items } = (await api.quiet.get(`/apis/${RBAC}/${plural}${DEFAULTS}`)).body;
    const digest = (object) =>
      createHash('sha256')
        .update(JSON.stringify(scrubber()(object)))
        .digest('hex')
        .slice(0, 8);
    api.note(
      plural,
      items.map((object) => `${object.metadata.name} ${digest(object)}`),
    );
  }
  await api.get(`${CLUSTER_ROLES}/cluster-admin`);
});

compare('anonymous, ordinary, ServiceAccount and node users get the same verdicts', async (api, server) => {
  const endpoints = await everyEndpoint(api);
  const account = (namespace, name) => [
    `system:serviceaccount:${namespace}:${name}`,
    'system:serviceaccounts',
    `system:serviceaccounts:${namespace}`,
    'system:authenticated',
  ];
  for (const [user, ...groups] of [
    ['system:anonymous', 'system:unauthenticated'],
    ['jane', 'system:authenticated'],
    account('default', 'default'),
    account('kube-system', 'deployment-controller'),
    ['system:kube-scheduler', 'system:authenticated'],
    ['system:node:a', 'system:nodes', 'system:authenticated'],
    ['system:node:a', 'system:authenticated'],
  ])
    api.note(`${user} ${groups}`, await matrix(api, server, endpoints, { user, groups }));
});

for (const part of [0, 1, 2, 3]) {
  compare(`each default role gives the same verdicts, part ${part + 1}`, async (api, server) => {
    await aggregated(api);
    const endpoints = await everyEndpoint(api);
    const { items } = (await api.quiet.get(CLUSTER_ROLES + DEFAULTS)).body;
    const names = items.map(({ metadata }) => metadata.name).filter((_, index) => index % 4 === part);
    for (const name of names)
      await api.quiet.post(`/apis/${RBAC}/clusterrolebindings`, binding(`holder-${name}`, 'ClusterRole', name));
    await caughtUp(server);
    for (const name of names) api.note(name, await matrix(api, server, endpoints, { user: `holder-${name}` }));
  });
}

compare('an aggregated role follows the roles that it selects', async (api) => {
  const part = (name, rules) => api.quiet.post(CLUSTER_ROLES, { metadata: { name, labels: { part: 'yes' } }, rules });
  await part('part-b', [rule('get', '', 'pods'), rule('list', '', 'secrets')]);
  await part('part-a', [rule('watch', 'apps', 'deployments'), rule('get', '', 'pods')]);
  const aggregationRule = { clusterRoleSelectors: [{ matchLabels: { part: 'yes' } }] };
  await api.quiet.post(CLUSTER_ROLES, {
    metadata: { name: 'whole', labels: { part: 'yes' } },
    aggregationRule,
    rules: [rule('*', '*', '*')],
  });
  const withRules = (count) => api.until(`${CLUSTER_ROLES}/whole`, ({ rules }) => (rules?.length ?? 0) === count);
  api.note('both', await withRules(3));
  await api.quiet.delete(`${CLUSTER_ROLES}/part-b`);
  api.note('one', (await withRules(2)).rules);
  await api.quiet.delete(`${CLUSTER_ROLES}/part-a`);
  api.note('none', await withRules(0));
});
