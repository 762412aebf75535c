import { comparisons } from '../harness/compare.ts';
import { TABLE } from '../harness/session.ts';
import { outcome } from './outcomes.ts';

const compare = comparisons(import.meta.filename);
const metadata = { name: 'a' };
const containers = [{ name: 'a', image: 'a' }];
const jobSpec = (labels) => ({ template: { metadata: { labels }, spec: { restartPolicy: 'Never', containers } } });
const deployment = (container) => ({
  metadata,
  spec: {
    selector: { matchLabels: { a: 'b' } },
    template: { metadata: { labels: { a: 'b' } }, spec: { containers: [{ ...containers[0], ...container }] } },
  },
});

/** Whether putting an object back as it is makes a new revision. */
async function rewrites(api, path) {
  const { body } = await api.quiet.get(path);
  return (await api.quiet.put(path, body)).body.metadata.resourceVersion !== body.metadata.resourceVersion;
}

compare('a Job owns the labels that it takes from its template', async (api) => {
  const jobs = api.path('batch/v1', 'jobs');
  const cases = [
    [{ name: 'a' }, { a: '1' }],
    [{ generateName: 'b-' }, { a: '1' }],
    [{ name: 'c' }, undefined],
    [{ name: 'd' }, {}],
    [{ name: 'e', labels: { a: '1' } }, { a: '1' }],
  ];
  for (const [own, labels] of cases) {
    const { body } = await api.quiet.post(jobs, { metadata: own, spec: jobSpec(labels) });
    api.note(JSON.stringify([own, labels]), {
      labels: Object.keys(body.metadata.labels),
      owned: body.metadata.managedFields[0].fieldsV1['f:metadata'],
      rewrites: await rewrites(api, `${jobs}/${body.metadata.name}`),
    });
  }
});

compare('the first write after a scale puts the ports of managedFields back in order', async (api) => {
  const deployments = api.path('apps/v1', 'deployments');
  await api.quiet.post(deployments, deployment({ ports: [{ containerPort: 80 }, { containerPort: 443 }] }));
  await api.quiet.patch(`${deployments}/a/scale`, 'merge', { spec: { replicas: 2 } });
  for (const time of ['first', 'second']) api.note(time, await rewrites(api, `${deployments}/a`));
});

compare('time zones must be spelled as the database has them', async (api) => {
  const zones =
    `Asia/Kolkata Asia/KOLKATA Asia/Calcutta US/Eastern Us/Eastern America/Port_of_Spain America/Port_Of_Spain
    Antarctica/McMurdo Antarctica/Mcmurdo Etc/GMT+1 Etc/Gmt EST5EDT Australia/ACT ACT Ist IST PST UTC Utc +01:00
    US/Pacific-New Canada/East-Saskatchewan SystemV/EST5 Systemv/EST5`.split(/\s+/);
  const verdicts = {};
  for (const timeZone of zones) {
    const spec = { schedule: '@daily', timeZone, jobTemplate: { spec: jobSpec() } };
    verdicts[timeZone] = (await api.quiet.post(api.path('batch/v1', 'cronjobs?dryRun=All'), { metadata, spec })).status;
  }
  api.note('verdicts', verdicts);
});

compare("the fieldRef of a policy's warning is JSONPath", async (api) => {
  const policies = '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies';
  const resourceRules = [{ operations: ['CREATE'], apiGroups: ['a.io'], apiVersions: ['v1'], resources: ['a'] }];
  await api.quiet.post(policies, {
    metadata,
    spec: { matchConstraints: { resourceRules }, validations: [{ expression: 'true' }] },
  });
  const paths =
    String.raw`spec.a[0].b a[*] a[1:2:3] a['x','y'] a[?(@.a==")")] ..a "a" a}b 1.5 a[ a] a[x] a[1,x] a[-] a[?(@.a
    a[?(@.a==1) a[?(@.a==/)] ....a {a} a}{/ "a "\q" * - 1.2.3 a,b .a\ €`.split(/\s+/);
  const expressionWarnings = paths.map((fieldRef) => ({ fieldRef, warning: 'w' }));
  const answer = await api.quiet.patch(`${policies}/a/status`, 'merge', {
    status: { typeChecking: { expressionWarnings } },
  });
  api.note('status', outcome(answer));
});

