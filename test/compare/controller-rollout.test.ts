import { comparisons } from '../harness/compare.ts';
import { controlled } from '../harness/controlled.ts';
import { condition, template, workload } from '../harness/workloads.ts';

const compare = comparisons(import.meta.filename, { controllers: true, nodes: 2 });

const isComplete = ({ metadata, status, spec }) =>
  status.observedGeneration === metadata.generation &&
  [status.replicas, status.updatedReplicas, status.availableReplicas].every((count) => count === spec.replicas) &&
  condition({ status }, 'Progressing').reason === 'NewReplicaSetAvailable';

compare('a Deployment rolls out on nodes, waiting for minReadySeconds', async (api) => {
  const { still, reasons } = controlled(api);
  const path = api.path('apps/v1', 'deployments', 'web');
  await api.quiet.post(api.path('apps/v1', 'deployments'), workload('web', { replicas: 2, minReadySeconds: 1 }));
  api.note('first', (await api.later(path, isComplete)).status);
  await api.quiet.patch(path, 'merge', { spec: { template: template('web', 'app:2') } });
  api.note('second', (await api.later(path, isComplete)).status);
  await api.until(api.path('v1', 'pods'), ({ items }) => items.length === 2);
  const pods = await still(api.path('v1', 'pods'));
  api.note(
    'pods',
    pods.map(({ metadata, status }) => [metadata.labels, status.phase]),
  );
  api.note('events', await reasons());
});
