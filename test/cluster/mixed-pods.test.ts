import fs from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { partsOf } from '../../src/cluster/assemble.ts';
import { checkOptions } from '../../src/cluster/check-options.ts';
import { startCluster } from '../../src/cluster/index.ts';
import { describeHostProcesses, podNamed } from '../harness/lab.ts';
import { scratchFolder } from '../harness/programs.ts';
import { runningCluster } from '../harness/running-cluster.ts';

const SERVER = `
  const token = fs.existsSync('/var/run/secrets/kubernetes.io/serviceaccount/token');
  console.log('serving', process.argv[1], token, process.env.KUBERNETES_SERVICE_HOST);
  http.createServer((_, response) => response.end('page')).listen(18080, process.env.POD_IP);
  process.on('SIGTERM', () => process.exit());`;
const CLIENT = `
  const get = (host) => fetch('http://' + host + ':18081').then((answer) => answer.text());
  const host = process.env.OPERATOR_SERVICE_HOST;
  dns.promises.lookup('operator').then(async ({ address }) => {
    if (host.startsWith('127.') && address === host) console.log(await get('operator'));
  });`;
const images = { operator: [process.execPath, '-e', SERVER], client: [process.execPath, '-e', CLIENT] };

const operator = (fields = {}) => ({
  metadata: { name: 'operator', labels: { app: 'operator' } },
  spec: {
    // Process 1 takes no notice of a signal that comes before its handler.
    terminationGracePeriodSeconds: 1,
    initContainers: [{ name: 'setup', image: 'setup', command: ['false'] }],
    containers: [
      {
        name: 'manager',
        image: 'operator:1',
        command: ['/manager', 'flag'],
        env: [{ name: 'POD_IP', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } }],
        readinessProbe: { httpGet: { port: 18080 }, periodSeconds: 1 },
        ...fields,
      },
      { name: 'proxy', image: 'proxy', command: ['false'], readinessProbe: { tcpSocket: { port: 1 } } },
    ],
  },
});
const plain = (name, image, spec = {}) => ({
  metadata: { name, labels: { app: name } },
  spec: { containers: [{ name, image, command: ['false'] }], ...spec },
});
const service = (name) => ({
  metadata: { name },
  spec: { selector: { app: name }, ports: [{ port: 18081, targetPort: 18080 }] },
});
const kindsOf = ({ status }) =>
  [...(status.initContainerStatuses ?? []), ...status.containerStatuses].map((each) => each.containerID?.split(':')[0]);
const isReallyReady = (pod) => kindsOf(pod).includes('process') && pod.status.containerStatuses[0].ready;
const SLOW = { timeout: '20s' };

