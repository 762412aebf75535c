import { expect, test } from 'vitest';
import { assembleCluster, partsOf } from '../../src/cluster/assemble.ts';
import { takeDefects } from '../harness/defects.ts';
import { workload } from '../harness/workloads.ts';

const account = (name) => `system:serviceaccount:kube-system:${name}`;

async function observed(onTestFinished, settings) {
  const cluster = await assembleCluster({ freeze: true, ...settings });
  onTestFinished(cluster.stop);
  const { store } = partsOf(cluster).plane;
  const changes = [];
  store.observe((collection, change) => changes.push({ collection, ...change }));
  return { cluster, store, changes, deployments: cluster.client.resource('apps/v1', 'Deployment') };
}

test('each change has its author, and leads back to the write that caused it', async ({ onTestFinished }) => {
  const { cluster, changes, deployments } = await observed(onTestFinished, { nodes: 2 });
  const names = ['a', 'b', 'c', 'd'];
  await Promise.all(names.map((name) => deployments.create(workload(name, { replicas: 3 }))));
  await cluster.settled();
  const lineOf = (change) => {
    const cause = changes.find(({ revision }) => revision === change.author.cause);
    return [...(cause ? lineOf(cause) : []), change];
  };
  const running = changes.filter(({ object, previous }) => object?.status?.phase === 'Running' && previous);
  expect(running.length).toBeGreaterThanOrEqual(12);
  for (const change of running) {
    const line = lineOf(change);
    expect([...new Set(line.map(({ author }) => author.user))]).toEqual([
      'admin',
      account('deployment-controller'),
      account('replicaset-controller'),
      'system:kube-scheduler',
      `system:node:${change.object.spec.nodeName}`,
    ]);
    expect(line[0].key).toBe(`default/${change.object.metadata.labels.app}`);
  }

  await Promise.all(names.map((name) => deployments.delete({ name })));
  await cluster.settled();
  const collected = changes.filter(({ collection, object }) => collection === 'replicasets' && !object);
  expect(collected).toHaveLength(4);
  for (const change of collected) {
    expect(change.author).toMatchObject({ user: account('generic-garbage-collector'), verb: 'delete' });
    expect(lineOf(change)[0].key).toBe(`default/${change.previous.metadata.labels.app}`);
  }
});

test('a fault that names a controller hits it, and its calls are counted', async ({ onTestFinished }) => {
  const { cluster, deployments } = await observed(onTestFinished);
  const user = account('replicaset-controller');
  await cluster.faults.add({ type: 'error', code: 500, user, verb: 'create', resource: 'pods', times: 2 });
  await cluster.faults.add({ type: 'error', code: 500, verb: 'create' });
  await deployments.create(workload('web'));
  await cluster.waitFor({ apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, 'Available');
  expect(cluster.faults.list().map(({ hits }) => hits)).toEqual([2, 0]);
  const metrics = partsOf(cluster).plane.server.monitor.metrics();
  expect(metrics).toMatch(/^apiserver_request_total\{code="500".*resource="pods".*verb="POST".* 2$/m);
});

test('a controller is held to its role', async ({ onTestFinished }) => {
  const { cluster, deployments } = await observed(onTestFinished);
  await cluster.client
    .resource('rbac.authorization.k8s.io/v1', 'ClusterRoleBinding')
    .delete({ name: 'system:controller:replicaset-controller' });
  await deployments.create(workload('web'));
  await cluster.settled();
  await cluster.stop();
  expect(takeDefects()[0]).toContain(`User "${account('replicaset-controller')}" cannot`);
});

test('the store can be read at an older revision', async ({ onTestFinished }) => {
  const { cluster, store } = await observed(onTestFinished, { apiOnly: true });
  const maps = cluster.client.resource('v1', 'ConfigMap');
  const revisions = [store.revision];
  for (const write of [
    () => maps.create({ metadata: { name: 'a' }, data: { n: '1' } }),
    () => maps.patch({ name: 'a' }, { data: { n: '2' } }),
    () => maps.delete({ name: 'a' }),
  ])
    revisions.push(await write().then(() => store.revision));
  const read = await Promise.all(revisions.map((revision) => store.get('configmaps', 'default/a', revision)));
  expect(read.map((object) => object?.data.n)).toEqual([undefined, '1', '2', undefined]);
  store.compact(store.revision);
  await expect(store.get('configmaps', 'default/a', revisions[1])).rejects.toThrow('history begins');
});
