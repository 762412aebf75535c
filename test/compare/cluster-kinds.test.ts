// RBAC, quotas, Events, autoscalers, signing requests, flow control, devices, and the plain core kinds.
import { DEFAULT_RELEASE } from '../../src/api/releases/index.ts';
import { Catalog } from '../../src/registry/catalog.ts';
import { builtInResources } from '../../src/resources/index.ts';
import { mutate } from '../differential/generate/mutations.ts';
import { comparisons } from '../harness/compare.ts';
import { essence } from '../harness/controlled.ts';
import { TABLE } from '../harness/session.ts';
import { collectionOf, outcome } from './outcomes.ts';
import { REQUESTS } from './signing-requests.ts';

const compare = comparisons(import.meta.filename);
const resources = builtInResources({
  release: DEFAULT_RELEASE,
  store: {},
  serviceCidrs: ['127.96.0.0/16'],
  catalog: new Catalog(() => []),
});
const GROUPS = ['rbac', 'core', 'events', 'autoscaling', 'certificates', 'flowcontrol', 'resource'];
const samples = (await Promise.all(GROUPS.map((group) => import(`../differential/samples/${group}.ts`)))).flatMap(
  (each) => each.samples,
);
const pathOf = (api, { apiVersion, kind }) =>
  collectionOf(
    api,
    resources.find((each) => each.apiVersion === apiVersion && each.kind === kind),
  );
const AVOID = 'scheduler.alpha.kubernetes.io/preferAvoidPods';
const TAINTS = 'scheduler.alpha.kubernetes.io/taints';
const repeat = (count, make) => Array.from({ length: count }, (_, index) => make(`n${index}`));

/** For each sample, the changes to try on create and on update, as a path and a value. */
const CHANGES = {
  'Role a:role': [['rules.0.verbs']],
  'ClusterRole aggregate': [['aggregationRule.clusterRoleSelectors.0.matchExpressions.0.operator', 'x']],
  'RoleBinding a:binding': [['roleRef.name', 'other']],
  'Lease lease': [['metadata.finalizers', ['x']]],
  'LimitRange limits': [
    ['spec.limits.0.default.cpu', '3'],
    ['spec.limits.0.min.cpu', '3'],
    ['spec.limits.0.maxLimitRequestRatio.cpu', '9'],
  ],
  'ResourceQuota scoped': [
    ['spec.scopeSelector.matchExpressions.1.operator', 'In'],
    ['spec.scopes', ['BestEffort', 'NotBestEffort']],
    ['spec.scopeSelector.matchExpressions.0', { scopeName: 'Terminating', operator: 'Exists' }],
  ],
  'RuntimeClass sandbox': [
    ['scheduling.tolerations.0.effect', 'x'],
    ['scheduling.nodeSelector', { 'beta.kubernetes.io/os': 'linux' }],
  ],
  'Node annotated': [
    ...['x', '[{"Key":"k"}]'].map((text) => ['metadata.annotations', { [TAINTS]: text }]),
    ...[
      'x',
      '{"preferAvoidPods":[{}]}',
      '{"preferAvoidPods":[{"podSignature":{"podController":{"kind":"K","controller":false}}}]}',
    ].map((text) => ['metadata.annotations', { [AVOID]: text }]),
  ],
  'Event new': [
    ['reason', 'other'],
    ['deprecatedCount', 1],
  ],
  'HorizontalPodAutoscaler full': [
    ['spec.scaleTargetRef.apiVersion', 'v1'],
    ['spec.metrics.0.type', 'Pods'],
    ['spec.minReplicas', 0],
  ],
  'FlowSchema schema': [['spec.rules.0.subjects.0.kind', 'Group']],
  'PriorityLevelConfiguration queued': [['spec.limited.limitResponse.queuing.handSize', 16]],
  'DeviceClass class': [
    ['spec.config.0.opaque', { parameters: [1] }],
    ['spec.selectors.0.cel.expression', '1'],
  ],
  'ResourceClaim claim': [
    ['spec.devices.requests.1.exactly', {}],
    ['spec.devices.requests.0.exactly.adminAccess', true],
    ['spec.devices.constraints', repeat(33, () => ({ matchAttribute: 'a/b' }))],
  ],
  'ResourceClaimTemplate template': [
    ['spec.metadata.name', 'n'],
    ['spec.spec.devices.requests.0.exactly.adminAccess', true],
  ],
  'ResourceSlice local': [
    ['spec.allNodes', true],
    ['spec.devices', repeat(129, (name) => ({ name }))],
    ['spec.devices.0.attributes', { ['k'.repeat(120)]: { version: '01.0.0' } }],
    ['spec.devices.0.capacity', Object.fromEntries(repeat(33, (name) => [name, { value: '1' }]))],
  ],
};

for (const sample of samples) {
  const title = `${sample.kind} ${sample.metadata.name}`;
  compare(`${sample.apiVersion} ${title}`, async (api) => {
    const collection = pathOf(api, sample);
    const item = `${collection}/${sample.metadata.name}`;
    const tryChanges = async (method, path, base) => {
      for (const [field, value] of CHANGES[title] ?? []) {
        const answer = await api.quiet.send(
          method,
          `${path}?dryRun=All`,
          mutate(base, { path: field.split('.'), value }),
        );
        api.note(`${method} ${field}`, outcome(answer));
      }
    };
    await tryChanges('POST', collection, sample);
    api.note('update that creates', (await api.quiet.put(`${item}?dryRun=All`, sample)).status);
    const created = await api.quiet.post(collection, sample);
    api.note('create', outcome(created, essence));
    const unversioned = { ...created.body, metadata: { ...created.body.metadata, resourceVersion: undefined } };
    api.note('update with no version', (await api.quiet.put(`${item}?dryRun=All`, unversioned)).status);
    await tryChanges('PUT', item, sample.kind === 'FlowSchema' ? unversioned : created.body);
    if (sample.status)
      api.note('status', outcome(await api.quiet.patch(`${item}/status`, 'merge', { status: sample.status })));
    const { columnDefinitions, rows } = (await api.quiet.get(item, TABLE)).body;
    // The age of a fixed time, and what upstream's flow control has made of a schema, depend on when this runs.
    const cells = rows[0].cells.filter((_, index) => !/Seen|MissingPL/.test(columnDefinitions[index].name));
    api.note('table', { columnDefinitions, cells });
    for (const selector of ['x=y', 'metadata.namespace=y'])
      api.note(selector, outcome(await api.quiet.get(`${collection}?fieldSelector=${selector}`)));
    api.note(
      'delete',
      outcome(await api.quiet.delete(item), ({ kind }) => kind),
    );
  });
}