describeHostProcesses('real and simulated pods together', () => {
  test('mapped containers run, also from a snapshot that was taken without them, and the rest are simulated', async () => {
    const base = await runningCluster();
    for (const pod of [operator(), plain('db', 'postgres')]) await base.client.resource('v1', 'Pod').create(pod);
    await base.client.resource('v1', 'Service').create(service('operator'));
    await base.settled();
    const before = await base.client.resource('v1', 'Pod').get({ name: 'db' });

    await using cluster = await startCluster({ from: await base.snapshot(), images });
    const pods = cluster.client.resource('v1', 'Pod');
    const agent = partsOf(cluster).components.node('node-1');
    const logOf = async (pod, name, options = {}) => text(await agent.logs(pod, name, options, AbortSignal.abort()));
    const running = await cluster.waitFor(podNamed('operator'), isReallyReady, SLOW);
    expect(kindsOf(running)).toEqual(['simulated', 'process', 'simulated']);
    expect(running.status.podIP).toMatch(/^127\./);
    await cluster.waitFor(podNamed('operator'), 'Ready');
    expect((await pods.get({ name: 'db' })).status).toEqual(before.status);
    await expect(agent.forward(before, AbortSignal.abort())).rejects.toThrow('pod db is simulated');
    await expect(agent.command(running, 'proxy', {}, AbortSignal.abort())).rejects.toThrow('container proxy of pod');

    await cluster.settled();
    await pods.create(plain('client', 'client', { restartPolicy: 'Never' }));
    const client = await cluster.waitFor(podNamed('client'), ({ status }) => status.phase === 'Succeeded', SLOW);
    expect(await logOf(client, 'client')).toBe('page\n');

    await agent.kill(running, 'manager');
    const restarted = await cluster.waitFor(
      podNamed('operator'),
      (pod) => pod.status.containerStatuses[0].restartCount > 0,
    );
    expect(await logOf(restarted, 'manager', { previous: true })).toBe('serving flag true 127.0.0.1\n');
    await cluster.restore(await cluster.snapshot());
    const restored = await cluster.waitFor(
      podNamed('operator'),
      (pod) => pod.status.containerStatuses[0].restartCount > 1,
    );
    expect(restored.status.containerStatuses[1]).toEqual(restarted.status.containerStatuses[1]);
    await expect(cluster.fork()).rejects.toThrow('a cluster with images cannot be forked');
  });

  test("a pod's spec starts no program but the mapped one", async () => {
    const cluster = await runningCluster({ images });
    const pods = cluster.client.resource('v1', 'Pod');
    const marker = path.join(scratchFolder(), 'ran');
    const exec = { command: ['touch', marker] };
    const fields = { command: exec.command, readinessProbe: { exec }, lifecycle: { postStart: { exec } } };
    await pods.create(operator({ ...fields, workingDir: '/of/the/image' }));
    await cluster.waitFor(podNamed('operator'), 'Ready', SLOW);
    const containers = [{ name: 'manager', image: 'other' }];
    await pods.patch({ name: 'operator' }, { spec: { containers } }, { type: 'strategic' });
    await cluster.waitFor(podNamed('operator'), (pod) => !kindsOf(pod).includes('process'), SLOW);
    expect(fs.existsSync(marker)).toBe(false);
  });

  test('a process that finds its port taken gets an Event that says why', async () => {
    const twice =
      "const one = net.createServer().listen(0, '127.0.0.1', () => net.createServer().listen(one.address().port, '127.0.0.1'))";
    const cluster = await runningCluster({ images: { twice: [process.execPath, '-e', twice] } });
    await cluster.client.resource('v1', 'Pod').create(plain('a', 'twice', { restartPolicy: 'Never' }));
    const events = () => cluster.client.resource('v1', 'Event').list({ fieldSelector: 'reason=PortInUse' });
    await expect.poll(async () => (await events()).items, { timeout: 20_000 }).toHaveLength(1);
  });

  test('on the process runtime a rule simulates a pod, which is never dialled', async () => {
    const simulate = [{ image: 'postgres' }, { image: 'proxy' }];
    const cluster = await runningCluster({ runtime: 'process', images, simulate });
    const api = (kind, version = 'v1') => cluster.client.resource(version, kind);
    await api('Pod').create(plain('db', 'postgres', { hostNetwork: true }));
    await api('Pod').create(plain('real', 'other', { restartPolicy: 'Never' }));
    await api('Pod').create(operator());
    await api('Service').create(service('db'));
    const db = await cluster.waitFor(podNamed('db'), 'Ready');
    expect([kindsOf(db), db.status.podIP]).toEqual([['simulated'], expect.stringMatching(/^10\./)]);
    await cluster.waitFor(podNamed('real'), ({ status }) => status.phase === 'Failed', SLOW);
    expect(kindsOf(await cluster.waitFor(podNamed('operator'), 'Ready', SLOW))).toEqual([
      'simulated',
      'process',
      'simulated',
    ]);

    await cluster.settled();
    const rules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['secrets'] }];
    const clientConfig = { service: { namespace: 'default', name: 'db', port: 18081 } };
    await api('ValidatingWebhookConfiguration', 'admissionregistration.k8s.io/v1').create({
      metadata: { name: 'db' },
      webhooks: [{ name: 'a.example.com', rules, clientConfig, sideEffects: 'None', admissionReviewVersions: ['v1'] }],
    });
    await expect(api('Secret').create({ metadata: { name: 'a' } })).rejects.toThrow(
      'no pod really serves this Service',
    );
  });
});

test.each([
  [{ runtime: 'cri' }, 'cannot be used with runtime cri'],
  [{ apiOnly: true }, 'cannot be used with images'],
  [{ store: 'etcd', etcdServers: ['http://127.0.0.1:1'] }, 'runs only simulated nodes'],
])('images is refused with %j', (options, message) => {
  expect(() => checkOptions({ ...options, images })).toThrow(message);
});
