import { expect, test } from 'vitest';
import { clusterFull } from '../../src/storage/capacity.ts';
import { intercepting, steppedCluster } from '../harness/stepped-cluster.ts';
import { condition, job, pod, podSpec, template, workload } from '../harness/workloads.ts';

const MIB = 2 ** 20;
const WEB = { name: 'web' };
const waitingOf = ({ status }) => status.containerStatuses[0].state.waiting;

test('variables may come to 6 MiB, however they are made', async () => {
  const cluster = await steppedCluster();
  const doubling = Array.from({ length: 60 }, (_, n) => ({ name: `A${n + 1}`, value: `$(A${n})$(A${n})` }));
  await cluster.pods.create(pod('doubling', {}, { env: [{ name: 'A0', value: 'x' }, ...doubling] }));
  await cluster.pods.create(pod('open', {}, { env: [{ name: 'A', value: '$('.repeat(300_000) }] }));
  await cluster.client
    .resource('v1', 'ConfigMap')
    .create({ metadata: { name: 'big' }, data: { k: 'x'.repeat(MIB - 100) } });
  const from = (length) => Array.from({ length }, (_, n) => ({ prefix: `P${n}`, configMapRef: { name: 'big' } }));
  await cluster.pods.create(pod('under', {}, { envFrom: from(6) }));
  await cluster.pods.create(pod('over', {}, { envFrom: from(6), env: [{ name: 'A', value: 'x'.repeat(600) }] }));
  const refusal = { reason: 'CreateContainerConfigError', message: expect.stringContaining('more than 6 MiB') };
  const states = (await cluster.all(cluster.pods)).map((each) => [each.metadata.name, waitingOf(each)]);
  expect(Object.fromEntries(states)).toEqual({ doubling: refusal, open: undefined, under: undefined, over: refusal });
});

test("a volume's files may come to 32 MiB", async () => {
  const cluster = await steppedCluster();
  await cluster.client
    .resource('v1', 'ConfigMap')
    .create({ metadata: { name: 'big' }, data: { k: 'x'.repeat(MIB - 100) } });
  for (const length of [32, 33]) {
    const items = Array.from({ length }, (_, n) => ({ key: 'k', path: `${n}` }));
    const volumes = [{ name: 'v', configMap: { name: 'big', items } }];
    await cluster.pods.create(pod(`p${length}`, { volumes }, { volumeMounts: [{ name: 'v', mountPath: '/v' }] }));
  }
  expect((await cluster.all(cluster.pods)).map(({ status }) => status.phase)).toEqual(['Running', 'Pending']);
  expect((await cluster.events('p33')).at(-1).message).toContain('more than 32 MiB');
});

test('a Job with two billion indexes meets its success policy', async () => {
  const cluster = await steppedCluster();
  const jobs = cluster.client.resource('batch/v1', 'Job');
  const successPolicy = { rules: [{ succeededIndexes: '1-1999999999', succeededCount: 2 }] };
  await jobs.create(job('web', { completionMode: 'Indexed', completions: 2e9, successPolicy }));
  await cluster.advance(1000);
  const done = await jobs.get(WEB);
  expect([done.status.completedIndexes, condition(done, 'Complete').reason]).toEqual(['0-2', 'SuccessPolicy']);
});

test.each(['Deployment', 'StatefulSet'])('a %s backs off from a node that rejects its pod', async (kind) => {
  const cluster = await steppedCluster();
  let made = 0;
  cluster.environment.informers.of('v1', 'Pod').subscribe(({ old }) => old || made++);
  const spec = podSpec({ nodeName: 'node-0', nodeSelector: { disk: 'ssd' } });
  await cluster.client.resource('apps/v1', kind).create(workload('web', { template: { ...template('web'), spec } }));
  await cluster.settled();
  expect(made).toBe(6);
  await cluster.advance(3_600_000);
  expect(made).toBe(25);
  await cluster.nodes.patch({ name: 'node-0' }, { metadata: { labels: { disk: 'ssd' } } });
  expect((await cluster.all(cluster.pods)).filter(({ status }) => status.phase === 'Running')).toHaveLength(1);
});

test.each([
  ['apps/v1', 'Deployment', workload('web', { replicas: 1e6 }), { replicas: 2 }],
  ['apps/v1', 'StatefulSet', workload('web', { replicas: 1e6, podManagementPolicy: 'Parallel' }), { replicas: 2 }],
  ['batch/v1', 'Job', job('web', { parallelism: 1e6 }, { 'exit-after': 'never' }), { parallelism: 2 }],
])('a %s %s that fills the cluster says so, and can be scaled down', async (apiVersion, kind, object, smaller) => {
  let room = 20;
  const wrapClient = intercepting('Pod', (real) => ({
    create: (each) => (room-- > 0 ? real.create(each) : Promise.reject(clusterFull(MIB))),
  }));
  const cluster = await steppedCluster({ wrapClient });
  const api = cluster.client.resource(apiVersion, kind);
  await api.create(object);
  await cluster.advance(30_000);
  expect(condition(await api.get(WEB), 'ReplicaFailure').message).toContain('the cluster is full');
  expect(cluster.errors.splice(0)).toEqual([expect.stringContaining('the cluster is full')]);
  await api.patch(WEB, { spec: smaller });
  expect(await cluster.all(cluster.pods)).toHaveLength(2);
  expect(condition(await api.get(WEB), 'ReplicaFailure')).toBeUndefined();
});

test('a year passes in a few heartbeats, and a node that stops is still noticed on time', async () => {
  const cluster = await steppedCluster({ nodes: 2 });
  const status = { conditions: [{ type: 'Ready', status: 'True' }] };
  const { metadata } = await cluster.nodes.create({ metadata: { name: 'silent' }, status });
  let renewals = 0;
  cluster.environment.informers.of('coordination.k8s.io/v1', 'Lease').subscribe(() => renewals++);
  await cluster.advance(365 * 86_400_000);
  expect(renewals).toBeLessThan(100);
  const since = (node) =>
    (Date.parse(condition(node, 'Ready').lastTransitionTime) - Date.parse(metadata.creationTimestamp)) / 1000;
  const states = (await cluster.nodes.list()).items.map((node) => `${condition(node, 'Ready').status} ${since(node)}`);
  expect(states).toEqual(['True 0', 'True 0', 'Unknown 50']);
});
