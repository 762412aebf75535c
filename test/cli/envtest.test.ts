// Starts the stand-ins step by step as controller-runtime's envtest does.
import { spawn } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { kubeconfigText } from '../../src/cluster/kubeconfig.ts';
import { createAuthority, issueClientCertificate, issueServingCertificate } from '../../src/pki/certificates.ts';
import { COMMAND } from '../../tools/launch.ts';
import { connect } from '../../tools/upstream/connection.ts';
import { freePort } from '../../tools/upstream/start.ts';
import { define, version } from '../compare/definitions.ts';
import { run, scratchFolder, succeed } from '../harness/programs.ts';
import { openSession } from '../harness/session.ts';
import { converting, patchOf, webhookServer } from '../harness/webhook-server.ts';

const hooks = await webhookServer();
const patiently = { timeout: 20_000 };

async function writeStandIns(...flags) {
  const folder = path.join(scratchFolder(), "it's here");
  expect(await succeed(process.execPath, [COMMAND, 'envtest', '--dir', folder, ...flags])).toBe(`${folder}\n`);
  return folder;
}

function launch(file, args) {
  const child = spawn(file, args, { stdio: ['ignore', 'ignore', 'pipe'] });
  onTestFinished(() => child.kill('SIGKILL'));
  const program = {
    errors: '',
    stop: async () => child.kill('SIGTERM') && (await once(child, 'close'))[0],
    pid: child.pid,
  };
  child.stderr.on('data', (chunk) => {
    program.errors += chunk;
  });
  return program;
}

async function startEtcd(assets) {
  const [url, peer] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
  const flags = [
    `--advertise-client-urls=${url}`,
    `--data-dir=${scratchFolder()}`,
    `--listen-client-urls=${url}`,
    `--listen-peer-urls=${peer}`,
  ];
  const etcd = launch(path.join(assets, 'etcd'), flags);
  await expect.poll(async () => (await fetch(`${url}/health`)).status, patiently).toBe(200);
  return Object.assign(etcd, { url });
}

/** Gives a function that starts the API server, and one that connects to it as some user. */
async function prepareApiServer(assets, etcd) {
  const [folder, port] = [scratchFolder(), await freePort()];
  const [servingCa, clientCa] = [createAuthority(), createAuthority()];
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

  const as = (commonName, ...organizations) => {
    const user = issueClientCertificate(clientCa, { commonName, organizations });
    const connection = connect(kubeconfigText(`https://127.0.0.1:${port}`, servingCa.cert, user), {
      anonymous: !commonName,
    });
    onTestFinished(connection.close);
    return openSession(connection, 'default').api;
  };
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
  return { start, as };
}

test('a suite runs with webhooks, through a restart, and stops with watches open', { timeout: 90_000 }, async () => {
  const assets = await writeStandIns();
  expect(await succeed(path.join(assets, 'etcd'), ['--help'])).not.toContain('--unsafe-no-fsync');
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
    'A=true',
    '--enable-admission-plugins=AlwaysPullImages,NodeRestriction',
  );
  api = as('admin', 'system:masters');
  expect((await api.get(`${things.replace('/v1/', '/v2/')}/a`)).body.spec).toEqual({ size: 1, in: `${group}/v2` });
  expect(second.errors).toMatch(
    /--enable-admission-plugins=AlwaysPullImages is not supported[\s\S]*--feature-gates is not supported/,
  );

  await api.watch(`${things}?watch=1`);
  expect([await second.stop(), await etcd.stop()]).toEqual([0, 0]);
  for (const { pid } of [first, second, etcd]) expect(() => process.kill(pid, 0)).toThrow('ESRCH');
});

test('controllers run when they are named', async () => {
  const assets = await writeStandIns('--controllers', 'namespace');
  const { start, as } = await prepareApiServer(assets, await startEtcd(assets));
  await start();
  const api = as('admin', 'system:masters');
  await api.post('/api/v1/namespaces', { metadata: { name: 'a' } });
  await api.delete('/api/v1/namespaces/a');
  await api.until('/api/v1/namespaces/a', (_, status) => status === 404);
  expect((await api.get('/api/v1/serviceaccounts')).body.items).toEqual([]);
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
