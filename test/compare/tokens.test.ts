import { generateKeyPairSync, sign } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll } from 'vitest';
import { bearer, caughtUp, stranger, WHO_AM_I } from '../harness/access.ts';
import { comparisons } from '../harness/compare.ts';

// Both servers also trust this key, so that a scenario can sign tokens that neither would issue.
const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
const publicPem = publicKey.export({ type: 'spki', format: 'pem' });
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'coracle-test-'));
fs.writeFileSync(path.join(folder, 'key'), publicPem);
afterAll(() => fs.rmSync(folder, { recursive: true }));

const compare = comparisons(import.meta.filename, {
  controllers: true,
  apiserverFlags: ['--enable-bootstrap-token-auth', `--service-account-key-file=${path.join(folder, 'key')}`],
  settings: { auth: { serviceAccountKeys: [publicPem] } },
});

const ISSUER = 'https://kubernetes.default.svc.cluster.local';
const REVIEWS = '/apis/authentication.k8s.io/v1/tokenreviews';

const encode = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
const claimsOf = (token) => JSON.parse(Buffer.from(token.split('.')[1], 'base64url'));

function signed(claims, header = { alg: 'ES256' }) {
  const text = `${encode(header)}.${encode(claims)}`;
  return `${text}.${sign('sha256', Buffer.from(text), { key: privateKey, dsaEncoding: 'ieee-p1363' }).toString('base64url')}`;
}

const tokenPath = (api, name = 'default') => api.path('v1', 'serviceaccounts', name, 'token');
const issue = async (api, spec, name) => (await api.quiet.post(tokenPath(api, name), { spec })).body.status.token;
const review = async (api, label, token, audiences) =>
  api.note(label, (await api.quiet.post(REVIEWS, { spec: { token, audiences } })).body.status);

async function use(api, server, label, token) {
  const { status, warnings, body } = await stranger(server).post(WHO_AM_I, {}, bearer(token));
  api.note(label, { status, warnings, answer: body.message ?? body.status });
}

async function anchors(api, node) {
  await api.quiet.post('/api/v1/nodes', { metadata: { name: node } });
  await api.quiet.post(api.path('v1', 'secrets'), { metadata: { name: 'a' } });
  await api.quiet.post(api.path('v1', 'pods'), {
    metadata: { name: 'a' },
    spec: { nodeName: node, containers: [{ name: 'c', image: 'i' }] },
  });
  return [
    ['Secret', api.path('v1', 'secrets'), 'a'],
    ['Pod', api.path('v1', 'pods'), 'a'],
    ['Node', '/api/v1/nodes', node],
  ];
}

compare('a token request is answered, and its token says the same', async (api) => {
  await anchors(api, 'one');
  const bound = (kind, name) => ({ boundObjectRef: { apiVersion: 'v1', kind, name } });
  for (const spec of [
    {},
    { audiences: ['a', 'b'], expirationSeconds: 600 },
    bound('Secret', 'a'),
    bound('Node', 'one'),
    { ...bound('Pod', 'a'), expirationSeconds: 3607 },
  ]) {
    const { status, warnings, body } = await api.quiet.post(tokenPath(api), { spec });
    const { exp, iat, nbf, 'kubernetes.io': grant, ...claims } = claimsOf(body.status.token);
    api.note('answer', { code: status, warnings, ...body, status: { ...body.status, token: undefined } });
    api.note('claims', { ...claims, ...grant, warnafter: grant.warnafter - iat, exp: exp - iat, nbf: nbf - iat });
  }
});

compare('malformed token requests are refused', async (api) => {
  await anchors(api, 'two');
  await api.quiet.post(api.path('v1', 'serviceaccounts'), { metadata: { name: 'other' } });
  await api.post(tokenPath(api, 'absent'), {});
  await api.post(tokenPath(api, 'other'), { spec: { boundObjectRef: { kind: 'Pod', name: 'a' } } });
  for (const metadata of [{ name: 'other' }, { namespace: 'other' }, { uid: 'other' }])
    await api.post(tokenPath(api), { metadata });
  for (const expirationSeconds of [0, 599, 2 ** 32 + 1])
    await api.post(tokenPath(api), { spec: { expirationSeconds } });
  for (const boundObjectRef of [
    {},
    { kind: 'Pod' },
    { kind: 'Pod', apiVersion: 'apps/v1' },
    { kind: 'Secret', name: 'absent' },
    { kind: 'Pod', name: 'a', uid: 'other' },
  ])
    await api.post(tokenPath(api), { spec: { boundObjectRef } });
  await api.post(REVIEWS, {});
  await api.post(REVIEWS, { metadata: { name: 'a' }, spec: { token: 'unknown' }, status: { authenticated: true } });
});

compare('expired, tampered and misdirected tokens are refused', async (api, server) => {
  const token = await issue(api, {});
  const claims = claimsOf(token);
  const now = Math.floor(Date.now() / 1000);
  const [head, , signature] = token.split('.');
  const cases = {
    good: token,
    'signed by the other key': signed(claims),
    'only just expired': signed({ ...claims, exp: now - 5 }),
    expired: signed({ ...claims, exp: now - 100 }),
    early: signed({ ...claims, nbf: now + 100 }),
    'from the future': signed({ ...claims, iat: now + 100 }),
    tampered: `${head}.${encode({ ...claims, exp: now + 1e6 })}.${signature}`,
    'unknown key': signed(claims, { alg: 'ES256', kid: 'other' }),
    'other issuer': signed({ ...claims, iss: 'other' }),
    'other audience': await issue(api, { audiences: ['a', 'b'] }),
    'no audience': signed({ ...claims, aud: undefined }),
    rubbish: 'a.b.c',
  };
  for (const [label, each] of Object.entries(cases)) {
    await review(api, label, each);
    await use(api, server, label, each);
  }
  await use(api, server, 'unsigned', `${encode({ alg: 'none' })}.${encode(claims)}.`);
  await review(api, 'with a newline', `${token}\n`);
  await review(api, 'shared audience', cases['other audience'], ['b', 'c']);
  await review(api, 'not for that audience', token, ['c']);
  await review(api, 'for one of two', token, ['c', ISSUER]);
});

