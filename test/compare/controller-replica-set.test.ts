import { comparisons } from '../harness/compare.ts';
import { controlled, essence } from '../harness/controlled.ts';
import { condition, pod, podSpec, template, workload } from '../harness/workloads.ts';

const compare = comparisons(import.meta.filename, { controllers: true });

compare('a ReplicaSet makes pods from its template', async (api) => {
  const { list, events } = controlled(api);
  const metadata = { labels: { app: 'web' }, annotations: { a: 'b' } };
  await api.quiet.post(
    api.path('apps/v1', 'replicasets'),
    workload('web', { template: { metadata, spec: podSpec() } }),
  );
  const set = await api.until(api.path('apps/v1', 'replicasets', 'web'), ({ status }) => status.replicas === 1);
  api.note('status', set.status);
  const [made] = await list(api.path('v1', 'pods'));
  api.note('pod', { metadata: essence(made).metadata });
  api.note('events', await events('web', 1));
});

compare('pods are adopted, released and deleted in order of their worth', async (api) => {
  const { markReady, still } = controlled(api);
  const pods = api.path('v1', 'pods');
  const path = api.path('apps/v1', 'replicasets', 'web');
  const costs = { cheap: '-5', dear: '5', plain: '0', stray: '0', unready: '9' };
  for (const [name, cost] of Object.entries(costs)) {
    const annotations = { 'controller.kubernetes.io/pod-deletion-cost': cost };
    await api.quiet.post(pods, { ...pod(name), metadata: { name, labels: { app: 'web' }, annotations } });
  }
  await markReady(({ metadata }) => metadata.name !== 'unready');
  await api.quiet.post(api.path('apps/v1', 'replicasets'), workload('web', { replicas: 5 }));
  const show = async (replicas) => {
    const observed = ({ metadata, status }) =>
      status.replicas === replicas && status.observedGeneration === metadata.generation;
    await api.until(path, observed);
    const named = (await still(pods)).filter(({ metadata }) => !metadata.generateName);
    api.note(
      `${replicas} pods`,
      named.map(({ metadata }) => [metadata.name, metadata.ownerReferences]),
    );
    api.note('status', (await api.quiet.get(path)).body.status);
  };
  await show(5);
  await api.quiet.patch(`${pods}/stray`, 'merge', { metadata: { labels: { app: 'other' } } });
  await show(5);
  for (const replicas of [3, 2, 1]) {
    await api.quiet.patch(path, 'merge', { spec: { replicas } });
    await show(replicas);
  }
});

compare('ReplicaFailure lasts until a pod can be made', async (api) => {
  const path = api.path('apps/v1', 'replicasets', 'web');
  const spec = podSpec({ serviceAccountName: 'late' });
  await api.quiet.post(api.path('apps/v1', 'replicasets'), workload('web', { template: { ...template('web'), spec } }));
  api.note('refused', (await api.until(path, (set) => condition(set, 'ReplicaFailure'))).status);
  const [{ reason, message, type }] = await controlled(api).events('web', 1);
  api.note('event', { reason, message, type });
  await api.quiet.post(api.path('v1', 'serviceaccounts'), { metadata: { name: 'late' } });
  api.note('made', (await api.until(path, ({ status }) => status.replicas === 1 && !status.conditions)).status);
});
