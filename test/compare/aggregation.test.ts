import https from 'node:https';
import { text } from 'node:stream/consumers';
import { readAccess } from '../../src/client/http/access.ts';
import { comparisons } from '../harness/compare.ts';
import { API_SERVICES, extensionServer, sendJson, signedBy } from '../harness/extension-server.ts';
import { frontProxy } from '../harness/front-proxy.ts';
import { TABLE } from '../harness/session.ts';
import { DEFINITIONS, define, version } from './definitions.ts';

const { authority, apiserverFlags } = frontProxy();
const compare = comparisons(import.meta.filename, { apiserverFlags });
const backend = await extensionServer();
const AGGREGATED = { accept: 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList' };
const TRUST = '/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication';

const withoutPort = (value) => JSON.parse(JSON.stringify(value).replaceAll(`:${backend.port}/`, ':PORT/'));
const reaches = async (api, group, reason) =>
  (await api.until(`${API_SERVICES}/v1.${group}`, ({ status }) => status.conditions?.[0].reason === reason, 10)).status;

async function discovered(api, group, freshness) {
  const find = ({ items }) => items.find(({ metadata }) => metadata.name === group);
  for (const deadline = Date.now() + 10_000; ; await new Promise((resolve) => setTimeout(resolve, 25))) {
    const found = find((await api.quiet.get('/apis', AGGREGATED)).body);
    if (found?.versions[0].freshness === freshness || Date.now() > deadline) return found;
  }
}

async function register(api, group, handler, spec) {
  const external = { metadata: { name: 'backend' }, spec: { type: 'ExternalName', externalName: 'localhost' } };
  await api.quiet.post('/api/v1/namespaces/default/services', external);
  await api.quiet.post(API_SERVICES, backend.serve(group, handler, spec));
  const status = await reaches(api, group, handler ? 'Passed' : 'FailedDiscoveryCheck');
  // Upstream's proxy learns of the condition a moment later.
  if (handler) await api.until(`/apis/${group}/v1`, (body) => body !== 'service unavailable\n');
  return status;
}

compare('the built-in versions are registered', async (api) => {
  const { items } = (await api.quiet.get(API_SERVICES)).body;
  api.note(
    'all',
    items.map(({ metadata, spec }) => [metadata.name, spec.groupPriorityMinimum, spec.versionPriority].join()),
  );
  await api.get(`${API_SERVICES}/v1.`);
  await api.get(`${API_SERVICES}/v1.apps`);
});

compare("a CRD's served versions come and go with it", async (api) => {
  const versions = [version('v1'), version('v2', {}, { storage: false, served: false })];
  const { group, definition, spec } = await define(api, versions);
  const item = `${API_SERVICES}/v1.${group}`;
  const { metadata } = await api.until(item, (_, code) => code === 200);
  await api.get(item);
  await api.get(`${API_SERVICES}/v2.${group}`);
  await api.quiet.delete(item);
  await api.until(item, (body, code) => code === 200 && body.metadata.uid !== metadata.uid);
  await api.quiet.patch(item, 'merge', { spec: { versionPriority: 7 } });
  await api.until(item, (body) => body.spec.versionPriority === 100);

  const other = {
    metadata: { name: `others.${group}` },
    spec: { ...spec, names: { plural: 'others', kind: 'Other' } },
  };
  await api.quiet.post(DEFINITIONS, other);
  await api.quiet.delete(definition);
  await api.until(definition, (_, code) => code === 404);
  api.note('kept for the other CRD', (await api.quiet.get(item)).status);
  await api.quiet.delete(`${DEFINITIONS}/others.${group}`);
  api.note('gone', await api.until(item, (_, code) => code === 404));
});

compare('the ConfigMap of whom to trust', async (api) => {
  const shown = ({ data, metadata }) => ({
    fields: metadata.managedFields,
    data: Object.entries(data).map(([key, value]) => [key, key.endsWith('-file') ? value.split('\n')[0] : value]),
    separate: data['client-ca-file'] !== data['requestheader-client-ca-file'],
  });
  api.note('at first', shown(await api.until(TRUST, (_, code) => code === 200)));
  await api.quiet.delete(TRUST);
  api.note('restored', shown(await api.until(TRUST, (_, code) => code === 200)));
});

compare('a Service with nothing behind it', async (api) => {
  const group = 'absent.example.com';
  const item = `${API_SERVICES}/v1.${group}`;
  const note = async (reason) => api.note(reason, await reaches(api, group, reason));
  const service = { namespace: api.ns, name: 'absent' };
  await api.post(API_SERVICES, backend.serve(group, undefined, { service, caBundle: undefined }));
  await note('ServiceNotFound');
  api.note('cells', (await api.quiet.get(item, TABLE)).body.rows[0].cells.slice(0, 3));
  api.note('discovery', await discovered(api, group, 'Stale'));
  for (const rest of ['', '/v1', '/v1/things', '/v2']) await api.get(`/apis/${group}${rest}`);

  await api.quiet.post(api.path('v1', 'services'), { metadata: { name: 'absent' }, spec: { ports: [{ port: 80 }] } });
  await note('ServicePortError');
  await api.quiet.patch(api.path('v1', 'services', 'absent'), 'merge', {
    spec: { ports: [{ name: 'tls', port: 443 }] },
  });
  await note('EndpointsNotFound');
  const metadata = { name: 'absent', labels: { 'kubernetes.io/service-name': 'absent' } };
  await api.quiet.post(api.path('discovery.k8s.io/v1', 'endpointslices'), { metadata, addressType: 'IPv4' });
  await note('MissingEndpoints');
  await api.quiet.patch(item, 'merge', { spec: { service: null } });
  await note('Local');
  await api.quiet.delete(item);
  api.note('gone', await api.until(`/apis/${group}`, (_, code) => code === 404));
});

compare('a backend that fails its check, and then recovers', async (api) => {
  const group = 'late.example.com';
  api.note('failing', withoutPort(await register(api, group)));
  backend.serve(group, () => {});
  api.note('recovered', await reaches(api, group, 'Passed'));
});

compare('discovery of an aggregated API', async (api) => {
  const group = 'listed.example.com';
  await register(api, group, () => {}, { groupPriorityMinimum: 17_900 });
  await api.get(`/apis/${group}`);
  await api.get(`/apis/${group}/v1`);
  api.note('aggregated', await discovered(api, group, 'Current'));
  api.note(
    'plain order',
    (await api.quiet.get('/apis')).body.groups.slice(0, 3).map(({ name }) => name),
  );
  api.note(
    'order',
    (await api.quiet.get('/apis', AGGREGATED)).body.items.slice(0, 3).map((each) => each.metadata.name),
  );
});

compare('requests go on as their user', async (api) => {
  const group = 'echo.example.com';
  const { data } = await api.until(TRUST, (_, code) => code === 200);
  await register(api, group, async (incoming, outgoing) => {
    const { method, url, headersDistinct } = incoming;
    const told = Object.entries(headersDistinct).filter(([name]) =>
      /^(x-remote|x-mine|impersonate|authoriz)/.test(name),
    );
    const trusted = ['requestheader-client-ca-file', 'client-ca-file'].map((key) => signedBy(incoming, data[key]));
    outgoing.setHeader('warning', '299 - "from the backend"');
    sendJson(outgoing, { method, url, told: told.sort(), trusted, body: await text(incoming) }, 202);
  });
  const things = api.path(`${group}/v1`, 'things');
  const as = {
    'impersonate-user': 'ann',
    'impersonate-uid': '7',
    'impersonate-group': 'system:masters',
    'impersonate-extra-example.com%2fteam': 'blue',
    'x-remote-user': 'other',
    'x-remote-group': 'others',
    'x-remote-extra-other': 'other',
    'x-mine': 'kept',
  };
  await api.get(`${things}?labelSelector=a%3Db`, as);
  await api.post(things, { a: 1 }, as);
  await api.delete(`${things}/a`, { b: 2 }, as);
  await api.get(things, { 'impersonate-user': 'nobody' });
});

compare('a watch is streamed', async (api) => {
  const group = 'watched.example.com';
  let stream;
  await register(api, group, (_, outgoing) => {
    stream = outgoing.writeHead(200, { 'content-type': 'application/json' });
    stream.write('{"type":"ADDED"}\n');
  });
  const watch = await api.watch(`/apis/${group}/v1/things?watch=true`);
  await watch.next();
  stream.end('{"type":"DELETED"}\n');
  await watch.next(2);
});

compare('certificates, and backends that misbehave', async (api) => {
  const answers = {
    empty: (outgoing) => outgoing.writeHead(204).end(),
    moved: (outgoing) => outgoing.writeHead(302, { location: '/elsewhere' }).end(),
    dropped: (outgoing) => outgoing.destroy(),
    fine: (outgoing) => sendJson(outgoing, {}),
  };
  const handler = ({ url }, outgoing) => answers[url.split('/').at(-1)](outgoing);
  await register(api, 'odd.example.com', handler, { caBundle: undefined, insecureSkipTLSVerify: true });
  for (const name of Object.keys(answers)) await api.get(`/apis/odd.example.com/v1/${name}`);

  await register(api, 'untrusted.example.com', handler, { caBundle: Buffer.from(authority.cert).toString('base64') });
  const { status, body } = await api.quiet.get('/apis/untrusted.example.com/v1/fine');
  api.note('untrusted', [status, body.split(' (')[0].trim()]);
});

compare('connections are upgraded', async (api, server) => {
  const group = 'upgraded.example.com';
  await register(api, group, ({ url, method, headersDistinct, socket }, outgoing) => {
    const ending = url.split(/[/?]/)[8];
    if (ending === 'refused') return sendJson(outgoing, { refused: true }, 403);
    if (ending === 'ignored') return sendJson(outgoing, { ignored: true });
    if (ending === 'moved') return outgoing.writeHead(302, { location: '/elsewhere' }).end();
    const told = Object.entries(headersDistinct).filter(([name]) =>
      /^(x-remote|x-stream|x-forwarded|sec-|upgrade|connection|impersonate|authoriz)/.test(name),
    );
    socket.write('HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: mine\r\nX-Mine: a\r\n\r\nearly ');
    socket.once('data', (data) => socket.end(`${data} ${JSON.stringify([method, url, told.sort()])}`));
  });
  const { ca, cert, key, token } = readAccess(server.kubeconfig);
  const upgrade = (ending, method, extra) =>
    new Promise((resolve, reject) => {
      const headers = {
        ...(token && { authorization: `Bearer ${token}` }),
        'impersonate-user': 'ann',
        'impersonate-group': 'system:masters',
        'x-remote-user': 'other',
        connection: 'Upgrade',
        ...extra,
      };
      const url = `${server.url}${api.path(`${group}/v1`, 'things', 'a', ending)}`;
      https
        .request(url, { ca, cert, key, method, headers, agent: false })
        .on('error', reject)
        .on('response', async (response) => resolve([response.statusCode, await text(response)]))
        .on('upgrade', async (response, socket, head) => {
          socket.write('hello');
          resolve([response.statusCode, response.headers, `${head}${await text(socket)}`]);
        })
        .end();
    });
  const spdy = { upgrade: 'SPDY/3.1', 'x-stream-protocol-version': 'v4.channel.k8s.io' };
  const webSocket = {
    upgrade: 'websocket',
    'sec-websocket-key': 'AAAAAAAAAAAAAAAAAAAAAA==',
    'sec-websocket-version': '13',
    'sec-websocket-protocol': 'one, two',
  };
  api.note('SPDY', await upgrade('exec?command=a', 'POST', spdy));
  api.note('WebSocket', await upgrade('console', 'GET', webSocket));
  for (const ending of ['refused', 'ignored', 'moved']) api.note(ending, await upgrade(ending, 'GET', webSocket));
});