compare('a token that begins with a space is no token', async (api) => {
  for (const token of [' a', '\n', '\ta']) {
    const { body } = await api.quiet.post('/apis/authentication.k8s.io/v1/tokenreviews', { spec: { token } });
    api.note(JSON.stringify(token), body.status);
  }
});

compare('some endpoints have no Table', async (api) => {
  for (const path of [
    api.path('v1', 'pods', 'a', 'resize'),
    api.path('v1', 'pods', 'a', 'ephemeralcontainers'),
    api.path('v1', 'pods', 'a', 'status'),
    api.path('resource.k8s.io/v1', 'resourceclaims', 'a', 'status'),
    '/apis/certificates.k8s.io/v1/certificatesigningrequests/a/approval',
    '/apis/apiregistration.k8s.io/v1/apiservices/a/status',
  ])
    api.note(path, (await api.quiet.get(path, TABLE)).status);
  for (const [method, path] of [
    ['PUT', '/api/v1/namespaces/a/finalize'],
    ['POST', api.path('v1', 'serviceaccounts', 'default', 'token')],
    ['POST', '/apis/authentication.k8s.io/v1/selfsubjectreviews'],
  ])
    api.note(path, (await api.quiet.send(method, path, { metadata }, TABLE)).status);
});

compare('a strategic merge patch is converted field by field', async (api) => {
  const deployments = api.path('apps/v1', 'deployments');
  await api.quiet.post(deployments, deployment());
  const inPod = (spec) => ({ template: { spec } });
  for (const spec of [
    { paused: 'a' },
    { minReadySeconds: 1.5 },
    { minReadySeconds: 'a' },
    { minReadySeconds: 2 ** 32 + 1 },
    { strategy: { rollingUpdate: { maxSurge: true } } },
    inPod({ hostname: 7 }),
    inPod({ dnsPolicy: 7 }),
    inPod({ affinity: [] }),
    inPod({ nodeSelector: true }),
    inPod({ tolerations: {} }),
  ]) {
    const answer = await api.quiet.patch(`${deployments}/a?dryRun=All`, 'strategic', { spec });
    api.note(
      JSON.stringify(spec),
      outcome(answer, (object) => object.spec.minReadySeconds),
    );
  }
});

compare('an empty list or map can be a change', async (api) => {
  const resourceRule = { verbs: ['get'], apiGroups: [''], resources: ['pods'] };
  const cases = [
    [api.path('v1', 'configmaps'), { immutable: true }, { data: {}, binaryData: {} }],
    [api.path('v1', 'secrets'), { immutable: true }, { data: {} }],
    ['/apis/storage.k8s.io/v1/storageclasses', { provisioner: 'a' }, { parameters: {} }],
    [api.path('networking.k8s.io/v1', 'networkpolicies'), {}, { spec: { ingress: [] } }],
    ['/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations', {}, { webhooks: [] }],
    [
      api.path('rbac.authorization.k8s.io/v1', 'roles'),
      { rules: [resourceRule] },
      { rules: [{ ...resourceRule, resourceNames: [] }] },
    ],
  ];
  for (const [path, fields, patch] of cases) {
    await api.quiet.post(path, { metadata, ...fields });
    const answer = await api.quiet.patch(`${path}/a?fieldManager=emptier`, 'merge', patch);
    api.note(
      path,
      outcome(answer, ({ metadata: { generation, managedFields } }) => ({ generation, managedFields })),
    );
  }
});

compare('an empty list or map can count as set', async (api) => {
  for (const spec of [{ overhead: {} }, { os: { name: 'windows' }, securityContext: { supplementalGroups: [] } }])
    await api.post(api.path('v1', 'pods'), { metadata, spec: { ...spec, containers } });
  const { body } = await api.quiet.post('/api/v1/nodes', {
    metadata,
    status: { capacity: { cpu: '1' }, allocatable: {} },
  });
  api.note('node', [body.status.allocatable, body.metadata.managedFields, await rewrites(api, '/api/v1/nodes/a')]);
});

compare('deleting a Service deletes the Endpoints of its name', async (api) => {
  await api.quiet.post(api.path('v1', 'services'), { metadata, spec: { ports: [{ port: 1 }] } });
  await api.quiet.post(api.path('v1', 'endpoints'), { metadata });
  for (const query of ['?dryRun=All', '']) {
    await api.quiet.delete(api.path('v1', 'services', `a${query}`));
    api.note(`after delete${query}`, (await api.quiet.get(api.path('v1', 'endpoints', 'a'))).status);
  }
});