const sampleNamed = (name) => samples.findLast(({ metadata }) => metadata.name === name);
const apply = (api, path, manager, body) => api.patch(`${path}?fieldManager=${manager}`, 'apply', body);

compare('an Event is one object in two APIs', async (api) => {
  const core = api.path('v1', 'events');
  const newer = api.path('events.k8s.io/v1', 'events');
  await apply(api, `${newer}/new`, 'first', sampleNamed('new'));
  await apply(api, `${core}/new`, 'second', {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name: 'new' },
    message: 'other',
  });
  await api.patch(`${core}/new`, 'merge', { message: 'other', count: 3 });
  await api.patch(`${newer}/new`, 'merge', { metadata: { labels: { a: 'b' } } });
  for (const selector of [
    'regarding.kind=Pod',
    'involvedObject.kind=Pod',
    'reportingController=a.io/c',
    'reportingComponent=a.io/c',
    'source=a.io/c',
    'type!=Normal',
    'reason=r',
  ])
    for (const path of [core, newer])
      api.note(
        selector,
        outcome(await api.quiet.get(`${path}?fieldSelector=${selector}`), ({ items }) => items.length),
      );
});

compare('an autoscaler is one object in two APIs', async (api) => {
  const [v1, v2] = ['v1', 'v2'].map((version) =>
    api.path(`autoscaling/${version}`, 'horizontalpodautoscalers', 'full'),
  );
  const { status, ...full } = sampleNamed('full');
  await api.quiet.patch(`${v2}?fieldManager=first`, 'apply', full);
  await api.quiet.patch(`${v2}/status`, 'merge', { status });
  api.note('as v1', essence((await api.quiet.get(v1)).body));
  await apply(api, v1, 'second', { ...full, apiVersion: 'autoscaling/v1', spec: { maxReplicas: 9 } });
  await api.patch(v1, 'merge', { spec: { targetCPUUtilizationPercentage: 70 } });
  api.note('as v2', (await api.quiet.get(v2)).body.spec);
  for (const [index, metric] of full.spec.metrics.entries()) {
    await api.quiet.patch(v2, 'merge', { spec: { metrics: [metric, metric] } });
    await api.quiet.patch(`${v2}/status`, 'merge', { status: { currentMetrics: [status.currentMetrics[index]] } });
    api.note(metric.type, (await api.quiet.get(v2, TABLE)).body.rows[0].cells[2]);
  }
});

compare('a signing request is checked, approved and issued', async (api) => {
  const { spec, status, ...sample } = sampleNamed('request');
  const path = pathOf(api, sample);
  const forged = REQUESTS.rsa.replace(/.(?=.{8}\n.*\n-----END)/, (character) => (character === 'A' ? 'B' : 'A'));
  for (const [name, pem] of Object.entries({ ...REQUESTS, forged })) {
    const body = {
      ...sample,
      spec: { ...spec, request: btoa(pem), signerName: 'kubernetes.io/kube-apiserver-client' },
    };
    api.note(name, outcome(await api.quiet.post(`${path}?dryRun=All`, body)));
  }
  await api.quiet.post(path, { ...sample, spec });
  const [approved, denied] = ['Approved', 'Denied'].map((type) => ({ type, status: 'True' }));
  const steps = [
    ['status', { conditions: [approved] }],
    ['approval', { conditions: [approved, denied] }],
    ['approval', { conditions: [approved], certificate: status.certificate }],
    ['approval', { conditions: [denied] }],
    ['status', { conditions: [{ ...approved, reason: 'Other' }] }],
    ['status', { certificate: spec.request }],
    ['status', { certificate: status.certificate }],
    ['status', { certificate: null }],
  ];
  for (const [subresource, change] of steps) {
    const answer = await api.quiet.patch(`${path}/request/${subresource}`, 'merge', { status: change });
    api.note(
      subresource,
      outcome(answer, (body) => [body.status, body.metadata.managedFields]),
    );
  }
  await api.get(`${path}?includeObject=None&fieldSelector=spec.signerName=example.com/signer`, TABLE);
  await api.quiet.delete(`${path}/request`);
});

compare('the mandatory flow control objects keep their specs', async (api) => {
  for (const { kind, apiVersion, spec } of ['schema', 'rejecting'].map(sampleNamed)) {
    for (const name of ['exempt', 'catch-all'])
      api.note(
        name,
        outcome(await api.quiet.post(`${pathOf(api, { apiVersion, kind })}?dryRun=All`, { metadata: { name }, spec })),
      );
  }
});

compare('a limit range with no name is given one', async (api) => {
  await api.post(api.path('v1', 'limitranges'), {});
});

compare('a component is healthy', async (api) => {
  await api.get('/api/v1/componentstatuses/etcd-0');
  await api.get('/api/v1/componentstatuses/etcd-0', TABLE);
});
