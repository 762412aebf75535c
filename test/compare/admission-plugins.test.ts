import { comparisons } from '../harness/compare.ts';
import { TABLE } from '../harness/session.ts';
import { attempt, digest } from './workload-answers.ts';

const compare = comparisons(import.meta.filename);
const CLASSES = '/apis/scheduling.k8s.io/v1/priorityclasses';
const container = (fields = {}) => ({ name: 'c', image: 'i', ...fields });
const pod = (spec = {}) => ({ metadata: { name: 'p' }, spec: { containers: [container()], ...spec } });

compare('nothing new goes into a missing or terminating namespace', async (api) => {
  await api.post('/api/v1/namespaces/missing/configmaps', { metadata: { name: 'a' } });
  await api.delete('/api/v1/namespaces/kube-system');
  await api.quiet.delete(`/api/v1/namespaces/${api.ns}`);
  await api.post(api.path('v1', 'configmaps'), { metadata: { generateName: 'a-' } });
  await api.patch(api.path('v1', 'serviceaccounts', 'default'), 'merge', { metadata: { labels: { a: 'b' } } });
});

compare('a pod gets the token and the secrets of its account', async (api) => {
  await api.post(`${api.path('v1', 'pods')}`, pod());
  await api.quiet.delete(api.path('v1', 'pods', 'p'));
  await api.quiet.post(api.path('v1', 'serviceaccounts'), {
    metadata: { name: 's', annotations: { 'kubernetes.io/enforce-mountable-secrets': 'true' } },
    automountServiceAccountToken: false,
    secrets: [{ name: 'listed' }],
    imagePullSecrets: [{ name: 'pull' }],
  });
  const specs = [
    { volumes: [{ name: 'v', secret: { secretName: 'listed' } }] },
    { volumes: [{ name: 'v', secret: { secretName: 'x' } }] },
    { imagePullSecrets: [{ name: 'x' }] },
    { containers: [container({ envFrom: [{ secretRef: { name: 'x' } }] })] },
    {
      initContainers: [
        container({ name: 'i', env: [{ name: 'A', valueFrom: { secretKeyRef: { name: 'x', key: 'k' } } }] }),
      ],
    },
    { automountServiceAccountToken: true, volumes: [{ name: 'kube-api-access-own' }] },
    { tolerations: [{ operator: 'Exists', key: 'node.kubernetes.io/not-ready' }] },
  ];
  for (const spec of specs) await attempt(api, JSON.stringify(spec), 'pods', pod({ serviceAccountName: 's', ...spec }));
});

compare('a pod gets the priority of its class', async (api) => {
  const create = (name, fields) => api.post(CLASSES, { metadata: { name }, ...fields });
  await create('usual', { value: 5, globalDefault: true, preemptionPolicy: 'Never' });
  await create('second', { value: 6, globalDefault: true });
  await create('system-mine', { value: 6 });
  await create('high', { value: 2_000_000_000, preemptionPolicy: 'x' });
  await api.patch(`${CLASSES}/usual`, 'merge', { value: 6, preemptionPolicy: null });
  await api.get(`${CLASSES}/usual?includeObject=None`, TABLE);
  for (const spec of [{}, { priority: 1 }, { preemptionPolicy: 'PreemptLowerPriority' }, { priorityClassName: 'x' }]) {
    await attempt(api, JSON.stringify(spec), 'pods', pod(spec));
  }
  await api.delete(`${CLASSES}/system-node-critical`);
  await api.delete(`${CLASSES}/usual`);
});

compare('a new node is tainted as not ready', async (api) => {
  const answer = await api.quiet.post('/api/v1/nodes', {
    metadata: { name: 'n' },
    spec: { taints: [{ key: 'k', effect: 'NoExecute' }] },
  });
  api.note(
    'taints',
    digest(answer, ({ spec }) => spec.taints),
  );
});
