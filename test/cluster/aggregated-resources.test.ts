import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { assembleCluster } from '../../src/cluster/assemble.ts';
import { extensionServer } from '../harness/extension-server.ts';
import { storingBackend } from '../harness/storing-backend.ts';
import { pod } from '../harness/workloads.ts';

const backend = await extensionServer();
const serveThings = await storingBackend(backend);
const API_SERVICE = { apiVersion: 'apiregistration.k8s.io/v1', kind: 'APIService' };
const namespace = 'work';
const NAMESPACE = { apiVersion: 'v1', kind: 'Namespace', name: namespace };
let groups = 0;

async function start(settings) {
  const group = `g${++groups}.example.com`;
  const served = await serveThings(group, namespace);
  const mapServices = { 'default/backend': `127.0.0.1:${backend.port}` };
  const cluster = await assembleCluster({ nodes: 0, freeze: true, mapServices, ...settings });
  onTestFinished(() => cluster.stop());
  const { client } = cluster;
  await client.resource('v1', 'Namespace').create({ metadata: { name: namespace } });
  const apiServices = client.resource(API_SERVICE.apiVersion, API_SERVICE.kind);
  const { metadata } = await apiServices.create(served.apiService);
  const reaches = (reason) =>
    cluster.waitFor({ ...API_SERVICE, name: metadata.name }, ({ status }) => status.conditions?.[0].reason === reason);
  return {
    ...served,
    cluster,
    client,
    group,
    reaches,
    stored: served.things,
    things: client.resource(`${group}/v1`, 'Thing'),
    unregister: () => apiServices.delete(metadata),
  };
}

test('cluster.client reaches an aggregated API for as long as it is there', async () => {
  const { cluster, client, group, things, reaches, down, unregister } = await start();
  await reaches('Passed');
  const ref = { namespace, name: 'a' };
  expect(await client.discover()).toContainEqual(expect.objectContaining({ plural: 'things', aggregated: true }));
  const waiting = cluster.waitFor({ apiVersion: `${group}/v1`, kind: 'Thing', ...ref }, ({ size }) => size === 3);
  await things.create({ metadata: ref, size: 1 });
  await things.patch(ref, { size: 2 });
  await things.apply({ metadata: ref, size: 3 }, { force: true });
  await waiting;
  await expect(things.create({ metadata: ref })).rejects.toMatchObject({ reason: 'AlreadyExists' });
  await expect(client.resource(`${group}/v1`, 'Other').list()).rejects.toThrow('no matches for kind "Other"');
  await things.delete(ref);
  expect(await things.find(ref)).toBeUndefined();

  down();
  await cluster.clock.advance('31s');
  await reaches('FailedDiscoveryCheck');
  await expect(things.find(ref)).rejects.toMatchObject({ reason: 'ServiceUnavailable' });
  const unavailable = [];
  await client.discover((apiVersion) => unavailable.push(apiVersion));
  expect(unavailable).toEqual([`${group}/v1`]);
  await unregister();
  await expect(things.list()).rejects.toMatchObject({ reason: 'NotFound' });
});

test('an owner waits to orphan its dependents in an API that is down', async () => {
  const { cluster, client, things, stored, reaches, down, up } = await start();
  await reaches('Passed');
  const maps = client.resource('v1', 'ConfigMap');
  const { metadata } = await maps.create({ metadata: { namespace, name: 'owner' } });
  const owner = { apiVersion: 'v1', kind: 'ConfigMap', name: 'owner' };
  const ownedBy = (name, uid) => ({ metadata: { namespace, name, ownerReferences: [{ ...owner, uid }] } });
  await things.create(ownedBy('dependent', metadata.uid));
  // Once this one has been collected, the other has been seen.
  await things.create(ownedBy('stray', 'other'));
  await expect.poll(() => stored.find({ namespace, name: 'stray' }), { timeout: 20_000 }).toBeUndefined();

  down();
  await cluster.clock.advance('31s');
  await reaches('FailedDiscoveryCheck');
  await maps.delete(metadata, { propagationPolicy: 'Orphan' });
  await cluster.settled();
  expect((await maps.get(metadata)).metadata.finalizers).toEqual(['orphan']);
  up();
  await cluster.clock.advance('31s');
  await reaches('Passed');
  await cluster.clock.advance('2m');
  await cluster.waitFor({ ...owner, namespace }, 'deleted');
  expect((await stored.get({ namespace, name: 'dependent' })).metadata.ownerReferences).toBeUndefined();
});

test('a backend that never lists holds up neither settled() nor the clock', async () => {
  const { cluster, group, reaches } = await start();
  await reaches('Passed');
  const asked = new EventTarget();
  backend.serve(group, () => asked.dispatchEvent(new Event('request')));
  const [fork] = await Promise.all([cluster.fork(), once(asked, 'request')]);
  onTestFinished(() => fork.stop());
  await fork.clock.advance('1m');
  await fork.settled();
});

test('a namespace waits for a missing backend, but not for one whose pods are simulated', async () => {
  const { cluster, client, reaches } = await start({ nodes: 1, mapServices: {} });
  await reaches('ServiceNotFound');
  await client.resource('v1', 'Namespace').delete(NAMESPACE);
  await cluster.waitFor(NAMESPACE, 'NamespaceDeletionDiscoveryFailure');
  const metadata = { name: 'backend', labels: { app: 'backend' } };
  await client.resource('v1', 'Pod').create({ ...pod('backend'), metadata });
  const spec = { selector: metadata.labels, ports: [{ port: backend.port }] };
  await client.resource('v1', 'Service').create({ metadata, spec });
  await cluster.waitFor(NAMESPACE, 'deleted');
});
