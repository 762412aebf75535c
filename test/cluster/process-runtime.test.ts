import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { readAccess } from '../../src/client/http/access.ts';
import { createAuthority, issueServingCertificate } from '../../src/pki/certificates.ts';
import { allProcesses } from '../../src/runtime/process/tree.ts';
import { COMMAND, launchCoracle } from '../../tools/launch.ts';
import { connect } from '../../tools/upstream/connection.ts';
import { describeHostProcesses, podNamed, STAY, scriptPod } from '../harness/lab.ts';
import { run, scratchFolder, succeed } from '../harness/programs.ts';
import { runningCluster } from '../harness/running-cluster.ts';
import { pod } from '../harness/workloads.ts';

const PODS = '/api/v1/namespaces/default/pods';
const stateOf = ({ status }) => status.containerStatuses?.[0] ?? { state: {}, lastState: {} };
const ended = (each) => stateOf(each).state.terminated;
const nodeScript = (source, fields) => ({ command: [process.execPath, '-e', source], ...fields });

function talkTo({ kubeconfig }) {
  const connection = connect(kubeconfig);
  onTestFinished(() => connection.close());
  return async (path, body) => String((await connection.send(body ? 'POST' : 'GET', path, body)).body);
}

const commandLines = () =>
  allProcesses().map(({ pid }) => {
    try {
      return fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8');
    } catch {
      return '';
    }
  });