compare('a token dies with what it is bound to', async (api, server) => {
  // Upstream remembers for ten seconds that a token was good, so each is shown only once.
  const check = async (collection, name, make) => {
    const before = await make();
    const deleted = await make();
    const replaced = await make();
    await review(api, `${collection} before`, before);
    const { spec } = (await api.quiet.get(`${collection}/${name}`)).body;
    await api.quiet.delete(`${collection}/${name}?gracePeriodSeconds=0`);
    await caughtUp(server);
    await review(api, 'deleted', deleted);
    await use(api, server, 'deleted', deleted);
    await api.quiet.post(collection, { metadata: { name }, spec });
    await caughtUp(server);
    await review(api, 'replaced', replaced);
  };
  for (const [kind, collection, name] of await anchors(api, 'three'))
    await check(collection, name, () => issue(api, { boundObjectRef: { apiVersion: 'v1', kind, name } }));
  await api.quiet.post(api.path('v1', 'serviceaccounts'), { metadata: { name: 'robot' } });
  await check(api.path('v1', 'serviceaccounts'), 'robot', () => issue(api, {}, 'robot'));
});

compare('a Secret can ask for a token', async (api, server) => {
  const secrets = api.path('v1', 'secrets');
  await api.quiet.post(api.path('v1', 'serviceaccounts'), {
    metadata: { name: 'robot' },
    secrets: [{ name: 'listed' }],
  });
  const ask = (name, account) =>
    api.quiet.post(secrets, {
      metadata: { name, annotations: { 'kubernetes.io/service-account.name': account } },
      type: 'kubernetes.io/service-account-token',
    });
  const tokens = {};
  for (const name of ['plain', 'listed', 'deleted', 'changed']) {
    await ask(name, 'robot');
    const { metadata, data } = await api.until(`${secrets}/${name}`, ({ data }) => data?.token);
    tokens[name] = atob(data.token);
    if (name === 'plain') api.note(name, { metadata, keys: Object.keys(data), claims: claimsOf(tokens[name]) });
  }
  await api.quiet.delete(`${secrets}/deleted`);
  await api.quiet.patch(`${secrets}/changed`, 'merge', { stringData: { token: 'other' } });
  await caughtUp(server);
  for (const [name, token] of Object.entries(tokens)) {
    await use(api, server, name, token);
    await review(api, name, token);
  }
  await ask('orphan', 'absent');
  await api.quiet.delete(api.path('v1', 'serviceaccounts', 'robot'));
  api.note('left', (await api.until(secrets, ({ items }) => !items.length)).items);
});

compare('bootstrap tokens', async (api, server) => {
  const password = '0123456789abcdef';
  const cases = {
    plain0: {},
    groups: { 'auth-extra-groups': 'system:bootstrappers:b,system:bootstrappers:a' },
    master: { 'auth-extra-groups': 'system:masters' },
    future: { expiration: '2999-01-01T00:00:00Z' },
    passed: { expiration: '2001-01-01T00:00:00Z' },
    undate: { expiration: '2999' },
    unused: { 'usage-bootstrap-authentication': 'false' },
    differ: { 'token-secret': 'fedcba9876543210' },
  };
  for (const [id, more] of Object.entries(cases)) {
    const stringData = { 'token-id': id, 'token-secret': password, 'usage-bootstrap-authentication': 'true', ...more };
    await api.quiet.post('/api/v1/namespaces/kube-system/secrets', {
      metadata: { name: `bootstrap-token-${id}` },
      type: 'bootstrap.kubernetes.io/token',
      stringData,
    });
  }
  await caughtUp(server);
  for (const id of Object.keys(cases)) await review(api, id, `${id}.${password}`);
  await review(api, 'for another audience', `plain0.${password}`, ['a']);
});

compare('ServiceAccounts can discover the issuer and its keys', async (api, server) => {
  const headers = bearer(await issue(api, {}));
  const { body } = await stranger(server).get('/.well-known/openid-configuration', headers);
  // Upstream's own key is RSA here.
  api.note('configuration', {
    ...body,
    jwks_uri: body.jwks_uri.replace(server.url, ''),
    id_token_signing_alg_values_supported: body.id_token_signing_alg_values_supported[0],
  });
  const answer = await stranger(server).get('/openid/v1/jwks', { ...headers, accept: '*/*' });
  const key = JSON.parse(answer.bytes).keys.find(({ x }) => x === publicKey.export({ format: 'jwk' }).x);
  api.note('keys', {
    type: answer.headers['content-type'],
    cache: answer.headers['cache-control'],
    ...key,
    x: undefined,
    y: undefined,
    kid: undefined,
  });
  await review(api, 'named by that id', signed(claimsOf(await issue(api, {})), { alg: 'ES256', kid: key.kid }));
  api.note('anonymous', (await stranger(server).get('/openid/v1/jwks')).status);
});
