// Run with: node --test examples/operator/operator.test.mjs
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { clusterFor } from 'coracle/node-test';
import { runOperator } from './operator.mjs';

/** Each test has a cluster of its own, with the operator running in it. */
async function setUp(t) {
  const cluster = await clusterFor(t, { manifests: [fileURLToPath(new URL('crd.yaml', import.meta.url))] });
  const stopping = new AbortController();
  const operator = runOperator(cluster.client, stopping.signal);
  t.after(async () => {
    stopping.abort();
    await operator;
  });
  return { websites: cluster.client.resource('example.com/v1', 'Website'), pods: cluster.client.resource('v1', 'Pod') };
}

async function until(resource, accept, options) {
  for await (const event of resource.watch({ ...options, signal: AbortSignal.timeout(20_000) }))
    if (accept(event)) return;
  assert.fail(`never saw ${accept}`);
}

test('a Website becomes ready, and its pods go with it', async (t) => {
  const { websites, pods } = await setUp(t);
  await websites.create({ metadata: { name: 'shop' }, spec: { image: 'shop:1' } });
  await until(websites, ({ object }) => object.status?.ready === 1);

  const { items, metadata } = await pods.list();
  assert.equal(items[0].spec.containers[0].image, 'shop:1');
  await websites.delete({ name: 'shop' });
  await until(pods, ({ type }) => type === 'DELETED', { resourceVersion: metadata.resourceVersion });
});

test('an image that is not pinned is refused', async (t) => {
  const { websites } = await setUp(t);
  await assert.rejects(
    websites.create({ metadata: { name: 'shop' }, spec: { image: 'shop:latest' } }),
    /pin the image/,
  );
});
