import { expect, onTestFinished, test, vi } from 'vitest';
import { Cache } from '../../src/client/cache.ts';
import { steppedCluster } from '../harness/stepped-cluster.ts';
import { template, workload } from '../harness/workloads.ts';

const ONE_BY_ONE = { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } };

/** How many objects the rollout takes out of the caches in bulk, for each pod. */
async function readsPerPod(cluster, api, size) {
  await cluster.settled();
  let reads = 0;
  for (const method of ['by', 'list']) {
    const real = Cache.prototype[method];
    const spy = vi.spyOn(Cache.prototype, method).mockImplementation(function (...args) {
      const objects = real.apply(this, args);
      if (this.kind === 'Pod' || this.kind === 'Node') reads += objects.length;
      return objects;
    });
    onTestFinished(() => spy.mockRestore());
  }
  await api.patch({ name: 'web' }, { spec: { template: template('web', 'app:2') } });
  const pods = await cluster.all(cluster.pods);
  expect(pods.map(({ spec }) => spec.containers[0].image)).toEqual(Array(size).fill('app:2'));
  return reads / size;
}

test('a step of a Deployment does not read every pod', async () => {
  const cluster = await steppedCluster({ nodes: 30 });
  await cluster.deployments.create(workload('web', { replicas: 60, strategy: ONE_BY_ONE }));
  expect(await readsPerPod(cluster, cluster.deployments, 60)).toBeLessThan(30);
});

test('a step of a DaemonSet does not read every pod or node', async () => {
  const cluster = await steppedCluster({ nodes: 60 });
  const sets = cluster.client.resource('apps/v1', 'DaemonSet');
  await sets.create(workload('web'));
  expect(await readsPerPod(cluster, sets, 60)).toBeLessThan(30);
});

test('a large Service and budget follow a rollout in fewer passes than it has steps', async () => {
  const cluster = await steppedCluster({ nodes: 10 });
  const metadata = { name: 'web' };
  const selector = { app: 'web' };
  const budgets = cluster.client.resource('policy/v1', 'PodDisruptionBudget');
  await cluster.deployments.create(workload('web', { replicas: 200, strategy: ONE_BY_ONE }));
  await cluster.client.resource('v1', 'Service').create({ metadata, spec: { selector, ports: [{ port: 80 }] } });
  await budgets.create({ metadata, spec: { selector: { matchLabels: selector }, maxUnavailable: 1 } });
  expect(await readsPerPod(cluster, cluster.deployments, 200)).toBeLessThan(200);

  const names = (await cluster.all(cluster.pods)).map((pod) => pod.metadata.name);
  const targets = (endpoints) => endpoints.map(({ targetRef }) => targetRef.name).sort();
  const slices = await cluster.all(cluster.client.resource('discovery.k8s.io/v1', 'EndpointSlice'));
  const { subsets } = await cluster.client.resource('v1', 'Endpoints').get(metadata);
  expect(
    targets(slices.flatMap(({ metadata, endpoints }) => (metadata.name === 'kubernetes' ? [] : (endpoints ?? [])))),
  ).toEqual(names);
  expect(targets(subsets[0].addresses)).toEqual(names);
  expect((await budgets.get(metadata)).status).toMatchObject({ currentHealthy: 200, disruptionsAllowed: 1 });
});
