import { expect, test } from 'vitest';
import { CONTROLLERS } from '../../src/controllers/index.ts';
import { runningCluster } from '../harness/running-cluster.ts';
import { pod, podSpec, workload } from '../harness/workloads.ts';

const WEB = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
const count = async ({ client }, apiVersion, kind) => (await client.resource(apiVersion, kind).list()).items.length;

test('a timeout of waitFor shows the status, and the warnings about what the object owns', async () => {
  const cluster = await runningCluster();
  const template = { metadata: { labels: { app: 'web' } }, spec: podSpec({ nodeSelector: { disk: 'ssd' } }) };
  await cluster.client.resource('apps/v1', 'Deployment').create(workload('web', { template }));
  await cluster.settled();
  await expect(cluster.waitFor(WEB, 'Available', { timeout: '20ms' })).rejects.toThrow(
    /^Timed out after 20ms waiting for Deployment default\/web to be Available\n.*"unavailableReplicas":1[\s\S]*Available=False: MinimumReplicasUnavailable[\s\S]*FailedScheduling: 0\/1 nodes/,
  );
  await expect(cluster.waitFor({ ...WEB, name: 'absent' }, 'Available', { timeout: 1 })).rejects.toThrow(
    'It does not exist.',
  );
  await expect(cluster.waitFor(WEB, () => expect(1).toBe(2), { timeout: 1 })).rejects.toThrow('The test threw');
});

test('waitFor sees an object come and go, and names the finalizer that holds it', async () => {
  const cluster = await runningCluster();
  const maps = cluster.client.resource('v1', 'ConfigMap');
  const target = { apiVersion: 'v1', kind: 'ConfigMap', name: 'a' };
  const coming = cluster.waitFor(target, ({ data }) => data.key === 'value');
  await maps.create({ metadata: { name: 'a', finalizers: ['example.com/hold'] }, data: { key: 'value' } });
  expect((await coming).data).toEqual({ key: 'value' });
  await maps.delete(target);
  await expect(cluster.waitFor(target, 'deleted', { timeout: 1 })).rejects.toThrow('["example.com/hold"]');
  const going = cluster.waitFor(target, 'deleted');
  await maps.patch(target, { metadata: { finalizers: null } });
  expect(await going).toBeUndefined();
});

test('the clock dates new objects, keeps nodes Ready, and refuses what is no duration', async () => {
  const { client, clock } = await runningCluster();
  const before = clock.now();
  await clock.advance('2h');
  const { metadata } = await client.resource('v1', 'ConfigMap').create({ metadata: { name: 'a' } });
  expect(Date.parse(metadata.creationTimestamp) - before).toBeGreaterThan(7_199_000);
  const { spec, status } = await client.resource('v1', 'Node').get({ name: 'node-1' });
  expect([spec.taints, status.conditions.at(-1)]).toMatchObject([undefined, { type: 'Ready', status: 'True' }]);
  for (const bad of [-1, 'soon', Number.NaN]) await expect(clock.advance(bad)).rejects.toThrow('is not a duration');
});

test.each([
  [
    ['*', '-deployment-controller'],
    [0, 0],
  ],
  [
    ['*', '-replicaset'],
    [1, 0],
  ],
  [
    ['deployment', 'replicaset', 'serviceaccount'],
    [1, 1],
  ],
  [
    ['*', '-selinux-warning-controller'],
    [1, 1],
  ],
])('with the controllers %j, a Deployment gets this many sets and pods: %j', async (controllers, expected) => {
  const cluster = await runningCluster({ controllers });
  await cluster.client.resource('apps/v1', 'Deployment').create(workload('web'));
  await cluster.settled();
  expect([await count(cluster, 'apps/v1', 'ReplicaSet'), await count(cluster, 'v1', 'Pod')]).toEqual(expected);
});

test('each part can be switched off alone, and an unknown name is refused', async () => {
  for (const name of [...CONTROLLERS.map(({ name }) => name), 'metrics-server']) {
    const cluster = await runningCluster({ controllers: ['*', `-${name}`] });
    expect(await count(cluster, 'v1', 'Node'), name).toBe(1);
    await cluster.stop();
  }
  const cluster = await runningCluster({ controllers: ['*', '-kube-scheduler'] });
  const pods = cluster.client.resource('v1', 'Pod');
  await pods.create(pod('web'));
  await cluster.settled();
  expect((await pods.get({ name: 'web' })).spec.nodeName).toBeUndefined();
  await expect(runningCluster({ controllers: ['*', '-jobs'] })).rejects.toThrow('Coracle has no controller "jobs"');
});

test('an idle cluster writes nothing but heartbeats', async () => {
  const cluster = await runningCluster({ nodes: 2 });
  const { client, clock } = cluster;
  await client.resource('apps/v1', 'Deployment').create(workload('web', { replicas: 2 }));
  await clock.advance('1m');
  const leases = client.resource('coordination.k8s.io/v1', 'Lease');
  const version = async () => Number((await leases.list()).metadata.resourceVersion);
  const before = await version();
  const renewals = [];
  const stopper = new AbortController();
  const watching = (async () => {
    for await (const event of leases.watch({ resourceVersion: String(before), signal: stopper.signal }))
      renewals.push(event);
  })();
  await clock.advance('30m');
  const after = await version();
  stopper.abort();
  await watching;
  expect(renewals).toHaveLength(after - before);
  expect(new Set(renewals.map(({ object }) => object.metadata.name)).size).toBe(2);
});
