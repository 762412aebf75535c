import { expect, test } from 'vitest';
import { readConfigFile } from '../../src/cli/config-file.ts';
import { applyManifests } from '../../src/cluster/apply-manifests.ts';
import { readManifests } from '../../src/cluster/manifest-files.ts';
import { runningCluster } from '../harness/running-cluster.ts';
import { corpus, corpusFiles, SKIP_NOTE } from '../harness/shared.ts';

test.runIf(corpus)(
  `with the example's config, rendered charts become Available${SKIP_NOTE}`,
  { timeout: 120_000 },
  async () => {
    const { manifests: own, simulate, allowWebhooks } = readConfigFile('examples/charts/coracle.yaml');
    const cluster = await runningCluster({ simulate, allowWebhooks, nodes: 2 });
    const { client } = cluster;
    const definitions = corpusFiles('crds/cert-manager', /cert-manager\.io_issuers\.yaml$/);
    const manifests = await readManifests([...own, ...definitions, ...corpusFiles('manifests', /\.yaml$/)]);
    const namespaces = client.resource('v1', 'Namespace');
    for (const name of new Set(manifests.flatMap(({ object }) => object.metadata.namespace ?? [])))
      await namespaces.apply({ metadata: { name } });
    await applyManifests(client, manifests, cluster.settled);

    const wanted = { Deployment: 'Available', Job: ({ status }) => status.succeeded === 1 };
    const workloads = manifests.map(({ object }) => object).filter(({ kind }) => kind === 'Deployment');
    expect(workloads.length).toBeGreaterThanOrEqual(5);
    await cluster.clock.advance('3m');
    for (const { apiVersion, kind, metadata } of workloads)
      await cluster.waitFor({ apiVersion, kind, ...metadata }, wanted[kind]);
    for (const job of (await client.resource('batch/v1', 'Job').list()).items) expect(job).toSatisfy(wanted.Job);

    const metadata = { name: 'a' };
    const defaultBackend = { service: { name: 'a', port: { number: 80 } } };
    await client.resource('networking.k8s.io/v1', 'Ingress').create({ metadata, spec: { defaultBackend } });
    await client.resource('cert-manager.io/v1', 'Issuer').create({ metadata, spec: { selfSigned: {} } });

    const slices = (await client.resource('discovery.k8s.io/v1', 'EndpointSlice').list()).items;
    for (const { metadata, spec, status } of (await client.resource('v1', 'Service').list()).items) {
      if (!spec.selector) continue;
      const slice = slices.find((each) => each.metadata.ownerReferences?.[0].uid === metadata.uid);
      expect(slice.endpoints, metadata.name).toMatchObject([{ conditions: { ready: true } }]);
      if (spec.type === 'LoadBalancer') expect(status.loadBalancer.ingress).toHaveLength(1);
    }
  },
);
