import { expect, test } from 'vitest';
import { runningCluster } from '../harness/running-cluster.ts';
import { condition, pod, podSpec, workload } from '../harness/workloads.ts';

const annotated = (name, annotations, fields, container) => ({
  metadata: { name, annotations: Object.fromEntries(Object.entries(annotations).map(([k, v]) => [`coracle/${k}`, v])) },
  spec: podSpec(fields, container),
});
const NEVER = { restartPolicy: 'Never' };

async function start(options) {
  const cluster = await runningCluster(options);
  const pods = cluster.client.resource('v1', 'Pod');
  const read = async (name) => cluster.settled().then(() => pods.get({ name }));
  return { cluster, pods, read, first: async (name) => (await read(name)).status.containerStatuses[0] };
}

test('a pod exits when, how and why it is told to', async () => {
  const { cluster, pods, read, first } = await start();
  await pods.create(annotated('done', { 'exit-after': '1m' }, NEVER));
  await pods.create(annotated('failed', { 'exit-code': '3' }, NEVER));
  await pods.create(annotated('killed', { reason: 'OOMKilled' }, NEVER));
  await cluster.clock.advance('30s');
  expect((await read('done')).status.phase).toBe('Running');
  expect((await first('failed')).state.terminated).toMatchObject({ exitCode: 3, reason: 'Error' });
  expect((await first('killed')).state.terminated).toMatchObject({ exitCode: 137, reason: 'OOMKilled' });
  expect((await read('killed')).status.phase).toBe('Failed');
  await cluster.clock.advance('30s');
  expect((await read('done')).status.phase).toBe('Succeeded');
});

test('a crash loop backs off from ten seconds to five minutes', async () => {
  const { cluster, pods, first } = await start();
  await pods.create(annotated('loop', { 'exit-code': '1', 'exit-after': '100ms' }));
  await cluster.clock.advance('5s');
  expect(await first('loop')).toMatchObject({
    restartCount: 1,
    state: { waiting: { reason: 'CrashLoopBackOff', message: expect.stringContaining('back-off 10s') } },
    lastState: { terminated: { exitCode: 1 } },
  });
  await cluster.clock.advance('12m');
  expect(await first('loop')).toMatchObject({ restartCount: 7, state: { waiting: { message: /back-off 5m0s/ } } });
});

test('readiness comes late or never, and follows an annotation that changes', async () => {
  const { cluster, pods, read } = await start();
  const ready = async (name) => condition(await read(name), 'Ready').status;
  await pods.create(annotated('late', { 'ready-after': '1h' }));
  await pods.create(annotated('never', { 'ready-after': 'never' }));
  expect([await ready('late'), await ready('never')]).toEqual(['False', 'False']);
  await cluster.clock.advance('1h');
  expect([await ready('late'), await ready('never')]).toEqual(['True', 'False']);
  await pods.patch({ name: 'never' }, { metadata: { annotations: null } });
  expect(await ready('never')).toBe('True');
});

test('rules choose by image and label, annotations win, and rules can be replaced', async () => {
  const simulate = [
    { image: 'broken', reason: 'ErrImagePull' },
    { selector: 'app in (web)', readyAfter: 'never' },
  ];
  const { cluster, pods, first } = await start({ simulate });
  await pods.create(pod('pull', {}, { image: 'docker.io/library/broken:2' }));
  await pods.create(annotated('excused', { reason: 'Completed' }, NEVER, { image: 'broken' }));
  await cluster.client.resource('apps/v1', 'Deployment').create(workload('web'));
  expect((await first('pull')).state.waiting.reason).toBe('ErrImagePull');
  expect((await first('excused')).state).toHaveProperty('running');
  const web = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
  await expect(cluster.waitFor(web, 'Available', { timeout: 50 })).rejects.toThrow(/Available=False/);
  cluster.simulate([]);
  expect((await cluster.waitFor(web, 'Available')).status.readyReplicas).toBe(1);
});

test.each([
  [{ 'exit-after': 'soon' }, 'annotation coracle/exit-after must be a duration such as 100ms, or never'],
  [{ 'exit-code': '256' }, 'must be a number from 0 to 255'],
  [{ reason: 'Tired' }, 'must be one of Completed'],
  [{ memory: '-1' }, 'must be a quantity'],
  [{ exitcode: '1' }, 'annotation coracle/exitcode is unknown'],
  [{ 'exit-code.other': '1' }, 'names a container that the pod does not have'],
])('a bad annotation holds its pod back: %j', async (annotations, message) => {
  const { pods, first } = await start();
  await pods.create(annotated('bad', annotations));
  const waiting = { reason: 'CreateContainerConfigError', message: expect.stringContaining(message) };
  expect((await first('bad')).state).toEqual({ waiting });
});

test.each([
  [[{ exitAfter: 5 }], 'simulate[0].exitAfter must be a duration'],
  [[{}, { colour: 'red' }], 'simulate[1] has no field colour'],
  [[{ selector: 'a=b=c' }], 'simulate[0].selector is not a label selector'],
  [{}, 'simulate must be a list of rules'],
])('a bad rule is refused: %j', (simulate, message) => expect(runningCluster({ simulate })).rejects.toThrow(message));

test('usage reaches the metrics API and drives an autoscaler up and down', async () => {
  const { cluster } = await start({ simulate: [{ selector: 'app=web', cpu: '200m', memory: '64Mi' }] });
  const { client, clock } = cluster;
  const spec = podSpec({}, { resources: { requests: { cpu: '100m' } } });
  const deployments = client.resource('apps/v1', 'Deployment');
  await deployments.create(workload('web', { template: { metadata: { labels: { app: 'web' } }, spec } }));
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
  const autoscaler = { metadata: { name: 'web' }, spec: { scaleTargetRef, maxReplicas: 5 } };
  await client.resource('autoscaling/v2', 'HorizontalPodAutoscaler').create(autoscaler);
  const replicas = async () => (await deployments.get({ name: 'web' })).spec.replicas;
  await clock.advance('2m');
  expect(await replicas()).toBe(5);
  const node = await client.resource('metrics.k8s.io/v1beta1', 'NodeMetrics').get({ name: 'node-1' });
  expect(node.usage).toEqual({ cpu: '1', memory: '320Mi' });

  cluster.simulate([]);
  await clock.advance('4m');
  expect(await replicas()).toBe(5);
  await clock.advance('2m');
  expect(await replicas()).toBe(1);
});