describeHostProcesses('the process runtime', () => {
  test("a pod's proxy passes on an upgrade, and the bytes that follow it", async () => {
    const cluster = await runningCluster({ runtime: 'process' });
    const server = `
      http.createServer((_, response) => response.end()).on('upgrade', (_, socket) => {
        socket.write('HTTP/1.1 101 Switching Protocols\\r\\nConnection: Upgrade\\r\\nUpgrade: echo\\r\\n\\r\\nfirst ');
        socket.once('data', (bytes) => socket.end(bytes));
      }).listen(8080, process.env.POD_IP);
      process.on('SIGTERM', () => process.exit());`;
    const env = [{ name: 'POD_IP', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } }];
    const readinessProbe = { httpGet: { port: 8080 }, periodSeconds: 1 };
    await cluster.client.resource('v1', 'Pod').create(pod('echo', {}, nodeScript(server, { env, readinessProbe })));
    await cluster.waitFor(podNamed('echo'), 'Ready', { timeout: '20s' });

    const { server: origin, ca, cert, key } = readAccess(cluster.kubeconfig);
    const headers = { connection: 'Upgrade', upgrade: 'echo' };
    const request = https.get(`${origin}${PODS}/echo:8080/proxy/`, { ca, cert, key, headers });
    const [response, socket, head] = await once(request, 'upgrade');
    socket.write('second');
    expect([response.headers.upgrade, `${head}${await text(socket)}`]).toEqual(['echo', 'first second']);
  });

  test('a webhook and a Service reach a pod, and gRPC and TCP probes pass', async () => {
    const cluster = await runningCluster({ runtime: 'process' });
    const api = (kind, version = 'v1') => cluster.client.resource(version, kind);
    const authority = createAuthority();
    const serving = issueServingCertificate(authority, 'hook', ['hook.default.svc']);
    await api('Secret').create({ metadata: { name: 'tls' }, stringData: serving });
    const server = `
      const read = (name) => fs.readFileSync('/tmp/serving-certs/' + name);
      https.createServer({ cert: read('cert'), key: read('key') }, async (request, response) => {
        const review = await require('stream/consumers').json(request);
        response.setHeader('content-type', 'application/json');
        response.end(JSON.stringify({ ...review, response: { uid: review.request.uid, allowed: false, status: { message: 'from the pod' } } }));
      }).listen(9443, process.env.POD_IP);
      http.createServer((_, response) => response.end('page')).listen(8080, process.env.POD_IP);
      http2.createServer().on('stream', (stream) => {
        stream.respond({ 'content-type': 'application/grpc' }, { waitForTrailers: true });
        stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': 0 })).end(Buffer.of(0, 0, 0, 0, 2, 8, 1));
      }).listen(9000, process.env.POD_IP);
      process.on('SIGTERM', () => process.exit());`;
    const container = nodeScript(server, {
      env: [{ name: 'POD_IP', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } }],
      volumeMounts: [{ name: 'tls', mountPath: '/tmp/serving-certs' }],
      startupProbe: { tcpSocket: { port: 9443 }, periodSeconds: 1, failureThreshold: 20 },
      readinessProbe: { grpc: { port: 9000 }, periodSeconds: 1 },
    });
    await api('Pod').create(
      scriptPod('hook', '', { volumes: [{ name: 'tls', secret: { secretName: 'tls' } }] }, container),
    );
    const ports = [
      { name: 'tls', port: 443, targetPort: 9443 },
      { name: 'plain', port: 8080 },
    ];
    await api('Service').create({ metadata: { name: 'hook' }, spec: { selector: { app: 'hook' }, ports } });
    await cluster.waitFor(podNamed('hook'), 'Ready', { timeout: '20s' });
    await cluster.settled();

    const client = nodeScript("fetch('http://hook:8080').then((answer) => answer.text()).then(console.log)");
    await api('Pod').create(pod('client', { restartPolicy: 'Never' }, client));
    await cluster.waitFor(podNamed('client'), ended);
    expect(await talkTo(cluster)(`${PODS}/client/log`)).toBe('page\n');
    const rules = [
      {
        apiGroups: [''],
        apiVersions: ['v1'],
        operations: ['CREATE', 'CONNECT'],
        resources: ['configmaps', 'pods/exec'],
      },
    ];
    const clientConfig = { service: { namespace: 'default', name: 'hook' }, caBundle: btoa(authority.cert) };
    const webhooks = [
      { name: 'a.example.com', rules, clientConfig, sideEffects: 'None', admissionReviewVersions: ['v1'] },
    ];
    await api('ValidatingWebhookConfiguration', 'admissionregistration.k8s.io/v1').create({
      metadata: { name: 'a' },
      webhooks,
    });
    await expect(api('ConfigMap').create({ metadata: { name: 'a' } })).rejects.toThrow(
      'denied the request: from the pod',
    );
    expect(await talkTo(cluster)(`${PODS}/hook/exec?command=true&stdout=true`)).toContain('from the pod');
  });

  test('a back-off grows to five minutes, with the end of the log as the message', async () => {
    const cluster = await runningCluster({ runtime: 'process' });
    const container = { terminationMessagePolicy: 'FallbackToLogsOnError' };
    await cluster.client
      .resource('v1', 'Pod')
      .create(scriptPod('operator', 'echo leader election lost; exit 1', {}, container));
    for (const [index, delay] of ['10s', '20s', '40s', '1m20s', '2m40s', '5m0s', '5m0s'].entries()) {
      const isWaiting = (each) => stateOf(each).restartCount === index + 1 && stateOf(each).state.waiting;
      const { state, lastState } = stateOf(await cluster.waitFor(podNamed('operator'), isWaiting));
      expect(state.waiting.message).toMatch(`back-off ${delay} restarting`);
      expect(lastState.terminated).toMatchObject({ exitCode: 1, reason: 'Error', message: 'leader election lost\n' });
      await cluster.clock.advance(delay);
    }
  });

  test('a token is replaced before it expires', async () => {
    const cluster = await runningCluster({ runtime: 'process' });
    const script =
      'cd /var/run/secrets/*/serviceaccount; cp token ~/first; echo copied; while cmp -s token ~/first; do sleep 0.1; done';
    await cluster.client.resource('v1', 'Pod').create(scriptPod('holder', script, { restartPolicy: 'Never' }));
    await expect.poll(() => talkTo(cluster)(`${PODS}/holder/log`), { timeout: 10_000 }).toBe('copied\n');
    await cluster.clock.advance('50m');
    expect(ended(await cluster.waitFor(podNamed('holder'), ended)).exitCode).toBe(0);
  });

  test('a link cannot lead a subPath out, a container needs a command, and logs rotate', async () => {
    const dataDir = scratchFolder();
    const cluster = await runningCluster({ runtime: 'process', dataDir });
    const pods = cluster.client.resource('v1', 'Pod');
    const mount = (subPath) => ({ volumeMounts: [{ name: 'a', mountPath: '/a', subPath }] });
    const initContainers = scriptPod('', `ln -s ${dataDir} /a/out`, {}, { name: 'init', ...mount() }).spec.containers;
    await pods.create(
      scriptPod('escape', STAY, { initContainers, volumes: [{ name: 'a', emptyDir: {} }] }, mount('out/new')),
    );
    await pods.create(pod('idle'));
    await pods.create(
      scriptPod('chatty', 'yes $(printf %0999d 0) | head -c 50000000; echo; echo end', { restartPolicy: 'Never' }),
    );
    const reasonOf = async (name) =>
      stateOf(await cluster.waitFor(podNamed(name), (each) => stateOf(each).state.waiting?.message)).state.waiting;
    expect((await reasonOf('escape')).message).toContain('failed to prepare subPath');
    expect(await reasonOf('idle')).toMatchObject({
      reason: 'CreateContainerError',
      message: expect.stringContaining('no command specified'),
    });
    const { metadata } = await cluster.waitFor(podNamed('chatty'), ended);
    const logs = `${dataDir}/nodes/node-1/pods/${metadata.uid}/logs/app`;
    const bytes = fs.readdirSync(logs).reduce((sum, name) => sum + fs.statSync(`${logs}/${name}`).size, 0);
    expect([
      fs.existsSync(`${dataDir}/new`),
      bytes < 21 << 20,
      await talkTo(cluster)(`${PODS}/chatty/log?tailLines=1`),
    ]).toEqual([false, true, 'end\n']);
  });

  test('no process outlives kill -9, and a restart counts the loss', async () => {
    const flags = ['--runtime', 'process', '--data-dir', scratchFolder()];
    const mark = `${Math.random() + 600}`;
    const count = () => commandLines().filter((line) => line === `sleep\0${mark}\0`).length;
    let cluster = await launchCoracle(flags);
    onTestFinished(() => cluster.stop());
    await talkTo(cluster)(PODS, scriptPod('daemon', `setsid sleep ${mark} & exec sleep ${mark}`));
    await expect.poll(count, { timeout: 10_000 }).toBe(2);
    await expect.poll(() => talkTo(cluster)(`${PODS}/daemon`)).toContain('"running"');
    await cluster.stop('SIGKILL');
    await expect.poll(count).toBe(0);
    cluster = await launchCoracle(flags);
    await expect
      .poll(async () => stateOf(JSON.parse(await talkTo(cluster)(`${PODS}/daemon`))), { timeout: 10_000 })
      .toMatchObject({ restartCount: 1, ready: true, lastState: { terminated: { exitCode: 255, reason: 'Unknown' } } });
  });
});

