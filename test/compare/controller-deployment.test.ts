import { comparisons } from '../harness/compare.ts';
import { controlled, essence } from '../harness/controlled.ts';
import { condition, podSpec, template, workload } from '../harness/workloads.ts';

const compare = comparisons(import.meta.filename, { controllers: true });

async function deploy(api, spec, metadata = {}) {
  const tools = controlled(api);
  const path = api.path('apps/v1', 'deployments', 'web');
  const sets = api.path('apps/v1', 'replicasets');
  const settle = async () => {
    await api.until(path, ({ metadata, status }) => status.observedGeneration === metadata.generation);
    return tools.still(sets);
  };
  await api.quiet.post(api.path('apps/v1', 'deployments'), {
    ...workload('web', spec),
    metadata: { name: 'web', ...metadata },
  });
  await settle();
  return {
    ...tools,
    path,
    sets,
    async change(fields) {
      await api.quiet.patch(path, 'merge', { spec: fields });
      await settle();
    },
    async ready(chosen) {
      await tools.markReady(chosen);
      await settle();
    },
    async show(label) {
      const items = await settle();
      const { metadata, status } = (await api.quiet.get(path)).body;
      api.note(label, {
        annotations: metadata.annotations,
        status: { ...status, conditions: status.conditions?.toSorted((a, b) => a.type.localeCompare(b.type)) },
        sets: items.map((set) => [set.metadata.name, set.spec.replicas, set.metadata.annotations]),
      });
    },
  };
}

const image = (version) => ({ template: template('web', `app:${version}`) });

compare('a Deployment makes a ReplicaSet', async (api) => {
  const web = await deploy(api, { replicas: 2 }, { annotations: { team: 'a' } });
  await web.show('created');
  await web.ready();
  api.note('deployment', essence((await api.quiet.get(web.path)).body));
  api.note('sets', (await web.list(web.sets)).map(essence));
  api.note('events', await web.events('web', 1));
});

compare('a rolling update advances as pods become ready, and can be undone', async (api) => {
  const web = await deploy(api, { replicas: 4 });
  await web.ready();
  await web.change(image(2));
  for (const step of [1, 2, 3]) {
    await web.show(`step ${step}`);
    await web.ready();
  }
  await web.change(image(1));
  await web.show('undone');
});

compare('a stuck rollout scales in proportion', async (api) => {
  const strategy = { rollingUpdate: { maxSurge: 3, maxUnavailable: 2 } };
  const web = await deploy(api, { replicas: 10, strategy });
  await web.ready();
  await web.change(image(2));
  await web.show('stuck');
  for (const replicas of [15, 6, 0]) {
    await web.change({ replicas });
    await web.ready((pod) => pod.spec.containers[0].image === 'app:1');
    await web.show(`scaled to ${replicas}`);
  }
});

compare('Recreate empties the old set first, and history is trimmed', async (api) => {
  const web = await deploy(api, { replicas: 2, strategy: { type: 'Recreate' }, revisionHistoryLimit: 1 });
  for (const version of [2, 3]) {
    await web.ready();
    await web.change(image(version));
    await web.show(`version ${version}`);
  }
  await web.ready();
  await web.show('complete');
  const events = await web.events('web', 5);
  api.note(
    'events',
    events.map(({ message }) => message),
  );
});

compare('a paused Deployment scales but does not roll', async (api) => {
  const web = await deploy(api, { replicas: 1, paused: true });
  await web.show('born paused');
  await web.change({ paused: false });
  await web.ready();
  await web.show('resumed');
  await web.change({ paused: true, replicas: 2, ...image(2) });
  await web.show('paused');
});

compare('a rollout that stands still passes its deadline', async (api) => {
  const web = await deploy(api, { progressDeadlineSeconds: 1 });
  await api.until(web.path, (deployment) => condition(deployment, 'Progressing').status === 'False');
  await web.show('timed out');
  await web.ready();
  await web.show('recovered');
});

compare('an orphaned ReplicaSet is adopted, and a name that is taken is avoided', async (api) => {
  const web = await deploy(api, {});
  await web.ready();
  const again = async () => {
    await api.quiet.delete(web.path, { propagationPolicy: 'Orphan' });
    await api.until(web.path, (_, status) => status === 404);
  };
  await again();
  await (await deploy(api, {})).show('adopted');
  await again();
  const [{ metadata }] = await web.list(web.sets);
  await api.quiet.patch(`${web.sets}/${metadata.name}`, 'merge', { metadata: { labels: { app: 'other' } } });
  await (await deploy(api, {})).show('collided');
});

compare('a refusal to make pods shows on the Deployment', async (api) => {
  const spec = podSpec({ serviceAccountName: 'absent' });
  const web = await deploy(api, { template: { ...template('web'), spec } });
  await api.until(web.path, (deployment) => condition(deployment, 'ReplicaFailure'));
  await web.show('refused');
});

compare('templates hash to the same names', async (api) => {
  const quantities = ['0', '1', '100m', '1500m', '1.5', '2k', '128Mi', '100Mi', '1Gi', '1536Mi', '1e3', '12345', '5G'];
  const probe = { httpGet: { port: 'http', httpHeaders: [{ name: 'a', value: 'é' }] } };
  const specs = [
    ...quantities.map((memory) => podSpec({}, { resources: { limits: { memory, cpu: '1' } } })),
    podSpec({}, { livenessProbe: probe, readinessProbe: { tcpSocket: { port: 80 } }, args: ['a b', ''] }),
    podSpec({}, { env: [{ name: 'A', valueFrom: { resourceFieldRef: { resource: 'limits.cpu' } } }] }),
    podSpec({}, { securityContext: { runAsUser: 0, privileged: false, capabilities: { drop: ['ALL'] } } }),
    podSpec({
      serviceAccountName: 'default',
      nodeSelector: { b: '1', a: '2' },
      tolerations: [{ operator: 'Exists' }],
      volumes: [
        { name: 'a', emptyDir: { sizeLimit: '1Gi' } },
        { name: 'b', configMap: { name: 'b' } },
        { name: 'c', projected: { sources: [{ serviceAccountToken: { path: 'token' } }] } },
      ],
    }),
  ];
  for (const [index, spec] of specs.entries()) {
    const name = `d${index}`;
    const deployment = workload(name, { replicas: 0, template: { ...template(name), spec } });
    await api.quiet.post(api.path('apps/v1', 'deployments'), deployment);
  }
  const { items } = await api.until(api.path('apps/v1', 'replicasets'), (list) => list.items.length === specs.length);
  api.note(
    'names',
    items.map(({ metadata }) => metadata.name),
  );
});
