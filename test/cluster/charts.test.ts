import { expect, test } from 'vitest';
import { applyManifests } from '../../src/cluster/apply-manifests.ts';
import { readManifests } from '../../src/cluster/manifest-files.ts';
import { runningCluster } from '../harness/running-cluster.ts';
import { corpus, corpusFiles, SKIP_NOTE } from '../harness/shared.ts';

test.runIf(corpus)(`rendered charts become Available${SKIP_NOTE}`, { timeout: 120_000 }, async () => {
  const cluster = await runningCluster({ nodes: 2 });
  const { client } = cluster;
  // Nothing answers the webhooks, and no Job really makes the Secret that one of them is served with.
  const manifests = (await readManifests(corpusFiles('manifests', /\.yaml$/))).filter(
    ({ object }) => !object.kind.endsWith('WebhookConfiguration'),
  );
  const namespaces = client.resource('v1', 'Namespace');
  for (const name of new Set(manifests.flatMap(({ object }) => object.metadata.namespace ?? [])))
    await namespaces.apply({ metadata: { name } });
  await applyManifests(client, manifests, cluster.settled);
  const metadata = { name: 'ingress-nginx-admission', namespace: 'ingress-nginx' };
  await client.resource('v1', 'Secret').create({ metadata, stringData: { cert: 'a', key: 'b' } });

  const wanted = { Deployment: 'Available', Job: ({ status }) => status.succeeded === 1 };
  const workloads = manifests.map(({ object }) => object).filter(({ kind }) => kind === 'Deployment');
  expect(workloads.length).toBeGreaterThanOrEqual(5);
  await cluster.clock.advance('3m');
  for (const { apiVersion, kind, metadata } of workloads)
    await cluster.waitFor({ apiVersion, kind, ...metadata }, wanted[kind]);
  for (const job of (await client.resource('batch/v1', 'Job').list()).items) expect(job).toSatisfy(wanted.Job);

  const slices = (await client.resource('discovery.k8s.io/v1', 'EndpointSlice').list()).items;
  for (const { metadata, spec, status } of (await client.resource('v1', 'Service').list()).items) {
    if (!spec.selector) continue;
    const slice = slices.find((each) => each.metadata.ownerReferences?.[0].uid === metadata.uid);
    expect(slice.endpoints, metadata.name).toMatchObject([{ conditions: { ready: true } }]);
    if (spec.type === 'LoadBalancer') expect(status.loadBalancer.ingress).toHaveLength(1);
  }
});
