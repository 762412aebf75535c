import { comparisons } from '../harness/compare.ts';
import { controlled, essence } from '../harness/controlled.ts';
import { claim } from '../harness/volumes.ts';
import { podSpec, scripted, template, workload } from '../harness/workloads.ts';

const compare = comparisons(import.meta.filename, {
  controllers: true,
  nodes: 3,
  addOns: ['local-provisioner-controller'],
});

function sets(api, plural, name) {
  const path = api.path('apps/v1', plural, name);
  const { still, story } = controlled(api);
  return {
    start: (spec) => api.quiet.post(api.path('apps/v1', plural), workload(name, spec)),
    change: (spec) => api.quiet.patch(path, 'merge', { spec }),
    async show(accept) {
      await api.later(
        path,
        ({ metadata, status }) => status.observedGeneration === metadata.generation && accept(status),
      );
      const pods = await still(api.path('v1', 'pods'));
      const revisions = await still(api.path('apps/v1', 'controllerrevisions'));
      api.note('status', (await api.quiet.get(path)).body.status);
      api.note(
        'revisions',
        revisions.map(({ metadata, revision }) => [metadata.name, revision]),
      );
      api.note('events', await story(name));
      return pods;
    },
    revision: async () => api.note('revision', essence((await still(api.path('apps/v1', 'controllerrevisions')))[0])),
  };
}

const versions = (pods) => pods.map(({ metadata }) => [metadata.name, metadata.labels['controller-revision-hash']]);

compare('a StatefulSet rolls in order, as far as its partition', async (api) => {
  const { start, change, show, revision } = sets(api, 'statefulsets', 'db');
  const container = { command: ['sh', '-c', 'a && b > "c" é'], resources: { limits: { memory: '1Gi' } } };
  const first = { ...template('db'), spec: podSpec({}, container) };
  await start({ replicas: 3, serviceName: 'peers', template: first, revisionHistoryLimit: 1 });
  const [{ metadata, spec }] = await show(({ readyReplicas }) => readyReplicas === 3);
  api.note('pod', [essence({ metadata }), spec.hostname, spec.subdomain]);
  await revision();
  const steps = [
    [{ template: template('db', 'app:2'), updateStrategy: { rollingUpdate: { partition: 2 } } }, 1],
    [{ updateStrategy: { rollingUpdate: { partition: 0 } } }, 3],
    [{ template: template('db', 'app:3') }, 3],
    [{ template: template('db', 'app:4') }, 3],
    [{ template: template('db', 'app:3') }, 3],
    [{ ordinals: { start: 2 } }, 3],
  ];
  for (const [step, updated] of steps) {
    await change(step);
    const isDone = (status) =>
      status.readyReplicas === 3 && status.replicas === 3 && status.updatedReplicas === updated;
    api.note('pods', versions(await show(isDone)));
  }
});

compare('an unready pod holds back an ordered StatefulSet, and not a parallel one', async (api) => {
  const stuck = (name) => scripted(name, { 'ready-after': 'never' });
  const [ordered, parallel] = ['ordered', 'parallel'].map((name) => sets(api, 'statefulsets', name));
  await ordered.start({ replicas: 3, template: stuck('ordered') });
  await ordered.show(({ replicas }) => replicas === 1);
  await parallel.start({
    replicas: 3,
    template: stuck('parallel'),
    podManagementPolicy: 'Parallel',
    updateStrategy: { type: 'OnDelete' },
  });
  await parallel.show(({ replicas }) => replicas === 3);
  await parallel.change({ template: { metadata: { annotations: null } } });
  await parallel.show(() => true);
  await api.quiet.delete(api.path('v1', 'pods', 'parallel-1'));
  api.note('pods', versions(await parallel.show(({ readyReplicas }) => readyReplicas === 1)));
});

compare("a StatefulSet's claims follow its retention policy", async (api) => {
  const { start, change, show } = sets(api, 'statefulsets', 'db');
  const path = api.path('v1', 'persistentvolumeclaims');
  const claims = async (count) => {
    await api.later(path, ({ items }) => items.length === count);
    const all = await controlled(api).still(path);
    api.note(
      'claims',
      all.map(({ metadata, status }) => [metadata.name, metadata.labels, metadata.ownerReferences, status.phase]),
    );
  };
  await start({ replicas: 3, podManagementPolicy: 'Parallel', volumeClaimTemplates: [claim('data')] });
  const [{ spec }] = await show(({ readyReplicas }) => readyReplicas === 3);
  api.note('volume', spec.volumes[0]);
  await change({ replicas: 2 });
  await show(({ replicas }) => replicas === 2);
  await claims(3);
  await change({ persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete', whenDeleted: 'Delete' } });
  await show(() => true);
  await claims(3);
  await change({ replicas: 1 });
  await claims(2);
  await api.quiet.delete(api.path('apps/v1', 'statefulsets', 'db'));
  await claims(1);
});

compare('a DaemonSet follows the nodes, and rolls with or without a surge', async (api) => {
  const { start, change, show, revision } = sets(api, 'daemonsets', 'agent');
  const node = (patch) => api.quiet.patch('/api/v1/nodes/node-3', 'merge', patch);
  const places = async (accept) => {
    const pods = await show(accept);
    api.note(
      'pods',
      pods
        .map(({ metadata, spec }) => `${spec.nodeName} ${JSON.stringify(Object.entries(metadata.labels).sort())}`)
        .sort(),
    );
    return pods;
  };
  const everywhere = (count) => (status) =>
    [status.desiredNumberScheduled, status.numberAvailable, status.updatedNumberScheduled].every(
      (each) => each === count,
    );
  await start({ revisionHistoryLimit: 1 });
  const { metadata, spec } = (await places(everywhere(3))).find((pod) => pod.spec.nodeName === 'node-1');
  api.note('pod', [essence({ metadata }), spec.affinity, spec.tolerations]);
  await revision();
  await change({ template: template('agent', 'app:2') });
  await places(everywhere(3));
  await change({ template: scripted('agent', { 'ready-after': 'never' }) });
  await show(({ updatedNumberScheduled }) => updatedNumberScheduled === 1);
  const updateStrategy = { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } };
  await change({ template: { metadata: { annotations: null } }, updateStrategy });
  await places(everywhere(3));
  await change({ template: scripted('agent', { 'ready-after': 'never', log: 'again' }) });
  api.note('pods in a surge', (await show(() => true)).length);
  await change({ template: { metadata: { annotations: null } } });
  await places(everywhere(3));

  await node({ spec: { taints: [{ key: 'a', effect: 'NoSchedule' }] } });
  // Upstream counts again only when something else happens to the set.
  await api.elapse(300);
  await change({ revisionHistoryLimit: 2 });
  await places(({ numberMisscheduled }) => numberMisscheduled === 1);
  await node({ metadata: { labels: { agent: 'yes' } }, spec: { taints: null } });
  await change({ template: { spec: { nodeSelector: { agent: 'yes' } } } });
  await api.later(api.path('v1', 'pods'), ({ items }) => items.length === 1);
  await places(everywhere(1));
});

compare('a ReplicationController keeps its number', async (api) => {
  const path = api.path('v1', 'replicationcontrollers');
  await api.quiet.post(path, { metadata: { name: 'old' }, spec: { replicas: 2, template: template('old') } });
  for (const replicas of [2, 1]) {
    await api.quiet.patch(`${path}/old/scale`, 'merge', { spec: { replicas } });
    api.note('status', (await api.until(`${path}/old`, ({ status }) => status.availableReplicas === replicas)).status);
  }
  api.note('events', await controlled(api).story('old'));
});
