import { expect, test } from 'vitest';
import { steppedCluster } from '../harness/stepped-cluster.ts';
import { condition, pod, workload } from '../harness/workloads.ts';

const reasons = (events) => events.map(({ reason }) => reason);

test('a node is ready and untainted, and an idle one writes only its Lease', async () => {
  const cluster = await steppedCluster({ nodes: 2 });
  const { items } = await cluster.nodes.list();
  expect(items.map(({ spec }) => spec)).toEqual(
    ['10.244.0.0/24', '10.244.1.0/24'].map((range) => ({ podCIDR: range, podCIDRs: [range] })),
  );
  expect(condition(items[0], 'Ready').status).toBe('True');

  const leases = cluster.client.resource('coordination.k8s.io/v1', 'Lease');
  const where = { namespace: 'kube-node-lease', name: 'node-0' };
  const first = await leases.get(where);
  await cluster.advance(60_000);
  expect(Date.parse((await leases.get(where)).spec.renewTime) - Date.parse(first.spec.renewTime)).toBe(60_000);
  expect((await cluster.nodes.list()).items).toEqual(items);

  await cluster.nodes.delete({ name: 'node-0' });
  await cluster.advance(20_000);
  expect(await leases.find(where)).toBeUndefined();
});

test('a pod runs its init containers in order, and its deletion is finished by the agent', async () => {
  const cluster = await steppedCluster();
  const initContainers = [
    { name: 'proxy', image: 'proxy:1', restartPolicy: 'Always' },
    { name: 'migrate', image: 'migrate' },
  ];
  await cluster.pods.create(pod('web', { initContainers }));
  const [running] = await cluster.all(cluster.pods);
  expect(running.status).toMatchObject({
    phase: 'Running',
    podIP: '10.244.0.2',
    hostIP: '172.18.0.2',
    observedGeneration: 1,
    initContainerStatuses: [{ state: { running: {} } }, { state: { terminated: { exitCode: 0 } }, ready: true }],
    containerStatuses: [{ ready: true, started: true, image: 'docker.io/library/app:1' }],
  });
  expect(running.status.conditions.map(({ status }) => status)).toEqual(Array(5).fill('True'));

  await cluster.pods.delete(running.metadata);
  expect(await cluster.all(cluster.pods)).toEqual([]);
  const events = await cluster.events('web');
  expect(reasons(events).join(' ')).toBe(
    'Scheduled Pulled Created Started Pulling Pulled Created Started Pulled Created Started Killing Killing',
  );
  expect(events.slice(-2).map(({ message }) => message)).toEqual([
    'Stopping container app',
    'Stopping container proxy',
  ]);
});

test('a container that keeps ending is restarted with back-off', async () => {
  const cluster = await steppedCluster();
  await cluster.pods.create(pod('web'));
  const [web] = await cluster.all(cluster.pods);
  const container = async () => (await cluster.pods.get(web.metadata)).status.containerStatuses[0];
  await cluster.kill(web, 'app');
  expect(await container()).toMatchObject({ restartCount: 1, ready: true, lastState: { terminated: {} } });
  await cluster.kill(web, 'app');
  await cluster.advance(9000);
  expect(await container()).toMatchObject({ restartCount: 1, state: { waiting: { reason: 'CrashLoopBackOff' } } });
  await cluster.advance(1000);
  expect(await container()).toMatchObject({ restartCount: 2, ready: true });
  const events = await cluster.events('web');
  expect(events.find(({ reason }) => reason === 'Started').count).toBe(3);
  expect(reasons(events)).toContain('BackOff');
});

test('a pod follows its image, its readiness gate and its deadline', async () => {
  const cluster = await steppedCluster();
  await cluster.pods.create(pod('web', { readinessGates: [{ conditionType: 'a.b/c' }], activeDeadlineSeconds: 60 }));
  const web = async () => (await cluster.all(cluster.pods))[0];
  expect(condition(await web(), 'Ready').reason).toBe('ReadinessGatesNotReady');
  const opened = { status: { conditions: [{ type: 'a.b/c', status: 'True' }] } };
  await cluster.pods.patch({ name: 'web' }, opened, { type: 'strategic', subresource: 'status' });
  expect(condition(await web(), 'Ready').status).toBe('True');

  await cluster.pods.patch({ name: 'web' }, pod('web', {}, { image: 'app:2' }), { type: 'strategic' });
  expect((await web()).status.containerStatuses).toMatchObject([{ image: 'docker.io/library/app:2', restartCount: 1 }]);
  await cluster.advance(60_000);
  expect((await web()).status).toMatchObject({ phase: 'Failed', reason: 'DeadlineExceeded' });
});

test('a slow pull shows as ContainerCreating, and a failed one is tried again', async () => {
  const pulls = [];
  const cluster = await steppedCluster({
    wrapRuntime: (runtime) => {
      const pull = runtime.pullImage.bind(runtime);
      runtime.pullImage = (...args) =>
        new Promise((resolve, reject) => pulls.push({ finish: () => resolve(pull(...args)), reject }));
      return runtime;
    },
  });
  await cluster.pods.create(pod('web', {}, { image: 'app' }));
  const state = async () => (await cluster.pods.get({ name: 'web' })).status.containerStatuses?.[0].state;
  await expect.poll(state).toEqual({ waiting: { reason: 'ContainerCreating' } });
  pulls[0].reject(new Error('not found'));
  await cluster.settled();
  expect(await state()).toEqual({ waiting: { reason: 'ErrImagePull', message: 'not found' } });
  const advancing = cluster.advance(10_000);
  await expect.poll(() => pulls.length).toBe(2);
  pulls[1].finish();
  await advancing;
  expect(await state()).toHaveProperty('running');
});

test('a restart adopts nodes and pods without a write, and gives new pods other addresses', async () => {
  const cluster = await steppedCluster({ nodes: 2 });
  await cluster.deployments.create(workload('web', { replicas: 4 }));
  await cluster.pods.create(pod('init', { initContainers: [{ name: 'init', image: 'init:1' }] }));
  await cluster.pods.create(pod('done', { restartPolicy: 'Never' }));
  for (const each of (await cluster.all(cluster.pods)).slice(0, 2)) await cluster.kill(each, 'app');
  const snapshot = async () => [await cluster.all(cluster.pods), (await cluster.nodes.list()).items];
  const before = await snapshot();
  expect(before[0][0].status.phase).toBe('Succeeded');
  await cluster.advance(5000);
  await cluster.restart();
  expect(await snapshot()).toEqual(before);

  await cluster.deployments.patch({ name: 'web' }, { spec: { replicas: 10 } });
  const running = (await cluster.all(cluster.pods)).filter(({ status }) => status.phase === 'Running');
  expect(new Set(running.map(({ status }) => status.podIP)).size).toBe(11);
});
