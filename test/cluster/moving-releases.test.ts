import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startCluster } from '../../src/cluster/index.ts';

const labels = { app: 'a' };
const template = { metadata: { labels }, spec: { containers: [{ name: 'a', image: 'a' }] } };
const spec = { selector: { matchLabels: labels }, template };
const claim = {
  metadata: { name: 'data' },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
};

async function started(options) {
  const cluster = await startCluster(options);
  onTestFinished(cluster.stop);
  return cluster;
}

function folder() {
  const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'coracle-release-'));
  onTestFinished(() => fs.rmSync(directory, { recursive: true, force: true }));
  return directory;
}

async function withWorkloads(options) {
  const cluster = await started(options);
  const create = (apiVersion, kind, more) =>
    cluster.client.resource(apiVersion, kind).create({ metadata: { name: kind.toLowerCase() }, spec: more });
  await create('apps/v1', 'Deployment', spec);
  await create('apps/v1', 'DaemonSet', spec);
  await create('apps/v1', 'StatefulSet', { ...spec, serviceName: 'service', volumeClaimTemplates: [claim] });
  await create('v1', 'Service', { selector: labels, ports: [{ port: 80 }] });
  await cluster.settled();
  return cluster;
}

const itemsOf = async ({ client }, apiVersion, kind) => (await client.resource(apiVersion, kind).list()).items;
const podsOf = async (cluster) =>
  (await itemsOf(cluster, 'v1', 'Pod')).map(({ metadata, status }) => `${metadata.uid} ${status.phase}`);
const versionOf = async (cluster) => (await itemsOf(cluster, 'v1', 'Node'))[0].status.nodeInfo.kubeletVersion;

describe.each(['1.32', '1.33'])('%s', (kubernetesVersion) => {
  test('a whole cluster runs workloads, and then comes to rest', async () => {
    const cluster = await withWorkloads({ kubernetesVersion });
    expect(await podsOf(cluster)).toEqual(Array(3).fill(expect.stringContaining('Running')));
    const slices = await itemsOf(cluster, 'discovery.k8s.io/v1', 'EndpointSlice');
    expect(slices.find(({ metadata }) => metadata.name.startsWith('service')).endpoints).toHaveLength(3);
    const before = await itemsOf(cluster, 'v1', 'Pod');
    await cluster.clock.advance('1h');
    expect(await itemsOf(cluster, 'v1', 'Pod')).toEqual(before);
    expect((await cluster.history()).filter(({ refusal }) => refusal?.reason === 'Forbidden')).toEqual([]);
    await expect(itemsOf(cluster, 'resource.k8s.io/v1', 'DeviceClass')).rejects.toThrow('no matches for kind');
  });

  test('a data directory remembers it, moves up with no rollout, and never down', async () => {
    const dataDir = path.join(folder(), 'data');
    const first = await withWorkloads({ kubernetesVersion, dataDir });
    const pods = await podsOf(first);
    await first.stop();
    const invalid = path.join(folder(), 'invalid.yaml');
    fs.writeFileSync(invalid, '{apiVersion: v1, kind: ConfigMap, metadata: {name: Not_Valid}}');
    await expect(startCluster({ dataDir, kubernetesVersion: '1.34', manifests: [invalid] })).rejects.toThrow(
      'Not_Valid',
    );
    const again = await started({ dataDir });
    expect(await versionOf(again)).toContain(kubernetesVersion);
    await again.stop();

    const newer = await started({ dataDir, kubernetesVersion: '1.34' });
    await newer.settled();
    expect(await versionOf(newer)).toContain('1.34');
    expect(await podsOf(newer)).toEqual(pods);
    expect(await itemsOf(newer, 'apps/v1', 'ControllerRevision')).toHaveLength(2);
    expect(await itemsOf(newer, 'apps/v1', 'ReplicaSet')).toHaveLength(1);
    expect(await itemsOf(newer, 'networking.k8s.io/v1', 'IPAddress')).toHaveLength(2);
    await newer.stop();

    const journal = fs.readFileSync(path.join(dataDir, 'journal'));
    await expect(startCluster({ dataDir, kubernetesVersion })).rejects.toThrow(
      `Kubernetes 1.34, which cannot move down to ${kubernetesVersion}`,
    );
    expect(fs.readFileSync(path.join(dataDir, 'journal')).equals(journal)).toBe(true);
  });
});

