import fs from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { startCluster } from '../../src/cluster/index.ts';
import { COMMAND } from '../../tools/launch.ts';
import { connect } from '../../tools/upstream/connection.ts';
import { asKubectl, pods } from '../diagnose/samples.ts';
import { folderOf, incident } from '../harness/diagnosis.ts';
import { run, scratchFolder, succeed, up } from '../harness/programs.ts';
import { runningCluster } from '../harness/running-cluster.ts';
import { corpus, SKIP_NOTE } from '../harness/shared.ts';
import { modeHere } from '../harness/systems.ts';
import { workload } from '../harness/workloads.ts';

const WIDGET = ['shop.example/v1', 'Widget'];
const schema = { openAPIV3Schema: { type: 'object', properties: { size: { type: 'integer', maximum: 9 } } } };
const definition = (kind) => ({
  metadata: { name: `${kind.toLowerCase()}s.shop.example` },
  spec: {
    group: 'shop.example',
    scope: 'Namespaced',
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: [{ name: 'v1', served: true, storage: true, schema }],
  },
});
const service = (name, spec) => ({ metadata: { name }, spec: { type: 'NodePort', ports: [{ port: 80 }], ...spec } });

const definitionsOf = ({ client }) => client.resource('apiextensions.k8s.io/v1', 'CustomResourceDefinition');
const namesOf = async ({ client }, ...kind) =>
  (await client.resource(...kind).list({ namespace: 'default' })).items.map(({ metadata }) => metadata.name);

async function furnished(options = { nodes: 2 }) {
  const cluster = await runningCluster(options);
  await definitionsOf(cluster).create(definition('Widget'));
  await cluster.settled();
  await cluster.client.resource(...WIDGET).create({ metadata: { name: 'w' }, size: 1 });
  await cluster.client.resource('apps/v1', 'Deployment').create(workload('web', { replicas: 2 }));
  await cluster.client.resource('v1', 'Service').create(service('web'));
  await cluster.settled();
  return cluster;
}

/** What a copy must share with its original. */
async function stateOf({ client, settled }) {
  await settled();
  const kinds = [WIDGET, ['v1', 'Pod'], ['v1', 'Service'], ['apps/v1', 'Deployment']];
  const lists = await Promise.all(
    kinds.map((kind) => client.resource(...kind).list({ fieldSelector: 'metadata.name!=kubernetes' })),
  );
  const nodes = (await client.resource('v1', 'Node').list()).items.map(({ metadata }) => metadata.uid);
  return [nodes, lists.flatMap(({ items }) => items.map(({ metadata, ...rest }) => [metadata.uid, rest]))];
}

test('a fork has the same objects, works on, and shares no later change', async () => {
  const parent = await furnished();
  const child = await parent.fork();
  onTestFinished(child.stop);
  expect(await stateOf(child)).toEqual(await stateOf(parent));
  const before = await stateOf(parent);
  await child.client.resource('apps/v1', 'Deployment').patch({ name: 'web' }, { spec: { replicas: 3 } });
  await child.client.resource(...WIDGET).delete({ name: 'w' });
  await expect(child.client.resource(...WIDGET).create({ metadata: { name: 'x' }, size: 10 })).rejects.toThrow('size');
  await child.settled();
  expect([(await namesOf(child, 'v1', 'Pod')).length, await stateOf(parent)]).toEqual([3, before]);
});

test('a restore undoes everything, with revisions that go forward and watches that end', async () => {
  const cluster = await furnished();
  const { client } = cluster;
  const snapshot = await cluster.snapshot();
  const before = await stateOf(cluster);
  const services = client.resource('v1', 'Service');
  const { spec: taken } = await services.get({ name: 'web' });
  for (let round = 0; round < 2; round++) {
    await services.delete({ name: 'web' });
    const other = await services.create(service('other'));
    await definitionsOf(cluster).delete({ name: 'widgets.shop.example' });
    await definitionsOf(cluster).create(definition('Gadget'));
    await client.resource('apps/v1', 'Deployment').patch({ name: 'web' }, { spec: { replicas: 5 } });
    await cluster.settled();
    const connection = connect(cluster.kubeconfig);
    const watch = () =>
      connection.send('GET', `/api/v1/services?watch=1&resourceVersion=${other.metadata.resourceVersion}`);
    const open = watch();
    await connection.send('GET', '/version');

    await cluster.restore(snapshot);
    for (const { body } of [await open, await watch()]) expect(JSON.parse(body).object.code).toBe(410);
    expect((await connection.send('GET', '/apis/shop.example/v1/gadgets').finally(connection.close)).status).toBe(404);
    expect(await stateOf(cluster)).toEqual(before);
    const { metadata } = await services.get({ name: 'web' });
    expect(Number(metadata.resourceVersion)).toBeGreaterThan(Number(other.metadata.resourceVersion));
    for (const clash of [{ clusterIP: taken.clusterIP }, { ports: taken.ports }])
      await expect(services.create(service('clash', clash))).rejects.toThrow('already allocated');
    await services.create(service('again', { clusterIP: other.spec.clusterIP, ports: other.spec.ports }));
    await services.delete({ name: 'again' });
  }
});

