import { once } from 'node:events';
import fs from 'node:fs';
import https from 'node:https';
import os from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { load } from 'js-yaml';
import { expect, onTestFinished, test } from 'vitest';
import { SteppedClock } from '../../src/base/stepped-clock.ts';
import { assembleCluster } from '../../src/cluster/assemble.ts';
import { connect } from '../../tools/upstream/connection.ts';
import { API_SERVICES, extensionServer, sendJson } from '../harness/extension-server.ts';
import { openSession } from '../harness/session.ts';

const backend = await extensionServer();
const GROUP = 'mapped.example.com';
const ITEM = `${API_SERVICES}/v1.${GROUP}`;
const ROOT = `/apis/${GROUP}/v1`;
const AGGREGATED = { accept: 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList' };

async function start(settings) {
  const mapServices = { 'default/backend': `127.0.0.1:${backend.port}` };
  const cluster = await assembleCluster({ apiOnly: true, freeze: true, mapServices, ...settings });
  const connection = connect(cluster.kubeconfig);
  onTestFinished(() => {
    connection.close();
    return cluster.stop();
  });
  const { api } = openSession(connection, 'default');
  const reaches = (reason) => api.until(ITEM, ({ status }) => status.conditions?.[0].reason === reason, 4);
  const listed = async () => (await api.get('/apis', AGGREGATED)).body.items.at(-1).versions[0];
  return { cluster, connection, api, reaches, listed };
}

async function serving(handler, settings) {
  const started = await start(settings);
  await started.api.post(API_SERVICES, backend.serve(GROUP, handler));
  await started.reaches('Passed');
  return started;
}

/** Over HTTP/1.1, as the administrator. */
async function plainRequest({ url, kubeconfig }, options, body) {
  const { clusters, users } = load(kubeconfig);
  const pem = (data) => Buffer.from(data, 'base64');
  const { 'client-certificate-data': cert, 'client-key-data': key } = users[0].user;
  const tls = { ca: pem(clusters[0].cluster['certificate-authority-data']), cert: pem(cert), key: pem(key) };
  const [response] = await once(https.request(url, { ...tls, agent: false, ...options }).end(body), 'response');
  return [response.statusCode, await text(response)];
}

test('a mapped backend is checked again on the cluster clock', async () => {
  const clock = new SteppedClock(Date.now());
  const { api, reaches, listed } = await serving(() => {}, { clock });
  backend.serve(GROUP);
  expect((await listed()).freshness).toBe('Current');
  await clock.advance(30_000, async () => {});
  await reaches('FailedDiscoveryCheck');
  expect(await listed()).toEqual({ version: 'v1', freshness: 'Stale' });
  expect((await api.get(`${ROOT}/things`)).status).toBe(503);
});

test("a backend's own documents may have 16 MiB", async () => {
  const clock = new SteppedClock(Date.now());
  const { reaches } = await serving(() => {}, { clock });
  onTestFinished(() => backend.documents.delete(ROOT));
  for (const [length, reason] of [
    [2 ** 24, 'FailedDiscoveryCheck'],
    [2 ** 24 - 100, 'Passed'],
  ]) {
    backend.documents.set(ROOT, { resources: [], padding: 'x'.repeat(length) });
    await clock.advance(30_000, async () => {});
    await reaches(reason);
  }
});

test('a backend that hangs, answers rubbish or stops halfway costs only that request', async () => {
  const closed = [];
  const answers = {
    hangs: (outgoing) => closed.push(once(outgoing, 'close')),
    rubbish: (outgoing) => outgoing.socket.end('rubbish\r\n\r\n'),
    switches: (outgoing) => outgoing.writeHead(101, { connection: 'upgrade', upgrade: 'other' }).end(),
    halfway: (outgoing) => outgoing.writeHead(200).write('{', () => outgoing.destroy()),
    fine: (outgoing) => sendJson(outgoing, { fine: true }),
  };
  const { api } = await serving(({ url }, outgoing) => answers[/(\w+)(\?|$)/.exec(url)[1]](outgoing));
  expect((await api.get(`${ROOT}/hangs?timeout=300ms`)).status).toBe(504);
  await Promise.all(closed);
  expect((await api.get(`${ROOT}/rubbish`)).status).toBe(503);
  expect((await api.get(`${ROOT}/switches`)).status).toBe(503);
  await expect(api.get(`${ROOT}/halfway`)).rejects.toThrow(/stream/i);
  expect((await api.get(`${ROOT}/fine`)).body).toEqual({ fine: true });
});

test("a client that leaves ends the backend's watch", async () => {
  let closed;
  const { connection } = await serving((_, outgoing) => {
    closed = once(outgoing, 'close');
    outgoing.writeHead(200).flushHeaders();
  });
  const stream = connection.open('GET', `${ROOT}/things?watch=true`);
  await once(stream, 'response');
  stream.destroy();
  await expect(closed).resolves.toEqual([]);
});

test('HTTP/1.1 bodies are passed on', async () => {
  const { cluster } = await serving(async (incoming, outgoing) =>
    sendJson(outgoing, [incoming.headers['x-remote-user'], (await text(incoming)).length], 201),
  );
  const headers = { 'transfer-encoding': 'chunked', connection: 'x-remote-user' };
  const chunked = { method: 'DELETE', path: `${ROOT}/things/a`, headers };
  expect(await plainRequest(cluster, chunked, 'x'.repeat(5_000_000))).toEqual([201, '["admin",5000000]']);
});

test('a cluster IP is never dialled, and the condition says what to do', async () => {
  const { api, reaches } = await start({ mapServices: {} });
  const labels = { 'kubernetes.io/service-name': 'backend' };
  await api.post(api.path('v1', 'services'), {
    metadata: { name: 'backend' },
    spec: { ports: [{ port: backend.port }] },
  });
  await api.post(api.path('discovery.k8s.io/v1', 'endpointslices'), {
    metadata: { name: 'backend', labels },
    addressType: 'FQDN',
    endpoints: [{ addresses: ['pod.invalid'] }],
    ports: [{ port: 443 }],
  });
  await api.post(API_SERVICES, backend.serve(GROUP));
  const { status } = await reaches('FailedDiscoveryCheck');
  expect(status.conditions[0].message).toContain('--map-service default/backend=');
});

test('an aggregated API is served again after a restart', async () => {
  const dataDir = fs.mkdtempSync(path.join(os.tmpdir(), 'aggregation-'));
  onTestFinished(() => fs.rmSync(dataDir, { recursive: true }));
  const first = await serving((_, outgoing) => sendJson(outgoing, {}), { dataDir });
  const before = (await first.api.get(API_SERVICES)).body.items;
  await first.cluster.stop();
  const { api, listed } = await start({ dataDir });
  expect((await api.get(`${ROOT}/things`)).status).toBe(200);
  await expect.poll(async () => (await listed()).freshness).toBe('Current');
  const uids = (items) => items.map(({ metadata }) => metadata.uid);
  expect(uids((await api.get(API_SERVICES)).body.items)).toEqual(uids(before));
});

test("a backend's own aggregated discovery and OpenAPI are used", async () => {
  onTestFinished(() => backend.documents.clear());
  const serverRelativeURL = `/openapi/v3${ROOT}?hash=AB`;
  const resources = [{ resource: 'widgets', scope: 'Cluster', singularResource: 'widget', verbs: ['get'] }];
  backend.documents
    .set('/apis', { items: [{ metadata: { name: GROUP }, versions: [{ version: 'v1', resources }] }] })
    .set('/openapi/v3', { paths: { [ROOT.slice(1)]: { serverRelativeURL } } })
    .set(serverRelativeURL, { openapi: '3.0.0' });
  const { api, listed } = await serving(() => {});
  expect(await listed()).toEqual({ version: 'v1', resources, freshness: 'Current' });
  expect((await api.get('/openapi/v3')).body.paths[ROOT.slice(1)]).toEqual({ serverRelativeURL });
  expect((await api.get(serverRelativeURL)).body).toEqual({ openapi: '3.0.0' });
});

test('discovery that cannot be read leaves the version stale', async () => {
  onTestFinished(() => backend.documents.clear());
  backend.documents
    .set('/apis', { items: 1 })
    .set(ROOT, { resources: [{ name: 1 }] })
    .set('/openapi/v3', null);
  const { listed } = await serving(() => {});
  expect(await listed()).toEqual({ version: 'v1', freshness: 'Stale' });
});
