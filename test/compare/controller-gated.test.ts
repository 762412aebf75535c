// What controllers do with fields whose gates are off by default.
import { comparisons } from '../harness/compare.ts';
import { controlled } from '../harness/controlled.ts';
import { extensionServer } from '../harness/extension-server.ts';
import { podSpec, scripted, template, workload } from '../harness/workloads.ts';
import { autoscale, average, reasonOf, serve, steadyAt, tomorrow } from './autoscaling.ts';

const compare = comparisons(import.meta.filename, {
  controllers: true,
  nodes: 1,
  featureGates: {
    DeploymentReplicaSetTerminatingReplicas: true,
    HPAConfigurableTolerance: true,
    HPAScaleToZero: true,
    MaxUnavailableStatefulSet: true,
  },
  managerFlags: ['--horizontal-pod-autoscaler-sync-period=300ms'],
});
const backend = await extensionServer();

compare('an autoscaler goes to zero and back, and has a tolerance for each direction', async (api) => {
  await serve(api, backend, 'external.metrics.k8s.io', 'v1beta1', (url) => {
    const metricName = url.pathname.split('/').at(-1);
    const item = { metricName, metricLabels: {}, timestamp: tomorrow(), value: metricName.replace(/\D/g, '') || '0' };
    return { kind: 'ExternalMetricValueList', items: [item] };
  });
  const at = (reading, target, behavior, minReplicas) => ({
    metrics: [{ type: 'External', external: { metric: { name: `reads-${reading}` }, target } }],
    behavior: { ...behavior, scaleDown: { stabilizationWindowSeconds: 0, ...behavior?.scaleDown } },
    minReplicas,
  });
  const total = { type: 'Value', value: '100' };
  const cases = [
    ['idle', at(0, average('100'), {}, 0), 2, 0],
    ['idle-total', at(0, total, {}, 0), 2, 0],
    ['asleep', at(0, average('100'), {}, 0), 0, 0],
    ['woken', at(200, average('100'), {}, 0), 0, 2],
    ['woken-total', at(50, total, {}, 0), 0, 1],
    ['eager', at(210, average('100'), { scaleUp: { tolerance: '0.01' } }), 2, 3],
    ['calm', at(260, average('100'), { scaleUp: { tolerance: '0.5' } }), 2, 2],
    ['other-way', at(260, average('100'), { scaleDown: { tolerance: '0.5' } }), 2, 3],
    ['reluctant', at(100, average('100'), { scaleDown: { tolerance: '0.6' } }), 2, 2],
  ];
  const results = [];
  for (const [name, spec, replicas] of cases) results.push(await autoscale(api, name, spec, { replicas }));
  await api.elapse(1500);
  for (const [index, result] of results.entries())
    await result(
      ({ status }) =>
        steadyAt(cases[index][3])({ status: { currentReplicas: 0, ...status } }) &&
        reasonOf('AbleToScale', 'ReadyForNewScale')({ status }),
    );
});

compare('maxUnavailable decides how many pods of a StatefulSet are replaced at once', async (api) => {
  const { still } = controlled(api);
  const cases = [
    ['ordered', 'OrderedReady', { maxUnavailable: 2 }],
    ['parallel', 'Parallel', { maxUnavailable: 3 }],
    ['share', 'Parallel', { maxUnavailable: '50%' }],
    ['little', 'Parallel', { maxUnavailable: '1%' }],
    ['parted', 'Parallel', { maxUnavailable: 4, partition: 3 }],
  ];
  const path = (name) => api.path('apps/v1', 'statefulsets', name);
  for (const [name, podManagementPolicy, rollingUpdate] of cases)
    await api.quiet.post(
      path(),
      workload(name, { replicas: 5, podManagementPolicy, updateStrategy: { rollingUpdate } }),
    );
  for (const [name] of cases) await api.until(path(name), ({ status }) => status.readyReplicas === 5);
  // The new pods never become ready, so each rollout stops after its first step.
  for (const [name] of cases)
    await api.quiet.patch(path(name), 'merge', { spec: { template: scripted(name, { 'ready-after': 'never' }) } });
  for (const [name] of cases) await api.until(path(name), ({ status }) => status.updatedReplicas > 0);
  const pods = await still(api.path('v1', 'pods'));
  api.note(
    'pods',
    pods.map(({ metadata }) => [metadata.name, metadata.labels['controller-revision-hash']]),
  );
  for (const [name] of cases) api.note(name, (await api.quiet.get(path(name))).body.status);
});

compare('a Deployment and its ReplicaSet count the pods that are ending', async (api) => {
  const path = (name) => api.path('apps/v1', 'deployments', name);
  // With no node to end it, a deleted pod stays.
  const lingering = { ...template('web'), spec: podSpec({ nodeName: 'absent', terminationGracePeriodSeconds: 600 }) };
  const show = async (accept) => {
    const { conditions: _, ...status } = (await api.until(path('web'), (body) => accept(body.status))).status;
    const { items } = (await api.quiet.get(api.path('apps/v1', 'replicasets'))).body;
    api.note('statuses', [status, items[0].status]);
  };
  await api.quiet.post(path(), workload('web', { replicas: 3, template: lingering }));
  await show(({ replicas }) => replicas === 3);
  await api.quiet.patch(path('web'), 'merge', { spec: { replicas: 1 } });
  await show(({ replicas, terminatingReplicas }) => replicas === 1 && terminatingReplicas === 2);
});