test('a snapshot and a fork do the same, beside clusters of other releases', async () => {
  const older = await withWorkloads({ kubernetesVersion: 'v1.32.0' });
  const from = path.join(folder(), 'snapshot');
  await (await older.snapshot()).save(from);
  const fork = await older.fork();
  onTestFinished(fork.stop);
  expect(await versionOf(fork)).toBe('v1.32.3');
  expect(await versionOf(await started({ from }))).toBe('v1.32.3');

  const newer = await started({ from, kubernetesVersion: '1.34' });
  const restored = await started();
  await restored.restore(from);
  for (const cluster of [newer, restored]) {
    await cluster.settled();
    expect(await versionOf(cluster)).toBe('v1.34.3');
    expect(await podsOf(cluster)).toEqual(await podsOf(older));
    expect((await itemsOf(cluster, 'apps/v1', 'Deployment'))[0].spec.template.metadata).toEqual({ labels });
    await cluster.client
      .resource('rbac.authorization.k8s.io/v1', 'ClusterRole')
      .get({ name: 'system:controller:service-cidrs-controller' });
  }

  const later = await newer.snapshot();
  await expect(older.restore(later)).rejects.toThrow('cannot move down to 1.32');
  await expect(startCluster({ from: later, kubernetesVersion: '1.33' })).rejects.toThrow('cannot move down to 1.33');
  expect(await podsOf(older)).toHaveLength(3);
});

test('a release that there is not is refused', async () => {
  for (const kubernetesVersion of ['1.31', '1.35', 'latest', '', ['1.33']])
    await expect(startCluster({ kubernetesVersion })).rejects.toThrow('one of 1.32, 1.33, 1.34');
});

test('a Deployment whose ReplicaSets lose a gated field does not make them without end', async () => {
  const gated = await started({ featureGates: { HostnameOverride: true } });
  const overridden = { ...template, spec: { ...template.spec, hostnameOverride: 'a' } };
  await gated.client
    .resource('apps/v1', 'Deployment')
    .create({ metadata: { name: 'a' }, spec: { ...spec, template: overridden } });
  await gated.settled();
  const cluster = await started({ from: await gated.snapshot() });
  const deployments = cluster.client.resource('apps/v1', 'Deployment');
  await deployments.patch({ name: 'a' }, { spec: { template: { metadata: { annotations: { restarted: 'now' } } } } });
  await cluster.settled();
  await cluster.clock.advance('1h');
  expect((await deployments.get({ name: 'a' })).status.collisionCount).toBeLessThan(20);
  expect(await cluster.explain()).toContain('a feature gate that is off');
});

test('on 1.32 a node answers a resize in the word of the status', async () => {
  const { client, settled } = await started({
    kubernetesVersion: '1.32',
    featureGates: { InPlacePodVerticalScaling: true },
  });
  const pods = client.resource('v1', 'Pod');
  const sized = (cpu) => ({ containers: [{ name: 'a', image: 'a', resources: { requests: { cpu } } }] });
  await pods.create({ metadata: { name: 'a' }, spec: sized('100m') });
  for (const [cpu, word] of [
    ['200m', undefined],
    ['100000', 'Infeasible'],
  ]) {
    await settled();
    await pods.patch({ name: 'a' }, { spec: sized(cpu) }, { subresource: 'resize' });
    await settled();
    const { resize, containerStatuses } = (await pods.get({ name: 'a' })).status;
    expect([resize, containerStatuses[0].resources.requests.cpu]).toEqual([word, '200m']);
  }
});
