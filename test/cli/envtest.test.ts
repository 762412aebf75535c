// Starts the stand-ins step by step as controller-runtime's envtest does.

import { spawn } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import https from 'node:https';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { kubeconfigText } from '../../src/cluster/kubeconfig.ts';
import { createAuthority, issueClientCertificate, issueServingCertificate } from '../../src/pki/certificates.ts';
import { COMMAND } from '../../tools/launch.ts';
import { connect } from '../../tools/upstream/connection.ts';
import { freePort } from '../../tools/upstream/start.ts';
import { define, version } from '../compare/definitions.ts';
import { run, scratchFolder, succeed } from '../harness/programs.ts';
import { openSession } from '../harness/session.ts';
import { isWindows, testIf } from '../harness/systems.ts';
import { converting, patchOf, webhookServer } from '../harness/webhook-server.ts';

const test = testIf(!isWindows, 'it runs the shell scripts; test/windows has the others');
const hooks = await webhookServer();
const patiently = { timeout: 20_000 };

async function writeStandIns(...flags) {
  const folder = path.join(scratchFolder(), "it's here");
  expect(await succeed(process.execPath, [COMMAND, 'envtest', '--dir', folder, ...flags])).toBe(`${folder}\n`);
  return folder;
}

function launch(file, args) {
  const child = spawn(file, args, { stdio: ['ignore', 'pipe', 'pipe'] });
  onTestFinished(() => child.kill('SIGKILL'));
  const program = {
    output: '',
    errors: '',
    stop: async () => child.kill('SIGTERM') && (await once(child, 'close'))[0],
    pid: child.pid,
  };
  child.stderr.on('data', (chunk) => {
    program.errors += chunk;
  });
  child.stdout.on('data', (chunk) => {
    program.output += chunk;
  });
  return program;
}

async function startEtcd(assets, { dataDir = scratchFolder(), url = '' } = {}) {
  url ||= `http://127.0.0.1:${await freePort()}`;
  const peer = `http://127.0.0.1:${await freePort()}`;
  const flags = [
    `--advertise-client-urls=${url}`,
    `--data-dir=${dataDir}`,
    `--listen-client-urls=${url}`,
    `--listen-peer-urls=${peer}`,
  ];
  const etcd = launch(path.join(assets, 'etcd'), flags);
  await expect.poll(async () => (await fetch(`${url}/health`)).status, patiently).toBe(200);
  return Object.assign(etcd, { url, dataDir });
}

/** Gives a function that starts the API server, and one that connects to it as some user. */
async function prepareApiServer(assets, etcd) {
  const folder = scratchFolder();
  const port = await freePort();
  const servingCa = createAuthority();
  const clientCa = createAuthority();
  const serving = issueServingCertificate(servingCa, 'localhost', ['127.0.0.1']);
  const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const files = {
    'apiserver.crt': serving.cert,
    'apiserver.key': serving.key,
    'client-cert-auth-ca.crt': clientCa.cert,
    'sa-signer.crt': publicKey.export({ type: 'spki', format: 'pem' }),
    'sa-signer.key': privateKey.export({ type: 'pkcs1', format: 'pem' }),
  };
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(folder, name), text);
  const flags = `--allow-privileged=true --authorization-mode=RBAC --bind-address=127.0.0.1 --cert-dir=${folder}
    --client-ca-file=${folder}/client-cert-auth-ca.crt --disable-admission-plugins=ServiceAccount --etcd-servers=${etcd.url}
    --secure-port=${port} --service-account-issuer=https://127.0.0.1:${port}/ --service-account-key-file=${folder}/sa-signer.crt
    --service-account-signing-key-file=${folder}/sa-signer.key --service-cluster-ip-range=10.0.0.0/24`.split(/\s+/);

  const connectAs = (commonName, ...organizations) => {
    const user = issueClientCertificate(clientCa, { commonName, organizations });
    const connection = connect(kubeconfigText(`https://127.0.0.1:${port}`, servingCa.cert, user), {
      anonymous: !commonName,
    });
    onTestFinished(connection.close);
    return connection;
  };
  const as = (...user) => openSession(connectAs(...user), 'default').api;
  const start = async (...extra) => {
    const server = launch(path.join(assets, 'kube-apiserver'), [...flags, ...extra]);
    await expect
      .poll(
        () =>
          as('')
            .get('/healthz')
            .then(
              ({ status }) => status,
              () => 0,
            ),
        patiently,
      )
      .toBe(200);
    return server;
  };
  const refuse = (...extra) => run(path.join(assets, 'kube-apiserver'), [...flags, ...extra]);
  return { start, as, connectAs, refuse, flags };
}

