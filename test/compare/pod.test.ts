import { comparisons } from '../harness/compare.ts';
import { TABLE } from '../harness/session.ts';
import { attempt, digest } from './workload-answers.ts';
import { POD_CASES } from './workload-cases.ts';
import { POD_SPECS } from './workload-samples.ts';

const compare = comparisons(import.meta.filename);
const LONG_AGO = '2001-01-01T00:00:00Z';
const container = (name = 'c', fields = {}) => ({ name, image: 'i:1', ...fields });

async function createPod(api, name, spec = {}, status = undefined, metadata = {}) {
  const pod = { metadata: { name, ...metadata }, spec: { ...POD_SPECS.plain, ...spec } };
  await api.quiet.post(api.path('v1', 'pods'), pod);
  if (status) await api.quiet.patch(api.path('v1', 'pods', name, 'status'), 'merge', { status });
  return api.path('v1', 'pods', name);
}

compare('pods are defaulted', async (api) => {
  for (const [name, spec] of Object.entries(POD_SPECS)) {
    await attempt(api, name, 'pods', { metadata: { name: 'p', labels: { m: '1', o: '2' } }, spec });
  }
});

compare('annotations, images, resources and overlaps are checked', async (api) => {
  for (const [index, pod] of POD_CASES.entries()) await attempt(api, `case ${index}`, 'pods', pod);
});

compare('an update may change only a few fields', async (api) => {
  const path = await createPod(api, 'p', POD_SPECS.nodeAffinity);
  const patches = [
    { containers: [container('c', { image: 'i:2' })] },
    { containers: [container('c', { args: ['a'], env: [{ name: 'A' }] })], hostPID: true },
    { containers: [container(), container('d')] },
    { activeDeadlineSeconds: 10 },
    { activeDeadlineSeconds: 20 },
    { tolerations: [{ key: 'k' }] },
    { tolerations: [{ key: 'l' }] },
    { nodeSelector: { c: 'd' } },
    { nodeSelector: { a: 'x' }, schedulingGates: [{ name: 'h' }] },
    { schedulingGates: null },
    { nodeSelector: { e: 'f' } },
  ];
  for (const spec of patches) api.note(JSON.stringify(spec), digest(await api.quiet.patch(path, 'merge', { spec })));
});

compare('status keeps what a node agent may not undo', async (api) => {
  const state = (fields) => ({ containerStatuses: [{ name: 'c', state: fields }] });
  const path = await createPod(api, 'p', { restartPolicy: 'Never' });
  const patches = [
    { podIP: '127.0.0.01', observedGeneration: 1, conditions: [{ type: 'A', observedGeneration: 1 }] },
    {
      observedGeneration: null,
      qosClass: null,
      conditions: [{ type: 'A' }],
      ...state({ terminated: { exitCode: 1 } }),
    },
    state({ running: {} }),
    { qosClass: 'Guaranteed', hostIPs: [{ ip: 'x' }, { ip: '::1' }], resourceClaimStatuses: [{ name: 'r' }] },
  ];
  for (const status of patches) {
    const answer = await api.quiet.patch(`${path}/status`, 'merge', { status });
    api.note(
      JSON.stringify(status),
      digest(answer, (pod) => pod.status),
    );
  }
});

compare('ephemeral containers are only added, and only CPU and memory are resized', async (api) => {
  const sized = (cpu, name = 'c', more = {}) => container(name, { resources: { requests: { cpu, ...more } } });
  const path = await createPod(api, 'p', { containers: [sized('1')], initContainers: [sized('1', 'i')] });
  const steps = [
    ['ephemeralcontainers', { ephemeralContainers: [container('e')] }],
    ['ephemeralcontainers', { ephemeralContainers: [container('e', { tty: true })] }],
    ['ephemeralcontainers', { ephemeralContainers: [container('f', { ports: [{ containerPort: 1 }] })] }],
    ['resize', { containers: [sized('2')] }],
    ['resize', { containers: [sized('2', 'c', { 'ephemeral-storage': '1' })] }],
    ['resize', { containers: [container()], initContainers: [container('i')] }],
    ['resize', { containers: [sized('2', 'd')] }],
    [
      'resize',
      { containers: [{ ...sized('2'), resizePolicy: [{ resourceName: 'cpu', restartPolicy: 'NotRequired' }] }] },
    ],
  ];
  for (const [subresource, spec] of steps) {
    api.note(JSON.stringify(spec), digest(await api.quiet.patch(`${path}/${subresource}`, 'merge', { spec })));
  }
  await api.get(path);
});