test('a node joins only the pinned cluster, and answers only those who may ask', async () => {
  const cluster = await runningCluster({ nodes: 0 });
  const [, ...joinConfiguration] = (
    await succeed(process.execPath, [COMMAND, 'node', 'invite', '--kubeconfig', cluster.kubeconfigPath])
  )
    .trim()
    .split(' ');
  const flags = ['--name', 'far', '--runtime', 'simulated', '--port', '0', '--data-dir', scratchFolder()];
  const refused = await run(process.execPath, [
    COMMAND,
    ...joinConfiguration.with(-1, `sha256:${'0'.repeat(64)}`),
    ...flags,
  ]);
  expect(refused).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('its certificate authority is not sha256:000'),
  });
  const agent = spawn(process.execPath, [COMMAND, ...joinConfiguration, ...flags]);
  onTestFinished(() => agent.kill('SIGKILL'));
  await once(agent.stdout, 'data');
  await cluster.client
    .resource('v1', 'Pod')
    .create({ ...pod('web'), metadata: { name: 'web', annotations: { 'coracle/log': 'hello' } } });
  await cluster.waitFor(podNamed('web'), 'Ready');
  expect(await talkTo(cluster)(`${PODS}/web/log`)).toBe('hello\n');

  const { Port: port } = (await cluster.client.resource('v1', 'Node').get({ name: 'far' })).status.daemonEndpoints
    .kubeletEndpoint;
  const { status } = await cluster.client
    .resource('v1', 'ServiceAccount')
    .subresource('token')
    .create({ name: 'default' }, {});
  const ask = async (headers) =>
    (
      await once(https.get({ host: '127.0.0.1', port, path: '/pods', headers, rejectUnauthorized: false }), 'response')
    )[0].resume().statusCode;
  expect([await ask({}), await ask({ authorization: `Bearer ${status.token}` })]).toEqual([401, 403]);
  agent.kill();
  expect(await once(agent, 'exit')).toEqual([0, null]);
});

test('a runtime that cannot be reached is named', async () => {
  const criEndpoint = `${scratchFolder()}/absent.sock`;
  await expect(runningCluster({ runtime: 'cri', criEndpoint })).rejects.toThrow(
    /cannot use the container runtime at .*absent.sock|no IPv4 address/,
  );
});
