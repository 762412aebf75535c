import { once } from 'node:events';
import fs from 'node:fs';
import https from 'node:https';
import path from 'node:path';
import { load } from 'js-yaml';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { StatusError, startCluster } from '../../src/cluster/index.ts';
import { connect } from '../../tools/upstream/connection.ts';
import { scratchFolder } from '../harness/programs.ts';

async function start(options) {
  const cluster = await startCluster(options);
  onTestFinished(cluster.stop);
  return cluster;
}

function credentialsOf({ kubeconfig }) {
  const { clusters, users } = load(kubeconfig);
  const pem = (data) => Buffer.from(data, 'base64');
  const { 'client-certificate-data': cert, 'client-key-data': key } = users[0].user;
  return { ca: pem(clusters[0].cluster['certificate-authority-data']), cert: pem(cert), key: pem(key) };
}

async function overHttp1(url, credentials) {
  const [response] = await once(https.get(url, { ...credentials, agent: false }), 'response');
  return [response.resume().httpVersion, response.statusCode];
}

test('clusters in one process share nothing, and trust only their own certificates', async () => {
  const one = await start({ apiOnly: true });
  const other = await start({ apiOnly: true });
  await one.client.resource('v1', 'ConfigMap').create({ metadata: { name: 'a' } });
  expect(await other.client.resource('v1', 'ConfigMap').find({ name: 'a' })).toBeUndefined();

  const url = `${one.url}/api/v1/namespaces/default/configmaps/a`;
  const { ca } = credentialsOf(one);
  expect(await overHttp1(url, credentialsOf(one))).toEqual(['1.1', 200]);
  expect(await overHttp1(url, { ...credentialsOf(other), ca })).toEqual(['1.1', 401]);
  expect(await overHttp1(url, { ca })).toEqual(['1.1', 403]);
});

test('the client writes, watches and is refused like any other', async () => {
  const configMaps = (await start({ apiOnly: true })).client.resource('v1', 'ConfigMap');
  const { resourceVersion } = (await configMaps.list()).metadata;
  const created = await configMaps.apply({ metadata: { name: 'a' }, data: { a: '1' } });
  await configMaps.patch(created.metadata, { data: { a: '2' } });
  await expect(configMaps.update(created)).rejects.toMatchObject({ code: 409, reason: 'Conflict' });
  await expect(configMaps.create({ metadata: { name: 'b' }, dta: {} })).rejects.toThrow(StatusError);
  await configMaps.delete({ name: 'a' });

  const seen = [];
  for await (const { type, object } of configMaps.watch({ resourceVersion }))
    if (seen.push([type, object.data.a]) === 3) break;
  expect(seen).toEqual([
    ['ADDED', '1'],
    ['MODIFIED', '2'],
    ['DELETED', '2'],
  ]);
});

test('a watch works over WebSocket, and a stop ends it', async () => {
  const cluster = await start({ apiOnly: true });
  const url = `${cluster.url.replace('https', 'wss')}/api/v1/namespaces?watch=1`;
  const socket = new WebSocket(`${url}&fieldSelector=metadata.name=default`, credentialsOf(cluster));
  const [message, binary] = await once(socket, 'message');
  expect([JSON.parse(message).object.metadata.name, binary]).toEqual(['default', false]);
  const [refusal] = await once(new WebSocket(url, { ca: credentialsOf(cluster).ca }), 'error');
  expect(refusal.message).toContain('403');

  await Promise.all([once(socket, 'close'), cluster.stop()]);
  expect(fs.existsSync(cluster.kubeconfigPath)).toBe(false);
  await expect(cluster.client.resource('v1', 'Pod').list()).rejects.toThrow('the cluster has stopped');
});

test('after a restart, earlier watches and pages have expired', async () => {
  const options = { apiOnly: true, dataDir: scratchFolder() };
  const before = await start(options);
  const { metadata } = await before.client.resource('v1', 'Namespace').list({ limit: 1 });
  await before.stop();

  const namespaces = (await start(options)).client.resource('v1', 'Namespace');
  await expect(namespaces.watch(metadata)[Symbol.asyncIterator]().next()).rejects.toMatchObject({
    code: 410,
    reason: 'Expired',
  });
  const { status } = await namespaces.list({ continue: metadata.continue }).catch((error) => error);
  expect(status.code).toBe(410);
  const rest = await namespaces.list({ continue: status.metadata.continue });
  expect(rest.items.map((each) => each.metadata.name)).toEqual(['kube-node-lease', 'kube-public', 'kube-system']);
});

