import { once } from 'node:events';
import fs from 'node:fs';
import tls from 'node:tls';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { silentLog } from '../../src/base/log.ts';
import { readAccess } from '../../src/client/http/access.ts';
import { invite } from '../../src/cluster/join-token.ts';
import { joinCluster } from '../../src/cluster/joined-node.ts';
import { describeHostProcesses, podNamed, STAY, scriptPod, shell } from '../harness/lab.ts';
import { scratchFolder } from '../harness/programs.ts';
import { runningCluster } from '../harness/running-cluster.ts';

const SLOW = { timeout: '30s' };
const stateOf = ({ status }) => status.containerStatuses?.[0] ?? { state: {} };
const podsOf = ({ client }) => client.resource('v1', 'Pod');

describeHostProcesses('a node that has files', { timeout: 60_000 }, () => {
  const volumeMounts = [{ name: 'v', mountPath: '/m' }];

  test('makes no mount point through a link that leads out of a volume', async () => {
    const outside = scratchFolder();
    const cluster = await runningCluster({ runtime: 'process' });
    const initContainers = [shell('init', `ln -s ${outside}/made /m/link`, { volumeMounts })];
    const fields = { restartPolicy: 'Never', volumes: [{ name: 'v', emptyDir: {} }], initContainers };
    await podsOf(cluster).create(scriptPod('p', 'true', fields, { volumeMounts, terminationMessagePath: '/m/link' }));
    const ended = await cluster.waitFor(podNamed('p'), (pod) => stateOf(pod).state.terminated, SLOW);
    expect(stateOf(ended).state.terminated.message).toContain('leads out of its volume');
    expect(fs.readdirSync(outside)).toEqual([]);
  });

  test("writes and removes a pod's files without blocking the thread", async () => {
    const dataDir = scratchFolder();
    const cluster = await runningCluster({ runtime: 'process', dataDir });
    const spies = Object.keys(fs).flatMap((name) => (name.endsWith('Sync') && fs[name] ? vi.spyOn(fs, name) : []));
    onTestFinished(() => vi.restoreAllMocks());
    const mounts = { volumeMounts: [{ ...volumeMounts[0], subPath: 'a/b' }] };
    await podsOf(cluster).create(scriptPod('p', STAY, { volumes: [{ name: 'v', emptyDir: {} }] }, mounts));
    await cluster.waitFor(podNamed('p'), 'Ready', SLOW);
    await podsOf(cluster).delete({ name: 'p' });
    await expect.poll(() => fs.promises.readdir(`${dataDir}/nodes/node-1/pods`), { timeout: 20_000 }).toEqual([]);
    const files = spies.flatMap(({ mock }) => mock.calls.map(([file]) => String(file)));
    expect(files.filter((file) => file.startsWith(dataDir))).toEqual([]);
  });

  test('removes only what it made', async () => {
    const dataDir = scratchFolder();
    await (await runningCluster({ runtime: 'process', dataDir })).stop();
    const pods = `${dataDir}/nodes/node-1/pods`;
    const [shared, left] = ['1', '2'].map((digit) => `${digit.repeat(8)}-0000-4000-8000-000000000000`);
    for (const name of ['mine/logs', `${shared}/notes`, `${shared}/logs`, `${left}/logs`])
      fs.mkdirSync(`${pods}/${name}`, { recursive: true });
    await (await runningCluster({ runtime: 'process', dataDir })).settled();
    expect(fs.readdirSync(pods, { recursive: true }).sort()).toEqual([shared, `${shared}/notes`, 'mine', 'mine/logs']);
  });

  test.each([
    ['process', []],
    ['simulated', ['.hidden', 'folder']],
  ])('with the %s runtime, a recycled volume has %j', async (runtime, left) => {
    const folder = scratchFolder();
    fs.mkdirSync(`${folder}/folder`);
    for (const name of ['.hidden', 'folder/file']) fs.writeFileSync(`${folder}/${name}`, '');
    const cluster = await runningCluster({ runtime });
    const common = { accessModes: ['ReadWriteOnce'], storageClassName: 'manual' };
    const spec = { capacity: { storage: '1Gi' }, hostPath: { path: folder }, persistentVolumeReclaimPolicy: 'Recycle' };
    await cluster.client
      .resource('v1', 'PersistentVolume')
      .create({ metadata: { name: 'v' }, spec: { ...common, ...spec } });
    const claims = cluster.client.resource('v1', 'PersistentVolumeClaim');
    const reaches = (phase) =>
      cluster.waitFor(
        { apiVersion: 'v1', kind: 'PersistentVolume', name: 'v' },
        ({ status }) => status.phase === phase,
        SLOW,
      );
    await claims.create({ metadata: { name: 'c' }, spec: { ...common, resources: { requests: { storage: '1Gi' } } } });
    await reaches('Bound');
    await claims.delete({ name: 'c' });
    await reaches('Available');
    expect(fs.readdirSync(folder)).toEqual(left);
    await cluster.settled();
    expect((await podsOf(cluster).list()).items).toEqual([]);
  });

  test.each([
    ['simulated', 'process'],
    ['process', 'simulated'],
  ])('after %s, the %s runtime starts a pod afresh or fails it', async (before, after) => {
    const dataDir = scratchFolder();
    const first = await runningCluster({ runtime: before, dataDir });
    for (const restartPolicy of ['Always', 'Never']) {
      await podsOf(first).create(scriptPod(restartPolicy.toLowerCase(), STAY, { restartPolicy }));
      await first.waitFor(podNamed(restartPolicy.toLowerCase()), 'Ready', SLOW);
    }
    await first.stop();
    const second = await runningCluster({ runtime: after, dataDir });
    const always = await second.waitFor(podNamed('always'), (pod) => stateOf(pod).containerID?.startsWith(after), SLOW);
    expect(always.status.podIP.startsWith('127.')).toBe(after === 'process');
    const never = await second.waitFor(podNamed('never'), ({ status }) => status.phase === 'Failed', SLOW);
    expect([never.status.reason, stateOf(never).ready]).toEqual(['RuntimeChanged', false]);
  });
});

