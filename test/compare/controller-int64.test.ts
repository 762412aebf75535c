// Integers beyond 2^53, where they are read from text or counted on.
import { comparisons } from '../harness/compare.ts';
import { template, workload } from '../harness/workloads.ts';

const compare = comparisons(import.meta.filename, { controllers: true });
const LARGE = '3546343826724305833';
const RAW = { accept: 'application/yaml' };
const lineOf = ({ body }, field) => new RegExp(`${field}: .*`).exec(String(body))?.[0];

compare("a Deployment's revision follows that of a set which it adopts", async (api) => {
  const revision = 'deployment.kubernetes.io/revision';
  const set = workload('web', { replicas: 0 });
  set.metadata = { name: 'old', labels: set.spec.selector.matchLabels, annotations: { [revision]: LARGE } };
  set.spec.template = { ...template('web'), spec: { containers: [{ name: 'a', image: 'older' }] } };
  await api.quiet.post(api.path('apps/v1', 'replicasets'), set);
  await api.quiet.post(api.path('apps/v1', 'deployments'), workload('web', { replicas: 0 }));
  const { metadata } = await api.until(
    api.path('apps/v1', 'deployments', 'web'),
    ({ metadata }) => metadata.annotations?.[revision],
  );
  api.note('revision', metadata.annotations[revision]);
});

compare("a DaemonSet's template generation", async (api) => {
  const key = 'deprecated.daemonset.template.generation';
  const set = { ...workload('web'), metadata: { name: 'web', annotations: { [key]: LARGE } } };
  await api.quiet.post(api.path('apps/v1', 'daemonsets'), set);
  const patch = { spec: { template: { metadata: { labels: { b: 'c' } } } } };
  const { body } = await api.quiet.patch(api.path('apps/v1', 'daemonsets', 'web'), 'merge', patch);
  api.note('generation', body.metadata.annotations[key]);
});

compare('generations, grace periods and versions', async (api) => {
  const maps = api.path('v1', 'configmaps');
  await api.quiet.post(maps, `{"metadata":{"name":"a","finalizers":["a.io/b"],"generation":${LARGE}}}`);
  await api.quiet.delete(`${maps}/a`);
  api.note('generation', lineOf(await api.quiet.get(`${maps}/a`, RAW), 'generation'));
  await api.put(`${maps}/a`, { metadata: { name: 'a', resourceVersion: '18446744073709551616' } });
  await api.get(`${maps}?limit=9223372036854775808`);

  const pods = api.path('v1', 'pods');
  await api.quiet.post(pods, {
    metadata: { name: 'a' },
    spec: { nodeName: 'none', containers: [{ name: 'a', image: 'a' }] },
  });
  await api.quiet.delete(`${pods}/a?gracePeriodSeconds=${LARGE}`);
  api.note('grace', lineOf(await api.quiet.get(`${pods}/a`, RAW), 'deletionGracePeriodSeconds'));
});
