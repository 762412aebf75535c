import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { SteppedClock } from '../../src/base/stepped-clock.ts';
import { startCluster } from '../../src/cluster/index.ts';
import { runningCluster } from '../harness/running-cluster.ts';

const BARE = { apiOnly: true, seed: 7 };
const maps = ({ client }) => client.resource('v1', 'ConfigMap');

function scratch() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'coracle-seed-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The uid of an object that is made and deleted again. */
async function passingUid(cluster) {
  const { metadata } = await maps(cluster).create({ metadata: { name: 'a' } });
  await maps(cluster).delete(metadata);
  return metadata.uid;
}

/** Everything that was left to chance in a cluster with a Deployment and a Service. */
async function outcome(options, meanwhile = async (_) => {}) {
  const cluster = await runningCluster({ nodes: 3, ...options });
  const { client } = cluster;
  const labels = { app: 'web' };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'a', image: 'a' }] } };
  const service = { metadata: { name: 'web' }, spec: { type: 'NodePort', selector: labels, ports: [{ port: 80 }] } };
  await meanwhile(cluster);
  await client.resource('v1', 'Service').create(service);
  await client
    .resource('apps/v1', 'Deployment')
    .create({ metadata: { name: 'web' }, spec: { replicas: 8, selector: { matchLabels: labels }, template } });
  await cluster.settled();
  const facts = async (apiVersion, kind, more = (_) => []) =>
    (await client.resource(apiVersion, kind).list()).items.map((each) => [
      each.metadata.name,
      each.metadata.uid,
      ...more(each),
    ]);
  return {
    pods: await facts('v1', 'Pod', ({ spec, status }) => [spec.nodeName, spec.volumes[0].name, status.podIP]),
    services: await facts('v1', 'Service', ({ spec }) => [spec.clusterIP, spec.ports[0].nodePort]),
    slices: await facts('discovery.k8s.io/v1', 'EndpointSlice'),
    nodes: await facts('v1', 'Node'),
    accounts: await facts('v1', 'ServiceAccount'),
    roles: await facts('rbac.authorization.k8s.io/v1', 'ClusterRole'),
  };
}

test('one seed gives one outcome, on any store and whatever else has happened', async () => {
  const first = await outcome({ seed: 7 });
  expect(first.pods).toHaveLength(8);
  expect(first.pods.flat()).not.toContain(undefined);
  const busy = await outcome({ seed: 7, store: 'disk' }, async (cluster) => {
    await maps(cluster).create({ metadata: { generateName: 'web-' } });
    const service = { metadata: { name: 'web' }, spec: { ports: [{ port: 80 }] } };
    await cluster.client.resource('v1', 'Service').create(service, { dryRun: true });
    await cluster.clock.advance('30s');
  });
  expect(busy).toEqual(first);
  const other = await outcome({ seed: 0 });
  for (const kind of Object.keys(first)) expect(other[kind]).not.toEqual(first[kind]);
});

test('clusters without a seed differ, and credentials differ with one', async () => {
  const unseeded = async () => passingUid(await runningCluster({ apiOnly: true }));
  expect(await unseeded()).not.toBe(await unseeded());
  const key = async () => /client-key-data.*/.exec((await runningCluster(BARE)).kubeconfig)[0];
  expect(await key()).not.toBe(await key());
});

test('no uid comes back after a delete, a restore, a reopening, a fork or a start from a snapshot', async () => {
  async function history() {
    const dataDir = scratch();
    const file = path.join(scratch(), 'snapshot');
    const first = await runningCluster({ ...BARE, dataDir });
    const snapshot = await first.snapshot();
    const uids = [await passingUid(first), await passingUid(first)];
    await first.restore(snapshot);
    uids.push(await passingUid(first));
    await first.stop();
    await (await runningCluster({ apiOnly: true, dataDir })).stop();
    const reopened = await runningCluster({ ...BARE, dataDir });
    uids.push(await passingUid(reopened));
    await using fork = await reopened.fork();
    uids.push(await passingUid(fork));
    await (await fork.snapshot()).save(file);
    const loaded = await runningCluster({ ...BARE, from: file });
    uids.push(await passingUid(loaded));
    const stranger = await runningCluster(BARE);
    await stranger.restore(await loaded.snapshot());
    return [...uids, await passingUid(stranger)];
  }
  const uids = await history();
  expect(new Set(uids).size).toBe(7);
  expect(await history()).toEqual(uids);
});

test('an object of a dump that is made again gets a new uid', async () => {
  const made = await maps(await runningCluster(BARE)).create({ metadata: { name: 'a' } });
  const from = path.join(scratch(), 'dump.json');
  fs.writeFileSync(from, JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [made] }));
  const cluster = await runningCluster({ seed: BARE.seed, from });
  await maps(cluster).delete(made.metadata, { preconditions: { uid: made.metadata.uid } });
  expect(await passingUid(cluster)).not.toBe(made.metadata.uid);
});

test('a fork goes on making names with a prefix that its parent has used much', async () => {
  const parent = await runningCluster(BARE);
  const generated = { metadata: { generateName: 'a-' } };
  for (let count = 0; count < 20; count++) await maps(parent).create(generated);
  await using fork = await parent.fork();
  expect((await maps(fork).create(generated)).metadata.name).toMatch(/^a-\w{5}$/);
});

test.each([-1, 1.5, '7', 2 ** 53])('the seed %j is refused', (seed) =>
  expect(startCluster({ seed })).rejects.toThrow('seed must be a whole number from 0 to 9007199254740991'),
);

test("a fork has its parent's kind of clock and its time, and then moves by itself", async () => {
  const parent = await runningCluster({ apiOnly: true }, { clock: new SteppedClock(1e12) });
  await parent.clock.advance(1000);
  await using fork = await parent.fork();
  await parent.clock.advance(10);
  await fork.clock.advance(500);
  expect([parent.clock.now(), fork.clock.now()]).toEqual([1e12 + 1010, 1e12 + 1500]);

  const day = 86_400_000;
  const running = await runningCluster({ apiOnly: true });
  await running.clock.advance(day);
  await using ahead = await running.fork();
  await running.clock.advance(day);
  expect([running, ahead].map(({ clock }) => Math.round((clock.now() - Date.now()) / day))).toEqual([2, 1]);
});