test('a suite runs with webhooks, through a restart, and stops with watches open', { timeout: 90_000 }, async () => {
  const assets = await writeStandIns();
  expect(await succeed(path.join(assets, 'etcd'), ['--help'])).toContain('--unsafe-no-fsync');
  expect(await succeed(path.join(assets, 'kube-apiserver'), ['--help'])).not.toContain('--insecure-port');
  const etcd = await startEtcd(assets);
  const { start, as } = await prepareApiServer(assets, etcd);
  const first = await start();
  let api = as('admin', 'system:masters');
  expect((await api.get('/api/v1/namespaces/default')).status).toBe(200);

  const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const clientConfig = hooks.serve(
    'convert',
    converting((object) => ({ ...object, spec: { ...object.spec, in: object.apiVersion } })),
  );
  const conversion = { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions: ['v1'] } };
  const {
    path: things,
    thing,
    group,
  } = await define(
    api,
    [version('v1', { spec: open }), version('v2', { spec: open }, { storage: false })],
    {},
    { conversion },
  );
  const webhook = {
    name: 'default.example.com',
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    rules: [{ operations: ['CREATE'], apiGroups: [group], apiVersions: ['v1'], resources: ['things'] }],
    clientConfig: {
      ...hooks.serve('mutate', () => patchOf({ op: 'add', path: '/spec', value: { size: 1 } })),
      caBundle: hooks.leaf,
    },
  };
  await api.post('/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations', {
    metadata: { name: 'a' },
    webhooks: [webhook],
  });
  expect((await api.post(things, thing('a'))).body.spec).toEqual({ size: 1 });

  // No ServiceAccount is needed, nothing reacts, and other users need RBAC.
  const pod = await api.post(api.path('v1', 'pods'), {
    metadata: { name: 'a' },
    spec: { containers: [{ name: 'a', image: 'a' }] },
  });
  expect([pod.status, (await api.get(api.path('v1', 'serviceaccounts'))).body.items]).toEqual([201, []]);
  expect((await as('visitor').get(things)).status).toBe(403);

  await api.watch(`${things}?watch=1`);
  expect([await first.stop(), first.errors]).toEqual([0, '']);
  const second = await start(
    '--feature-gates',
    'WatchList=true,NodeLogQuery=true',
    '--runtime-config=apps/v1,api/alpha=false',
    '--v=2',
  );
  api = as('admin', 'system:masters');
  expect((await api.get(`${things.replace('/v1/', '/v2/')}/a`)).body.spec).toEqual({ size: 1, in: `${group}/v2` });

  await api.watch(`${things}?watch=1`);
  expect([await second.stop(), await etcd.stop()]).toEqual([0, 0]);
  for (const { pid } of [first, second, etcd]) expect(() => process.kill(pid, 0)).toThrow('ESRCH');
});

test('two API servers share one etcd, and outlive each other and its restart', { timeout: 90_000 }, async () => {
  const assets = await writeStandIns();
  const etcd = await startEtcd(assets);
  const servers = [await prepareApiServer(assets, etcd), await prepareApiServer(assets, etcd)];
  const [first] = await Promise.all(servers.map(({ start }) => start()));
  const [one, two] = servers.map(({ as }) => as('admin', 'system:masters'));
  const { path: things, thing } = await define(one, [version('v1', {})]);
  expect((await two.post(things, thing('a'))).status).toBe(201);
  expect((await one.get(`${things}/a`)).status).toBe(200);
  const service = (name) => ({
    metadata: { name },
    spec: { type: 'NodePort', ports: [{ port: 80, nodePort: 30_001 }] },
  });
  expect((await one.post(one.path('v1', 'services'), service('a'))).status).toBe(201);
  expect((await two.post(two.path('v1', 'services'), service('b'))).status).toBe(422);

  expect(await first.stop()).toBe(0);
  expect((await two.post(things, thing('b'))).status).toBe(201);
  expect(await etcd.stop()).toBe(0);
  await startEtcd(assets, etcd);
  const names = async () =>
    (await servers[1].as('admin', 'system:masters').get(things)).body.items.map(({ metadata }) => metadata.name);
  await expect.poll(names, patiently).toEqual(['a', 'b']);
});

