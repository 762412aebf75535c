// Run with: node --test examples/operator/operator.test.mjs
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { clusterFor } from 'coracle/node-test';
import { runOperator } from './operator.mjs';

/** Each test has a cluster of its own, with the operator running in it under its own role. */
async function setUp(t) {
  const manifests = ['crd.yaml', 'rbac.yaml'].map((file) => fileURLToPath(new URL(file, import.meta.url)));
  const cluster = await clusterFor(t, { manifests });
  const client = cluster.clientFor({ user: 'system:serviceaccount:default:website-operator' });
  const stopping = new AbortController();
  const operator = runOperator(client, stopping.signal);
  t.after(async () => {
    stopping.abort();
    await operator;
  });
  return { cluster, websites: cluster.client.resource('example.com/v1', 'Website') };
}

test('a Website becomes ready, and its pods go with it', async (t) => {
  const { cluster, websites } = await setUp(t);
  await websites.create({ metadata: { name: 'shop' }, spec: { image: 'shop:1' } });
  const shop = { apiVersion: 'example.com/v1', kind: 'Website', name: 'shop' };
  await cluster.waitFor(shop, ({ status }) => status?.ready === 1, { timeout: '5s' });

  const [pod] = (await cluster.client.resource('v1', 'Pod').list()).items;
  assert.equal(pod.spec.containers[0].image, 'shop:1');
  await websites.delete({ name: 'shop' });
  await cluster.waitFor({ apiVersion: 'v1', kind: 'Pod', name: pod.metadata.name }, 'deleted');
});

test('an image that is not pinned is refused', async (t) => {
  const { websites } = await setUp(t);
  await assert.rejects(
    websites.create({ metadata: { name: 'shop' }, spec: { image: 'shop:latest' } }),
    /pin the image/,
  );
});