test('the command saves a file, which starts or restores another cluster, for good', async () => {
  const original = await furnished();
  const folder = scratchFolder();
  const coracle = (action, { kubeconfigPath }) =>
    succeed(process.execPath, [COMMAND, 'snapshot', action, `${folder}/file`, '--kubeconfig', kubeconfigPath]);
  await coracle('save', original);
  expect(fs.statSync(`${folder}/file`).mode & 0o777).toBe(modeHere(0o600));
  await (await up('--from', `${folder}/file`, '--data-dir', `${folder}/a`)).stop('SIGKILL');
  const second = await up('--nodes', '2', '--data-dir', `${folder}/b`);
  await coracle('restore', second);
  await second.stop('SIGKILL');
  await expect(startCluster({ from: `${folder}/file`, dataDir: `${folder}/a` })).rejects.toThrow('holds a cluster');
  for (const name of ['a', 'b'])
    expect(await stateOf(await runningCluster({ dataDir: `${folder}/${name}` }))).toEqual(await stateOf(original));
});

test('a file of format 1 opens', async () => {
  const from = 'test/fixtures/format-1.snapshot';
  const cluster = await runningCluster({ from });
  expect([await namesOf(cluster, ...WIDGET), (await namesOf(cluster, 'v1', 'Pod')).length]).toEqual([['w'], 2]);
});

test('a file that is damaged or newer is refused, and nothing is lost', async () => {
  const cluster = await furnished();
  const good = fs.readFileSync('test/fixtures/format-1.snapshot');
  const text = gunzipSync(good).toString();
  const folder = folderOf({
    cut: good.subarray(0, 5000),
    short: gzipSync(text.slice(0, 9000)),
    newer: gzipSync(text.replace('"format":1', '"format":2')),
  });
  const before = await stateOf(cluster);
  for (const [name, message] of Object.entries({ cut: 'end of file', short: 'cut short', newer: 'format version 2' })) {
    await expect(cluster.restore(`${folder}/${name}`)).rejects.toThrow(message);
    await expect(startCluster({ from: `${folder}/${name}` })).rejects.toThrow(message);
  }
  expect(await stateOf(cluster)).toEqual(before);
});

test('only administrators may take one', async () => {
  const { kubeconfigFor } = await runningCluster({ apiOnly: true });
  const folder = folderOf({ config: kubeconfigFor({ user: 'guest' }) });
  const args = [COMMAND, 'snapshot', 'save', `${folder}/file`, '--kubeconfig', `${folder}/config`];
  expect(await run(process.execPath, args)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('forbidden'),
  });
});

test('a dump is served as it was, and nothing acts on it', async () => {
  const widget = { apiVersion: WIDGET[0], kind: 'Widget', metadata: { name: 'w', namespace: 'default' }, size: 3 };
  const cluster = await runningCluster({ from: folderOf({ dump: asKubectl([...pods, widget]) }) });
  await cluster.clock.advance('1h');
  expect((await cluster.client.resource('v1', 'Pod').list()).items).toMatchObject(pods);
  expect(await cluster.client.resource(...WIDGET).get({ name: 'w' })).toMatchObject(widget);
});

test.runIf(corpus)(`so are the pods of real incidents${SKIP_NOTE}`, async () => {
  for (const [name, count, loops] of [
    ['pod-list.txt', 18, 6],
    ['operator-pod.txt', 1, 0],
  ]) {
    const { items } = await (await runningCluster({ from: incident(name) })).client.resource('v1', 'Pod').list();
    const waiting = items.flatMap(({ status }) => status.containerStatuses.map(({ state }) => state.waiting?.reason));
    expect([items.length, waiting.filter((each) => each === 'CrashLoopBackOff').length]).toEqual([count, loops]);
  }
});