test('a flag that would change an answer, and is not honoured, stops the start', { timeout: 90_000 }, async () => {
  const assets = await writeStandIns();
  const { refuse, flags } = await prepareApiServer(assets, await startEtcd(assets));
  for (const [flag, named = flag] of [
    ['--feature-gates=CBORServingAndStorage=true'],
    ['--feature-gates=Nothing=true', 'unrecognized feature gate: Nothing'],
    ['--runtime-config=api/alpha=true', 'storageversions'],
    ['--runtime-config=scheduling.k8s.io/v1=false'],
    ['--oidc-client-id=a', '--oidc-client-id'],
    ['--event-ttl=1s'],
    ['--kubelet-preferred-address-types=Hostname'],
    ['--authorization-mode=Webhook'],
    ['--enable-admission-plugins=ImagePolicyWebhook', 'ImagePolicyWebhook'],
  ])
    expect(await refuse(flag)).toMatchObject({ code: 1, stderr: expect.stringContaining(named) });
  expect((await run(path.join(assets, 'etcd'), ['--max-request-bytes=10'])).stderr).toContain('--max-request-bytes=10');
  expect((await run(path.join(assets, 'etcd'), ['--quota-backend-bytes=1000'])).stderr).toContain(
    '--quota-backend-bytes=1000',
  );
  // As under envtest, which discards what it says.
  const hidden = [
    '-c',
    '{ sh -c \'(exec "$@" 2>/dev/null); :\' sh "$@"; } 2>&1 | cat',
    'sh',
    path.join(assets, 'kube-apiserver'),
    ...flags,
    '--event-ttl=1s',
  ];
  if (process.platform === 'linux')
    expect(await succeed('sh', hidden)).toContain('coracle: kube-apiserver: not supported: --event-ttl=1s');
});

test('it signs its own certificate, and writes the audit log to its own output', async () => {
  const assets = await writeStandIns();
  expect(await succeed(path.join(assets, 'kube-apiserver'), ['--version'])).toBe('Kubernetes v1.34.3\n');
  const etcd = await startEtcd(assets);
  const folder = path.join(scratchFolder(), 'new');
  const port = await freePort();
  const policy = path.join(scratchFolder(), 'policy.yaml');
  fs.writeFileSync(
    policy,
    'apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Metadata, nonResourceURLs: [/version]}]',
  );
  const flags = [
    `--cert-dir=${folder}`,
    `--secure-port=${port}`,
    `--etcd-servers=${etcd.url}`,
    `--audit-policy-file=${policy}`,
    '--audit-log-path=-',
  ];
  const server = launch(path.join(assets, 'kube-apiserver'), flags);
  const ask = async () => {
    const ca = fs.readFileSync(path.join(folder, 'apiserver.crt'));
    return json((await once(https.get(`https://127.0.0.1:${port}/version`, { ca, agent: false }), 'response'))[0]);
  };
  await expect.poll(ask, patiently).toMatchObject({ compiler: 'coracle' });
  await expect.poll(() => server.output, patiently).toContain('"requestURI":"/version"');
});

test('a command runs on the stand-ins whatever its Makefile says, or fails', { timeout: 60_000 }, async () => {
  const binDir = scratchFolder();
  const etcd = `http://127.0.0.1:${await freePort()}`;
  const port = await freePort();
  const envtest = (...args) => run(process.execPath, [COMMAND, 'envtest', '--bin-dir', binDir, ...args]);
  expect((await envtest('--as', '1.34.1')).stdout).toMatch(/\/k8s\/1\.34\.1-\w+-\w+\n$/);
  expect(await envtest('--', 'true')).toMatchObject({ code: 1, stderr: expect.stringContaining('no API server ran') });
  const refused = await envtest('--', 'sh', '-c', '"$TEST_ASSET_KUBE_APISERVER" --oidc-client-id=a >/dev/null 2>&1');
  expect(refused.stderr).toContain('kube-apiserver: not supported: --oidc-client-id');
  const suite = `"$TEST_ASSET_ETCD" --listen-client-urls=${etcd} & "$TEST_ASSET_KUBE_APISERVER" --etcd-servers=${etcd} --secure-port=${port} &
    until [ -s "$CORACLE_ENVTEST_STARTS" ]; do sleep 0.1; done`;
  expect(await envtest('--', 'sh', '-c', suite)).toMatchObject({
    code: 0,
    stderr: 'coracle: 1 API server ran on Coracle\n',
  });
});

