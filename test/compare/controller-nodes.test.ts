import { NODES } from '../harness/among-nodes.ts';
import { comparisons } from '../harness/compare.ts';
import { controlled, essence } from '../harness/controlled.ts';
import { condition, job, pod, scripted, workload } from '../harness/workloads.ts';

const compare = comparisons(import.meta.filename, {
  controllers: true,
  nodes: 1,
  managerFlags: ['--allocate-node-cidrs', '--cluster-cidr=10.244.0.0/16', '--node-eviction-rate=10'],
});

compare('a silent node is marked, and the pods of silent and absent nodes go', async (api) => {
  const { markReady, story } = controlled(api);
  const pods = api.path('v1', 'pods');
  const labels = { 'kubernetes.io/os': 'linux' };
  await api.quiet.post(NODES, {
    metadata: { name: 'silent', labels },
    status: { conditions: [{ type: 'Ready', status: 'True' }] },
  });
  const patient = (tolerationSeconds) => ({
    nodeName: 'silent',
    tolerations: [{ operator: 'Exists', effect: 'NoExecute', tolerationSeconds }],
  });
  await api.quiet.post(pods, pod('hasty', patient(1)));
  await api.quiet.post(pods, pod('loyal', patient()));
  await api.quiet.post(pods, {
    ...pod('lost', { nodeName: 'absent' }),
    metadata: { name: 'lost', finalizers: ['example.com/hold'] },
  });
  await markReady();
  api.note(
    'registered',
    essence(
      await api.until(
        `${NODES}/silent`,
        ({ spec, metadata }) =>
          spec.podCIDR && !spec.taints && metadata.annotations && metadata.labels['beta.kubernetes.io/os'],
      ),
    ),
  );
  const { spec, status } = await api.later(`${NODES}/silent`, (node) => node.spec.taints?.length === 2);
  api.note('silent', [spec.taints.toSorted((a, b) => a.effect.localeCompare(b.effect)), status.conditions]);
  for (const name of ['hasty', 'lost', 'loyal']) {
    const found = await api.later(`${pods}/${name}`, ({ metadata }) => metadata.deletionTimestamp || name === 'loyal');
    const conditions = found.status.conditions.toSorted((a, b) => a.type.localeCompare(b.type));
    api.note(name, [found.metadata.deletionGracePeriodSeconds, { ...found.status, conditions }, await story(name)]);
  }
  api.note('events', await story('silent', 'default'));
  await api.quiet.patch(`${NODES}/silent`, 'merge', {
    spec: { taints: [...spec.taints, { key: 'node.kubernetes.io/out-of-service', effect: 'NoSchedule' }] },
  });
  await api.later(`${pods}/hasty`, (_, code) => code === 404);
  await api.quiet.patch(`${NODES}/silent/status`, 'strategic', {
    status: { conditions: [{ type: 'Ready', status: 'True', lastHeartbeatTime: new Date().toISOString() }] },
  });
  api.note('back', (await api.later(`${NODES}/silent`, (node) => node.spec.taints.length === 1)).spec.taints);
  await api.quiet.delete(`${NODES}/silent`);
});

compare('a disruption budget counts its pods, and is spent by an eviction', async (api) => {
  const { story, list } = controlled(api);
  const budgets = api.path('policy/v1', 'poddisruptionbudgets');
  const deployments = api.path('apps/v1', 'deployments');
  await api.quiet.post(deployments, workload('web', { replicas: 3 }));
  await api.quiet.post(
    deployments,
    workload('sick', { replicas: 2, template: scripted('sick', { 'ready-after': 'never' }) }),
  );
  await api.quiet.post(api.path('batch/v1', 'jobs'), job('batch', {}, { 'exit-after': '1h' }));
  await api.quiet.post(api.path('v1', 'pods'), { ...pod('bare'), metadata: { name: 'bare', labels: { app: 'bare' } } });
  await api.later(
    api.path('v1', 'pods'),
    ({ items }) => items.filter(({ status }) => status.phase === 'Running').length === 7,
  );
  const cases = [
    ['web', { minAvailable: 2 }],
    ['web', { minAvailable: '50%' }],
    ['web', { maxUnavailable: '34%' }],
    ['web', {}],
    ['sick', { maxUnavailable: 1 }],
    ['batch', { maxUnavailable: 1 }],
    ['bare', { minAvailable: '100%' }],
    ['nothing', { minAvailable: 1 }],
  ];
  const declare = async (name, app, spec) => {
    await api.quiet.post(budgets, { metadata: { name }, spec: { selector: { matchLabels: { app } }, ...spec } });
    return api.until(`${budgets}/${name}`, (budget) => condition(budget, 'DisruptionAllowed'));
  };
  for (const [index, [app, spec]] of cases.entries()) {
    api.note(`${app} ${JSON.stringify(spec)}`, (await declare(`b${index}`, app, spec)).status);
    api.note(
      'events',
      (await story(`b${index}`)).map((line) => line.replace(/(UnmanagedPods).*/, '$1')),
    );
    await api.quiet.delete(`${budgets}/b${index}`);
  }

  await declare('web', 'web', { maxUnavailable: 1 });
  await api.quiet.patch('/api/v1/nodes/node-1', 'merge', { spec: { unschedulable: true } });
  for (const {
    metadata: { name },
  } of (await list(`${api.path('v1', 'pods')}?labelSelector=app=web`)).slice(0, 2)) {
    const { status } = await api.quiet.post(api.path('v1', 'pods', name, 'eviction'), {
      apiVersion: 'policy/v1',
      kind: 'Eviction',
      metadata: { name },
    });
    api.note('eviction', [
      status,
      (
        await api.later(
          `${budgets}/web`,
          (budget) => budget.status.currentHealthy === 2 && !budget.status.disruptedPods,
        )
      ).status,
    ]);
  }
});