compare('a pod is bound once, and then deleted gracefully', async (api) => {
  const binding = (name, metadata = {}, target = { name: 'n' }) => ({ metadata: { name, ...metadata }, target });
  const path = await createPod(api, 'p');
  await createPod(api, 'gated', { schedulingGates: [{ name: 'g' }] });
  await api.post(`${path}/binding`, binding('other'));
  await api.post(`${path}/binding`, binding('p', {}, { kind: 'Pod' }));
  await api.post(`${path}/binding`, binding('p', { uid: 'u' }));
  await api.post(`${path}/binding`, binding('p', { annotations: { a: 'b' }, labels: { c: 'd' } }));
  for (const name of ['p', 'gated', 'missing']) await api.post(api.path('v1', 'bindings'), binding(name));
  await api.delete(path);
  for (const gracePeriodSeconds of [60, -1, 0]) {
    const { body } = await api.quiet.delete(path, { gracePeriodSeconds });
    api.note(`grace ${gracePeriodSeconds}`, [
      body.metadata.deletionGracePeriodSeconds,
      (await api.quiet.get(path)).status,
    ]);
  }
});

compare('the table sums up a pod, and fields select it', async (api) => {
  const statusOf = (name, state, fields = {}) => ({ name, state, ...fields });
  const running = (name, fields) => statusOf(name, { running: {} }, { ready: true, started: true, ...fields });
  const ended = (name, terminated) => statusOf(name, { terminated });
  const crashed = { restartCount: 2, lastState: { terminated: { exitCode: 1 } } };
  const completed = ended('c', { reason: 'Completed' });
  const statuses = [
    undefined,
    { phase: 'Succeeded', containerStatuses: [completed] },
    { phase: 'Failed', reason: 'Evicted', nominatedNodeName: 'n', podIP: '127.0.0.1' },
    { initContainerStatuses: [running('s', crashed), statusOf('i', { waiting: { reason: 'PodInitializing' } })] },
    { initContainerStatuses: [running('s'), ended('i', { exitCode: 1, signal: 9 })] },
    { initContainerStatuses: [running('s', crashed), ended('i', {})], containerStatuses: [running('c', crashed)] },
    { containerStatuses: [completed, running('d')] },
    {
      containerStatuses: [completed, running('d')],
      conditions: [{ type: 'Ready', status: 'True', lastProbeTime: LONG_AGO }],
    },
    { containerStatuses: [completed, ended('d', { exitCode: 3 })] },
    { containerStatuses: [statusOf('c', { waiting: { reason: 'CrashLoopBackOff' } }), ended('d', { exitCode: 3 })] },
  ];
  const spec = {
    initContainers: [container('s', { restartPolicy: 'Always' }), container('i')],
    containers: [container(), container('d')],
    readinessGates: [{ conditionType: 'Ready' }],
  };
  for (const [index, status] of statuses.entries()) await createPod(api, `p${index}`, spec, status);
  await api.quiet.delete(await createPod(api, 'q', { nodeName: 'n' }));
  await api.get(`${api.path('v1', 'pods')}?includeObject=None`, TABLE);
  for (const selector of [
    'spec.host=n',
    'status.phase=Failed',
    'status.podIP=127.0.0.1',
    'spec.hostNetwork=true',
    'a=b',
  ]) {
    const answer = await api.quiet.get(`${api.path('v1', 'pods')}?fieldSelector=${selector}`);
    api.note(
      selector,
      digest(answer, ({ items }) => items.map(({ metadata }) => metadata.name)),
    );
  }
});

compare('eviction respects disruption budgets', async (api) => {
  const budgets = api.path('policy/v1', 'poddisruptionbudgets');
  const evict = (name, fields = {}, query = '') =>
    api.post(`${api.path('v1', 'pods', name, 'eviction')}${query}`, {
      apiVersion: 'policy/v1',
      kind: 'Eviction',
      metadata: { name },
      ...fields,
    });
  const setBudget = (status) => api.quiet.patch(`${budgets}/b/status`, 'merge', { status });
  const ready = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
  const pods = { a: ready, b: ready, unready: { phase: 'Running' }, pending: undefined };
  for (const [name, status] of Object.entries(pods)) await createPod(api, name, { nodeName: 'n' }, status);
  await api.quiet.post(budgets, { metadata: { name: 'b' }, spec: { selector: {}, minAvailable: 1 } });
  for (const name of ['a', 'pending', 'missing']) await evict(name);
  await evict('a', { metadata: { name: 'b' } });
  await setBudget({ observedGeneration: 1, disruptionsAllowed: 1, desiredHealthy: 1, currentHealthy: 2 });
  await evict('a', {}, '?dryRun=All');
  await evict('unready', { deleteOptions: { preconditions: { uid: 'u' } } });
  await evict('a', { deleteOptions: { gracePeriodSeconds: 5 } });
  await evict('b');
  await setBudget({ currentHealthy: 1 });
  for (const name of ['b', 'unready']) await evict(name);
  await setBudget({
    conditions: [
      { type: 'DisruptionAllowed', status: 'False', reason: 'SyncFailed', message: 'm', lastTransitionTime: LONG_AGO },
    ],
  });
  await evict('b');
  await api.get(`${budgets}/b`);
  await api.get(api.path('v1', 'pods', 'a'));
  await api.quiet.post(budgets, { metadata: { name: 'c' }, spec: { selector: {} } });
  await evict('b');
});
