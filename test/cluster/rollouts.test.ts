import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { intercepting, steppedCluster } from '../harness/stepped-cluster.ts';
import { condition, template, workload } from '../harness/workloads.ts';

const WEB = { name: 'web' };
const images = (pods) => pods.map(({ spec }) => spec.containers[0].image);

/** Calls `check` with all the pods after each change to one. */
function afterEachPodChange({ environment }, check) {
  const pods = environment.informers.of('v1', 'Pod');
  pods.subscribe(() => check(pods.list()));
}

test('a Deployment spreads over the nodes, rolls within its bounds and is collected', async () => {
  const cluster = await steppedCluster({ nodes: 3 });
  await cluster.deployments.create(workload('web', { replicas: 12 }));
  const pods = await cluster.all(cluster.pods);
  expect(pods.filter(({ spec }) => spec.nodeName === 'node-1')).toHaveLength(4);

  const ready = [];
  afterEachPodChange(cluster, (all) => {
    ready.push(
      all.filter((pod) => !pod.metadata.deletionTimestamp && condition(pod, 'Ready')?.status === 'True').length,
    );
  });
  const sets = cluster.environment.informers.of('apps/v1', 'ReplicaSet');
  const wanted = [];
  sets.subscribe(() => wanted.push(sets.list().reduce((sum, { spec }) => sum + spec.replicas, 0)));
  await cluster.deployments.patch(WEB, { spec: { template: template('web', 'app:2') } });
  expect(images(await cluster.all(cluster.pods))).toEqual(Array(12).fill('app:2'));
  expect([Math.min(...ready), Math.max(...wanted)]).toEqual([9, 15]);
  expect(condition(await cluster.deployments.get(WEB), 'Progressing').reason).toBe('NewReplicaSetAvailable');

  await cluster.deployments.delete(WEB);
  expect([await cluster.all(cluster.sets), await cluster.all(cluster.pods)]).toEqual([[], []]);
});

test('Recreate never has two versions at once', async () => {
  const cluster = await steppedCluster();
  await cluster.deployments.create(workload('web', { replicas: 5, strategy: { type: 'Recreate' } }));
  await cluster.settled();
  const versions = [];
  afterEachPodChange(cluster, (all) => {
    versions.push(new Set(images(all.filter(({ status }) => status.phase !== 'Succeeded'))).size);
  });
  await cluster.deployments.patch(WEB, { spec: { template: template('web', 'app:2') } });
  expect(images(await cluster.all(cluster.pods))).toEqual(Array(5).fill('app:2'));
  expect(Math.max(...versions)).toBe(1);
});

test('pods become available after minReadySeconds', async () => {
  const cluster = await steppedCluster();
  await cluster.deployments.create(workload('web', { minReadySeconds: 30 }));
  await cluster.advance(29_000);
  expect((await cluster.deployments.get(WEB)).status).toMatchObject({ readyReplicas: 1, unavailableReplicas: 1 });
  await cluster.advance(1000);
  expect((await cluster.deployments.get(WEB)).status.availableReplicas).toBe(1);
});

test('a lagging watch causes no duplicate pods', async () => {
  let created = 0;
  const wrapClient = intercepting('Pod', (real) => ({
    create: (pod) => ++created && real.create(pod),
    async *watch(options) {
      for await (const event of real.watch(options)) yield await sleep(10, event);
    },
  }));
  const cluster = await steppedCluster({ nodes: 0, wrapClient });
  await cluster.sets.create(workload('web', { replicas: 7 }));
  for (const poke of 'abcde') await sleep(3, await cluster.sets.patch(WEB, { metadata: { labels: { poke } } }));
  await expect.poll(async () => (await cluster.sets.get(WEB)).status.replicas, { timeout: 10_000 }).toBe(7);
  expect(created).toBe(7);
});

test('a namespace goes with its running pods', async () => {
  const cluster = await steppedCluster();
  const namespaces = cluster.client.resource('v1', 'Namespace');
  await namespaces.create({ metadata: { name: 'shop' } });
  await cluster.settled();
  await cluster.deployments.create({ ...workload('web', { replicas: 5 }), metadata: { ...WEB, namespace: 'shop' } });
  await cluster.settled();
  expect((await cluster.pods.list()).items).toHaveLength(5);
  await namespaces.delete({ name: 'shop' });
  await cluster.settled();
  expect([await namespaces.find({ name: 'shop' }), (await cluster.pods.list()).items]).toEqual([undefined, []]);
});
