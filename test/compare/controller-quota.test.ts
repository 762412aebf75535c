import { isDeepStrictEqual } from 'node:util';
import { comparisons } from '../harness/compare.ts';
import { outcome } from './outcomes.ts';

const compare = comparisons(import.meta.filename, { controllers: true });
const pod = (name, resources, spec) => ({
  metadata: { name },
  spec: { containers: [{ name: 'c', image: 'i', resources }], ...spec },
});

async function quota(api, spec, name = 'q') {
  const path = api.path('v1', 'resourcequotas', name);
  await api.quiet.post(api.path('v1', 'resourcequotas'), { metadata: { name }, spec });
  api.note('counted', (await api.until(path, ({ status }) => status.used)).status);
  // Upstream's admission reads from a cache.
  await new Promise((resolve) => setTimeout(resolve, process.env.CORACLE_UPSTREAM ? 300 : 0));
  return {
    note: async () => api.note('used', (await api.quiet.get(path)).body.status.used),
    reaches: (used) => api.until(path, ({ status }) => isDeepStrictEqual({ ...status.used, ...used }, status.used)),
  };
}

const create = async (api, plural, body, apiVersion = 'v1') =>
  api.note(plural, outcome(await api.quiet.post(api.path(apiVersion, plural), body)));

compare('pods are charged, refused and given back', async (api) => {
  const hard = {
    pods: '3',
    'count/pods': '9',
    cpu: '1',
    'limits.memory': '1Gi',
    'requests.a.io/b': '2',
    'count/unknown.a.io': '1',
  };
  const { note, reaches } = await quota(api, { hard });
  const small = { limits: { cpu: '400m', memory: '400Mi', 'a.io/b': '1' } };
  await create(api, 'pods', pod('silent'));
  for (const name of ['a', 'b', 'c']) await create(api, 'pods', pod(name, small));
  await note();
  const resized = {
    spec: { containers: [{ name: 'c', resources: { requests: { cpu: '900m' }, limits: { cpu: '900m' } } }] },
  };
  api.note('resize', outcome(await api.quiet.patch(api.path('v1', 'pods', 'a', 'resize'), 'strategic', resized)));
  await api.quiet.patch(api.path('v1', 'pods', 'a', 'status'), 'merge', { status: { phase: 'Failed' } });
  await reaches({ pods: '1' });
  await note();
  await api.quiet.delete(api.path('v1', 'pods', 'b'));
  await reaches({ pods: '0' });
  await note();
});

compare('a burst of creates gets exactly what the quota has', async (api) => {
  const { note } = await quota(api, { hard: { secrets: '7' } });
  const answers = await Promise.all(
    Array.from({ length: 30 }, (_, index) =>
      api.quiet.post(api.path('v1', 'secrets'), { metadata: { name: `s${index}` } }),
    ),
  );
  api.note('statuses', answers.map(({ status }) => status).sort());
  await note();
});

compare('a scoped quota covers only its pods', async (api) => {
  const none = { pods: '0' };
  await quota(api, { hard: none, scopes: ['BestEffort', 'Terminating'] });
  await quota(
    api,
    {
      hard: none,
      scopeSelector: {
        matchExpressions: [{ scopeName: 'PriorityClass', operator: 'In', values: ['system-node-critical'] }],
      },
    },
    'r',
  );
  await quota(api, { hard: none, scopes: ['CrossNamespacePodAffinity'] }, 's');
  await create(api, 'pods', pod('a'));
  await create(api, 'pods', pod('b', {}, { activeDeadlineSeconds: 500 }));
  await create(api, 'pods', pod('c', { requests: { cpu: '1' } }, { activeDeadlineSeconds: 500 }));
  await create(api, 'pods', pod('d', {}, { priorityClassName: 'system-node-critical' }));
  const affinity = {
    podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: 'k', namespaces: ['n'] }] },
  };
  await create(api, 'pods', pod('e', {}, { affinity }));
  api.note(
    'deadline',
    outcome(await api.quiet.patch(api.path('v1', 'pods', 'a'), 'merge', { spec: { activeDeadlineSeconds: 500 } })),
  );
});

compare('services, claims and other kinds are measured', async (api) => {
  const hard = {
    'services.nodeports': '1',
    'services.loadbalancers': '0',
    'requests.storage': '3Gi',
    'fast.storageclass.storage.k8s.io/persistentvolumeclaims': '1',
    'gpu.deviceclass.resource.k8s.io/devices': '3',
    'count/leases.coordination.k8s.io': '1',
    resourcequotas: '1',
  };
  const { note } = await quota(api, { hard });
  for (const name of ['a', 'b']) {
    const metadata = { name };
    await create(api, 'services', { metadata, spec: { type: 'NodePort', ports: [{ port: 80 }] } });
    await create(api, 'persistentvolumeclaims', {
      metadata,
      spec: { storageClassName: 'fast', accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '2Gi' } } },
    });
    await create(
      api,
      'resourceclaims',
      { metadata, spec: { devices: { requests: [{ name, exactly: { deviceClassName: 'gpu', count: 2 } }] } } },
      'resource.k8s.io/v1',
    );
    await create(api, 'leases', { metadata }, 'coordination.k8s.io/v1');
  }
  await create(api, 'resourcequotas', { metadata: { name: 'more' } });
  api.note(
    'update',
    outcome(await api.quiet.patch(api.path('v1', 'services', 'a'), 'merge', { spec: { type: 'LoadBalancer' } })),
  );
  await note();
});