describe('a joined node', { timeout: 60_000 }, () => {
  async function joiner() {
    const cluster = await runningCluster({ nodes: 0 });
    const { server, ca } = readAccess(cluster.kubeconfig);
    const { token, pin } = await invite(cluster.client, server, ca, Date.now() + 600_000);
    const options = { server, token, caHash: pin, name: 'far', runtime: 'simulated', address: '127.0.0.1', port: 0 };
    async function join(dataDir) {
      const stopper = new AbortController();
      const finish = await joinCluster({ ...options, dataDir }, silentLog, stopper.signal);
      const leave = () => {
        stopper.abort();
        return finish();
      };
      onTestFinished(leave);
      return leave;
    }
    return { cluster, join };
  }

  test("has its directory to itself, and takes nobody else's", async () => {
    const { join } = await joiner();
    const dataDir = scratchFolder();
    const leave = await join(dataDir);
    await expect(join(dataDir)).rejects.toThrow('locked by another running node');
    await leave();
    await join(dataDir);
    const foreign = scratchFolder();
    fs.mkdirSync(`${foreign}/nodes`);
    await expect(join(foreign)).rejects.toThrow("not a joined node's");
    expect(fs.readdirSync(foreign)).toEqual(['nodes']);
  });

  test('outlives clients that pipeline, half-close and abort', async () => {
    const { cluster, join } = await joiner();
    await join(scratchFolder());
    const { status } = await cluster.waitFor({ apiVersion: 'v1', kind: 'Node', name: 'far' }, 'Ready');
    const at = { host: '127.0.0.1', port: status.daemonEndpoints.kubeletEndpoint.Port, rejectUnauthorized: false };
    const plain = 'GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n';
    const requests = [
      plain,
      'GET /exec/a/b/c HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n',
      'POST /pods HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\nContent-Length: 9\r\n\r\nhalf',
      'GET /pods HTTP/1.1\r\nHost: x\r\nExpect: nothing\r\n\r\n',
      'GET /pods HTTP/1.1\r\n\r\n',
      'CONNECT x:1 HTTP/1.1\r\nHost: x\r\n\r\n',
      'nonsense\r\n\r\n',
    ];
    async function send(text, ending) {
      const socket = tls.connect(at).on('error', () => {});
      let answer = '';
      socket.on('data', (chunk) => {
        answer += chunk;
      });
      await once(socket, 'secureConnect');
      socket.write(text, () => ending && socket[ending]());
      await new Promise((resolve) => socket.on('close', resolve));
      return answer;
    }
    for (const first of requests)
      for (const second of requests) await Promise.all(['end', 'destroy'].map((how) => send(first + second, how)));
    expect(await send(plain)).toMatch(/^HTTP\/1.1 401/);
  });
});