test("a write's events come before its answer", async () => {
  const assets = await writeStandIns();
  const { start, connectAs } = await prepareApiServer(assets, await startEtcd(assets));
  await start();
  const connection = connectAs('admin', 'system:masters');
  const pods = '/api/v1/namespaces/default/pods';
  const seen = [];
  const watch = connection.open('GET', `${pods}?watch=1`).on('error', () => {});
  await once(
    watch.on('data', (chunk) => seen.push(...String(chunk).match(/(?<="type":")[A-Z]+(?=")/g))),
    'response',
  );
  await connection.send(
    'POST',
    pods,
    JSON.stringify({ metadata: { name: 'a' }, spec: { containers: [{ name: 'a', image: 'a' }] } }),
  );
  expect(seen).toEqual(['ADDED']);
  await connection.send('DELETE', `${pods}/a`, '{}');
  expect(seen).toEqual(['ADDED', 'MODIFIED', 'DELETED']);
});

test('the stand-ins are of the release that is named, with the gates and switches of the suite', async () => {
  const assets = await writeStandIns('--kubernetes-version', '1.33');
  const { start, as } = await prepareApiServer(assets, await startEtcd(assets));
  await start('--feature-gates=MaxUnavailableStatefulSet=true', '--runtime-config=batch/v1=false');
  const api = as('admin', 'system:masters');
  expect((await api.get('/version')).body.gitVersion).toBe('v1.33.4');
  expect((await api.get('/apis/batch/v1')).status).toBe(404);
  const labels = { a: 'a' };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'a', image: 'a' }] } };
  const spec = {
    selector: { matchLabels: labels },
    template,
    updateStrategy: { rollingUpdate: { maxUnavailable: 2 } },
  };
  const { body } = await api.post('/apis/apps/v1/namespaces/default/statefulsets', { metadata: { name: 'a' }, spec });
  expect(body.spec.updateStrategy.rollingUpdate.maxUnavailable).toBe(2);
});

test('controllers run when they are named', async () => {
  const assets = await writeStandIns('--controllers', 'namespace');
  const { start, as } = await prepareApiServer(assets, await startEtcd(assets));
  await start();
  const api = as('admin', 'system:masters');
  await api.post('/api/v1/namespaces', { metadata: { name: 'a' } });
  await api.delete('/api/v1/namespaces/a');
  await api.until('/api/v1/namespaces/a', (_, status) => status === 404);
  expect((await api.get('/api/v1/namespaces/default/serviceaccounts')).body.items).toEqual([]);
  expect((await run(process.execPath, [COMMAND, 'envtest', '--dir', assets, '--controllers', 'x'])).stderr).toContain(
    'no controller "x"',
  );
});

test('a stand-in ends when its parent does', async () => {
  const url = `http://127.0.0.1:${await freePort()}`;
  const parent = launch('sh', [
    '-c',
    '"$0" "$1" 2>/dev/null & wait',
    path.join(await writeStandIns(), 'etcd'),
    `--listen-client-urls=${url}`,
  ]);
  const health = () =>
    fetch(`${url}/health`).then(
      ({ status }) => status,
      () => 'gone',
    );
  await expect.poll(health, patiently).toBe(200);
  await parent.stop();
  await expect.poll(health, patiently).toBe('gone');
});

test('real executables are not overwritten', async () => {
  const folder = scratchFolder();
  fs.writeFileSync(path.join(folder, 'kube-apiserver'), 'real');
  expect(await run(process.execPath, [COMMAND, 'envtest', '--dir', folder])).toMatchObject({ code: 1, stdout: '' });
  expect(fs.readdirSync(folder)).toEqual(['kube-apiserver']);
});
