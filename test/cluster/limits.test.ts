// Limits of docs/compatibility.md, each at its value and just past it, on the built server with a small heap.
import { once } from 'node:events';
import tls from 'node:tls';
import { gzipSync } from 'node:zlib';
import { afterAll, afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { readAccess } from '../../src/client/http/access.ts';
import { launchCoracle } from '../../tools/launch.ts';
import { connect } from '../../tools/upstream/connection.ts';
import { inspectOutput } from '../harness/defects.ts';
import { converting, webhookServer } from '../harness/webhook-server.ts';

const MIB = 2 ** 20;
const MAPS = '/api/v1/namespaces/default/configmaps';
const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const ADMISSION = '/apis/admissionregistration.k8s.io/v1';
const YAML = { 'content-type': 'application/yaml' };
const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const creates = (resource) => [{ operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: [resource] }];

vi.stubEnv('NODE_OPTIONS', '--max-old-space-size=384');
const server = await launchCoracle(['--api-only', '--store', 'memory']).finally(vi.unstubAllEnvs);
const api = connect(server.kubeconfig);
const hooks = await webhookServer();
afterEach(async () => expect((await api.send('GET', '/readyz')).status).toBe(200));
afterAll(async () => {
  api.close();
  await server.stop();
  inspectOutput(server.output());
});

/** Gives the status code, and then the message if there is one. */
async function send(...request) {
  const { status, body } = await api.send(...request);
  return status < 300 ? `${status}` : `${status} ${JSON.parse(String(body)).message}`;
}
const tryOut = (path, ...rest) => send('POST', `${path}?dryRun=All`, ...rest);

function definitionOf(plural, spec = { 'x-kubernetes-preserve-unknown-fields': true }, conversion = undefined) {
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
  const versions = (conversion ? ['v1', 'v2'] : ['v1']).map((name) => ({
    name,
    served: true,
    storage: name === 'v1',
    schema,
  }));
  const names = { plural, kind: plural.toUpperCase() };
  return {
    metadata: { name: `${plural}.x.io` },
    spec: { group: 'x.io', scope: 'Cluster', names, versions, conversion },
  };
}
const objectOf = (plural, name, spec = {}) => ({
  apiVersion: 'x.io/v1',
  kind: plural.toUpperCase(),
  metadata: { name },
  spec,
});
const conversionBy = (name, handler) => ({
  strategy: 'Webhook',
  webhook: { conversionReviewVersions: ['v1'], clientConfig: hooks.serve(name, handler) },
});

/** Sends text over HTTP/1.1 as the administrator, and gives the status codes that come before the connection ends. */
async function codesFor(text) {
  const { server: url, ca, cert, key } = readAccess(server.kubeconfig);
  const socket = tls.connect({ host: '127.0.0.1', port: Number(new URL(url).port), ca, cert, key });
  let answers = '';
  socket
    .on('error', () => {})
    .on('data', (chunk) => {
      answers += chunk;
    });
  socket.write(text);
  await new Promise((resolve) => socket.on('close', resolve));
  return answers.match(/(?<=HTTP\/1\.1 )\d+/g) ?? [];
}
const get = (path, headers = '') => `GET ${path} HTTP/1.1\r\nHost: a\r\n${headers}\r\n`;
const LAST = 'Connection: close\r\n';

test('a body may have 3 MiB', async () => {
  const padded = (length) => tryOut(MAPS, '{"metadata":{"name":"a"}}'.padEnd(length));
  expect(await padded(3 * MIB)).toBe('201');
  expect(await padded(3 * MIB + 1)).toMatch(/^413/);
});

test('headers may have 1 MiB', async () => {
  const padded = (length) => codesFor(get('/livez', `${LAST}A: ${'a'.repeat(length)}\r\n`));
  expect(await padded(MIB - 100)).toEqual(['200']);
  expect(await padded(MIB)).not.toContain('200');
});

test('a connection may have 1,000 requests in line, of which none waits over three seconds', async () => {
  const inLine = (count, first) => codesFor(first + get('/livez').repeat(count - 2) + get('/livez', LAST));
  const watch = (seconds) => get(`${MAPS}?watch=1&timeoutSeconds=${seconds}`);
  expect(await inLine(1000, get('/livez'))).toHaveLength(1000);
  expect((await inLine(1001, watch(1))).length).toBeLessThan(2);
  expect(await Promise.all([inLine(2, watch(1)), inLine(2, watch(4))])).toEqual([['200', '200'], ['200']]);
});

test('a stored object may have 1.5 MiB, and 1,000 levels', async () => {
  await send('POST', DEFINITIONS, definitionOf('as'));
  const create = (name, spec) => send('POST', '/apis/x.io/v1/as', objectOf('as', name, spec));
  expect(await create('a', 'x'.repeat(1.5 * MIB - 300))).toBe('201');
  expect(await create('b', 'x'.repeat(1.5 * MIB))).toMatch(/^500 .*too large/);
  const nested = (depth) => JSON.parse(`${'{"a":'.repeat(depth - 1)}0${'}'.repeat(depth - 1)}`);
  for (const headers of [{}, YAML]) {
    const tryDepth = (depth) => tryOut('/apis/x.io/v1/as', objectOf('as', 'c', nested(depth)), headers);
    expect(await tryDepth(990)).toBe('201');
    expect(await tryDepth(1001)).toMatch(/^400 .*exceeded max depth/);
  }
});

test('YAML may have aliases for 16 Mi characters, and plain keys of 1,024', async () => {
  const tryYaml = (text) =>
    send('POST', `${MAPS}?dryRun=All&fieldValidation=Ignore`, `metadata: {name: a}\n${text}`, YAML);
  const aliases = (count) => tryYaml(`a: &a ${'x'.repeat(MIB - 10)}\nb: [${times(count, () => '*a')}]`);
  expect(await aliases(16)).toBe('201');
  expect(await aliases(17)).toMatch(/^400 .*excessive aliasing/);
  expect(await tryYaml(`${'k'.repeat(1024)}: 1`)).toBe('201');
  expect(await tryYaml(`${'k'.repeat(1025)}: 1`)).toMatch(/^400/);
});

test('a quantity may have 1,000 digits or powers of ten', async () => {
  const quota = (cpu) =>
    tryOut('/api/v1/namespaces/default/resourcequotas', { metadata: { name: 'a' }, spec: { hard: { cpu } } });
  for (const text of ['1'.repeat(1000), '1e1000']) expect(await quota(text)).toBe('201');
  for (const text of ['1'.repeat(1001), '1e1001']) expect(await quota(text)).toMatch(/^400 .*1000 digits/);
});

test('a JSON patch may copy 3 MiB', async () => {
  await send('POST', MAPS, { metadata: { name: 'copied' }, data: { a: 'x'.repeat(MIB / 4 - 2) } });
  const copies = (count) =>
    send(
      'PATCH',
      `${MAPS}/copied`,
      times(count, () => ({ op: 'copy', from: '/data/a', path: '/data/b' })),
      {
        'content-type': 'application/json-patch+json',
      },
    );
  expect(await copies(12)).toBe('200');
  expect(await copies(13)).toMatch(/^422/);
});

test('a refusal names 100 unknown fields', async () => {
  const body = { metadata: { name: 'a' }, ...Object.fromEntries(times(101, (index) => [`k${index}`, 0])) };
  expect((await send('POST', `${MAPS}?fieldValidation=Strict`, body)).match(/unknown field/g)).toHaveLength(100);
});

test('a CEL expression may have 250 levels', async () => {
  const tryRule = (rule) =>
    tryOut(DEFINITIONS, definitionOf('bs', { type: 'boolean', 'x-kubernetes-validations': [{ rule }] }));
  const nested = (depth) => `${'('.repeat(depth - 1)}self${')'.repeat(depth - 1)}`;
  expect(await tryRule(nested(250))).toBe('201');
  expect(await tryRule(nested(251))).toMatch(/^422 .*recursion limit exceeded/s);
});

test("a policy's variables may wait on each other 100 deep", async () => {
  async function chained(depth, resource, object) {
    const variables = times(depth - 1, (index) => ({
      name: `v${index}`,
      expression: index ? `variables.v${index - 1}` : 'true',
    }));
    const validations = [{ expression: `variables.v${depth - 2}` }];
    const metadata = { name: resource };
    const matchConstraints = { resourceRules: creates(resource) };
    await send('POST', `${ADMISSION}/validatingadmissionpolicies`, {
      metadata,
      spec: { matchConstraints, variables, validations },
    });
    const spec = { policyName: resource, validationActions: ['Deny'] };
    await send('POST', `${ADMISSION}/validatingadmissionpolicybindings`, { metadata, spec });
    return tryOut(`/api/v1/namespaces/default/${resource}`, { metadata, ...object });
  }
  expect(await chained(100, 'endpoints')).toBe('201');
  expect(await chained(101, 'limitranges')).toMatch(/^422 .*cost limit exceeded/);
});

test("a webhook's answer may have 16 MiB more than twice its request", async () => {
  let length;
  const clientConfig = hooks.serve('long', ({ uid }, outgoing) => {
    const review = { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response: { uid, allowed: true } };
    outgoing.setHeader('content-type', 'application/json').end(JSON.stringify(review).padEnd(length));
  });
  const webhook = {
    name: 'a.x.io',
    clientConfig,
    rules: creates('secrets'),
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  };
  await send('POST', `${ADMISSION}/validatingwebhookconfigurations`, { metadata: { name: 'a' }, webhooks: [webhook] });
  const create = () => tryOut('/api/v1/namespaces/default/secrets', { metadata: { name: 'a' } });
  length = 16 * MIB;
  expect(await create()).toBe('201');
  length += 4096;
  expect(await create()).toMatch(/^500 .*failed calling webhook/);
});

test('a conversion webhook is given 500 objects at a time', async () => {
  const sizes = [];
  const convert = (request) => sizes.push(request.objects.length) && converting((object) => object)(request);
  await send('POST', DEFINITIONS, definitionOf('cs', undefined, conversionBy('batches', convert)));
  for (let index = 0; index < 501; index++) await send('POST', '/apis/x.io/v1/cs', objectOf('cs', `o${index}`));
  sizes.length = 0;
  expect(await send('GET', '/apis/x.io/v2/cs')).toBe('200');
  expect(sizes).toEqual([500, 1]);
});

test('a watch may fall 192 MiB behind its conversion webhook', { timeout: 90_000 }, async () => {
  await send(
    'POST',
    DEFINITIONS,
    definitionOf(
      'ds',
      undefined,
      conversionBy('silent', () => {}),
    ),
  );
  const watch = api.open('GET', '/apis/x.io/v2/ds?watch=1');
  await once(watch, 'response');
  let events = '';
  watch.on('data', (chunk) => {
    events += chunk;
  });
  await send('POST', '/apis/x.io/v1/ds', objectOf('ds', 'a', { text: 'x'.repeat(MIB - 1000) }));
  // Each change counts the object before it and after it.
  const change = (round) =>
    send('PATCH', '/apis/x.io/v1/ds/a', { spec: { round } }, { 'content-type': 'application/merge-patch+json' });
  for (let round = 0; round < 96; round++) expect(await change(round)).toBe('200');
  expect(events).toBe('');
  await change(96);
  await expect.poll(() => events).toContain('"code":410');
});

test('1,000 faults may be staged', async () => {
  onTestFinished(() => api.send('DELETE', '/coracle/v1/faults'));
  const stage = () => send('POST', '/coracle/v1/faults', { type: 'error', code: 500, user: 'nobody' });
  for (let count = 0; count < 1000; count++) expect(await stage()).toMatch(/^20/);
  expect(await stage()).toBe('429 1000 faults are staged already');
});

test("a snapshot's row may have 64 MiB, and a longer one is not read", async () => {
  const metadata = { name: 'a', namespace: 'default', resourceVersion: '1' };
  const row = ['configmaps', 'default/a', 0, { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { a: '*' } }];
  const text = `{"coracle":"snapshot","format":1,"time":0,"objects":2}\n${JSON.stringify(row)}\n`;
  const [before, after, filling] = [...text.split('*'), 'x'.repeat(MIB)].map((part) => gzipSync(part));
  const restore = (mebibytes) =>
    send('PUT', '/coracle/v1/snapshot', Buffer.concat([before, ...times(mebibytes, () => filling), after]));
  expect(await restore(63)).toContain('it is cut short');
  for (const mebibytes of [500, 64]) expect(await restore(mebibytes)).toContain('a line is longer than 64 MiB');
});
