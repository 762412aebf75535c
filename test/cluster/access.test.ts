import { generateKeyPairSync } from 'node:crypto';
import { load } from 'js-yaml';
import { expect, onTestFinished, test } from 'vitest';
import { assembleCluster } from '../../src/cluster/assemble.ts';
import { userKubeconfig } from '../../src/cluster/kubeconfig.ts';
import { createAuthority } from '../../src/pki/certificates.ts';
import { connect } from '../../tools/upstream/connection.ts';
import { bearer, binding, RBAC, rule, stranger, WHO_AM_I } from '../harness/access.ts';
import { scratchFolder } from '../harness/programs.ts';

const NAMESPACES = '/api/v1/namespaces';

async function start(settings) {
  const cluster = await assembleCluster({ apiOnly: true, freeze: true, ...settings });
  onTestFinished(cluster.stop);
  return cluster;
}

async function send(kubeconfig, ...request) {
  const connection = connect(kubeconfig);
  const { status, body } = await connection.send(...request).finally(connection.close);
  return { status, body: JSON.parse(body) };
}

async function newToken({ client }) {
  const accounts = client.resource('v1', 'ServiceAccount');
  await accounts.create({ metadata: { name: 'robot' } });
  return (await accounts.subresource('token').create({ name: 'robot' }, {})).status.token;
}

test('a user has what a binding gives, from the moment that it is made', async () => {
  const cluster = await start();
  const jane = cluster.kubeconfigFor({ user: 'jane', groups: ['dev'] });
  expect((await send(jane, 'GET', NAMESPACES)).status).toBe(403);
  await cluster.client
    .resource(RBAC, 'ClusterRoleBinding')
    .create(binding('dev', 'ClusterRole', 'view', [{ kind: 'Group', name: 'dev' }]));
  expect((await send(jane, 'GET', NAMESPACES)).status).toBe(200);
});

test('names stay text in the kubeconfig and the certificate', async () => {
  const cluster = await start();
  for (const user of [
    '007',
    'null',
    'a: "b" #\\',
    'x,O=system:masters',
    '/O=system:masters+CN=a',
    ' Zoë \u2028😀',
    'a'.repeat(300),
  ]) {
    const kubeconfig = cluster.kubeconfigFor({ user, groups: [user, 'b'] });
    expect(load(kubeconfig)['current-context']).toBe(`${user}@coracle`);
    const { userInfo } = (await send(kubeconfig, 'POST', WHO_AM_I, {})).body.status;
    expect(userInfo).toMatchObject({ username: user, groups: [user, 'b', 'system:authenticated'] });
  }
  for (const bad of [{}, { user: '' }, { user: 'a\0b' }, { user: 'a', groups: 'b' }, { user: 'a', groups: [''] }])
    expect(() => cluster.kubeconfigFor(bad)).toThrow(TypeError);
});

test('a certificate counts only if its authority is trusted', async () => {
  const trusted = createAuthority();
  const other = createAuthority();
  const cluster = await start({ auth: { clientCa: trusted.cert } });
  const ca = atob(load(cluster.kubeconfig).clusters[0].cluster['certificate-authority-data']);
  const from = (authority) => userKubeconfig(cluster.url, ca, authority, { user: 'a', groups: ['system:masters'] });
  expect((await send(from(trusted), 'GET', NAMESPACES)).status).toBe(200);
  expect((await send(cluster.kubeconfig, 'GET', NAMESPACES)).status).toBe(200);
  expect(await send(from(other), 'GET', '/version')).toMatchObject({ status: 401, body: { reason: 'Unauthorized' } });
});

test('a token outlives a restart, and is worth nothing to another cluster', async () => {
  const dataDir = scratchFolder();
  const first = await start({ dataDir });
  const headers = bearer(await newToken(first));
  await first.stop();
  expect((await stranger(await start({ dataDir })).post(WHO_AM_I, {}, headers)).status).toBe(201);
  expect((await stranger(await start()).post(WHO_AM_I, {}, headers)).status).toBe(401);
});

test('settings choose the signing key, issuer and audiences', async () => {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const serviceAccountSigningKey = privateKey.export({ type: 'pkcs1', format: 'pem' });
  const cluster = await start({
    auth: { serviceAccountSigningKey, serviceAccountIssuers: ['https://a/', 'b'], apiAudiences: ['api'] },
  });
  const token = await newToken(cluster);
  const [header, claims] = token.split('.', 2).map((part) => JSON.parse(Buffer.from(part, 'base64url')));
  expect([header.alg, claims.iss, claims.aud]).toEqual(['RS256', 'https://a/', ['api']]);
  expect((await stranger(cluster).post(WHO_AM_I, {}, bearer(token))).status).toBe(201);
});

test('a token file names users, and strangers can be shut out', async () => {
  const tokenFile = 'one,ann,1,"a,""b"""\r\n\ntwo,bob,\n';
  const api = stranger(await start({ auth: { tokenFile, anonymous: false } }));
  const who = async (token) => (await api.post(WHO_AM_I, {}, bearer(token))).body.status.userInfo;
  expect(await who('one')).toEqual({ username: 'ann', uid: '1', groups: ['a', '"b"', 'system:authenticated'] });
  expect(await who('two')).toEqual({ username: 'bob', groups: ['system:authenticated'] });
  expect((await api.get('/healthz')).status).toBe(401);
});

test('malformed settings stop the start', async () => {
  await expect(start({ auth: { tokenFile: 'a,b,c\nd,e' } })).rejects.toThrow('line 2 of the token file');
  await expect(start({ auth: { tokenFile: 'a,b,"c' } })).rejects.toThrow('misplaced quote');
  await expect(start({ auth: { serviceAccountKeys: ['nothing'] } })).rejects.toThrow('no PEM key');
});

test('the authorization modes that need no roles', async () => {
  const open = await start({ auth: { authorizationModes: ['AlwaysAllow'] } });
  expect((await send(open.kubeconfigFor({ user: 'a' }), 'GET', `/apis/${RBAC}/clusterroles`)).body.items).toEqual([]);
  const shut = await start({ auth: { authorizationModes: ['AlwaysDeny'] } });
  expect((await send(shut.kubeconfigFor({ user: 'a' }), 'GET', '/version')).body.message).toMatch(
    /: Everything is forbidden\.$/,
  );
});

test('a role that multiplies out to billions of permissions is refused unexamined', async () => {
  const cluster = await start();
  await cluster.client.resource(RBAC, 'RoleBinding').create(binding('ann', 'ClusterRole', 'admin'));
  const words = Array.from({ length: 2000 }, (_, index) => `w${index}`);
  const role = {
    metadata: { name: 'huge' },
    rules: [rule(words.join(' '), '', words.join(' '), { resourceNames: words })],
  };
  const { body } = await send(
    cluster.kubeconfigFor({ user: 'ann' }),
    'POST',
    `/apis/${RBAC}/namespaces/default/roles`,
    role,
  );
  expect(body.message).toContain('more than 50000 permissions');
});