test('manifests are read as people save them, and in the order that they need', async () => {
  const folder = scratchFolder();
  const text = (name) =>
    `---\r\n# nothing\r\n---\r\napiVersion: v1\r\nkind: ConfigMap\r\nmetadata: {name: ${name}, namespace: late}\r\ndata: {a: é}\r\n`;
  const pod = { metadata: { name: 'p', namespace: 'late' }, spec: { containers: [{ name: 'a', image: 'a' }] } };
  fs.mkdirSync(path.join(folder, 'z'));
  const files = {
    'bom.yaml': `\ufeff${text('bom')}`,
    'wide.YML': Buffer.from(`\ufeff${text('wide')}`, 'utf16le'),
    'pods.json': JSON.stringify({ apiVersion: 'v1', kind: 'PodList', items: [pod] }, null, '\t'),
    'z/namespace.yaml': 'apiVersion: v1\nkind: Namespace\nmetadata: {name: late}',
    'README.md': 'not a manifest',
  };
  for (const [name, content] of Object.entries(files)) fs.writeFileSync(path.join(folder, name), content);

  const { client } = await start({ manifests: [folder] });
  for (const name of ['bom', 'wide'])
    expect((await client.resource('v1', 'ConfigMap').get({ name, namespace: 'late' })).data).toEqual({ a: 'é' });
  expect(await client.resource('v1', 'Pod').find(pod.metadata)).toBeDefined();
});

test('an unknown or malformed option is refused', async () => {
  await expect(startCluster({ node: 2 })).rejects.toThrow('unknown option node');
  await expect(startCluster({ manifests: 'a.yaml' })).rejects.toThrow('manifests must be a list of paths');
});

test('an object at the depth limit is stored, served and reopened, and a patch cannot deepen it', async () => {
  const options = { apiOnly: true, dataDir: scratchFolder(), manifests: [path.join(scratchFolder(), 'crd.json')] };
  const openAPIV3Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }];
  const spec = { group: 'a.io', scope: 'Cluster', names: { plural: 'as', kind: 'A' }, versions };
  fs.writeFileSync(
    options.manifests[0],
    JSON.stringify({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'as.a.io' },
      spec,
    }),
  );
  const deep = `${'{"a":'.repeat(999)}9007199254740993${'}'.repeat(999)}`;
  const first = await start(options);
  const connection = connect(first.kubeconfig);
  onTestFinished(connection.close);
  const target = '/apis/a.io/v1/as/a';
  const patch = (type, body) =>
    connection.send('PATCH', `${target}?fieldManager=m`, body, { 'content-type': `application/${type}` });
  expect(
    (
      await patch(
        'apply-patch+yaml',
        `{"apiVersion":"a.io/v1","kind":"A","a":${deep}}`.replace('{', '{"metadata":{"name":"a"},'),
      )
    ).status,
  ).toBe(201);
  expect((await patch('json-patch+json', [{ op: 'copy', from: '/a', path: '/a'.repeat(500) }])).status).toBe(400);
  expect((await patch('json-patch+json', [{ op: 'add', path: '/b', value: 1 }])).status).toBe(200);
  expect((await connection.send('GET', target, undefined, { accept: 'application/yaml' })).status).toBe(200);
  await first.stop();
  expect((await (await start(options)).client.resource('a.io/v1', 'A').get({ name: 'a' })).b).toBe(1);
});

test('a data directory of format 1 opens whole', async () => {
  const dataDir = scratchFolder();
  fs.cpSync('test/fixtures/format-1', dataDir, { recursive: true });
  const { items } = await (await start({ apiOnly: true, dataDir })).client
    .resource('v1', 'ConfigMap')
    .list({ namespace: 'default' });
  expect(items.map(({ metadata, data }) => [metadata.name, metadata.resourceVersion, data.a])).toEqual([
    ['kept', '2', 'é'],
    ['last', '1000004', '2'],
  ]);
});
