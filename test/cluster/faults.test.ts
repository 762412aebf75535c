import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { jsonLog, textLog } from '../../src/base/log.ts';
import { readAccess } from '../../src/client/http/access.ts';
import { remoteApi } from '../../src/client/http/index.ts';
import { COMMAND } from '../../tools/launch.ts';
import { connect } from '../../tools/upstream/connection.ts';
import { isLinearizable } from '../harness/linearizable.ts';
import { run } from '../harness/programs.ts';
import { runningCluster } from '../harness/running-cluster.ts';
import { pod, workload } from '../harness/workloads.ts';

const MAPS = '/api/v1/namespaces/default/configmaps';

async function staged(options = { apiOnly: true }, settings = {}) {
  const cluster = await runningCluster(options, settings);
  const over = new AbortController();
  const connection = connect(cluster.kubeconfig);
  onTestFinished(() => over.abort(connection.close()));
  const maps = remoteApi(readAccess(cluster.kubeconfig), over.signal).clientFor('test').resource('v1', 'ConfigMap');
  return { ...cluster, maps, send: connection.send };
}

const codeOf = (request) =>
  request.then(
    () => 200,
    ({ code }) => code,
  );

test('errors hit the chosen requests, the same ones for the same seed, and only so often', async () => {
  const { faults, maps, send } = await staged();
  const pattern = async (seed) => {
    const { id } = await faults.add({
      type: 'error',
      code: 500,
      verb: 'list',
      resource: 'configmaps',
      probability: 0.5,
      seed,
    });
    const codes = [];
    for (let count = 0; count < 24; count++) codes.push(await codeOf(maps.list()));
    await faults.remove(id);
    return codes;
  };
  const first = await pattern(7);
  expect(new Set(first)).toEqual(new Set([200, 500]));
  expect(await pattern(7)).toEqual(first);
  expect(await pattern(8)).not.toEqual(first);

  await faults.add({ type: 'error', code: 500, user: 'another' });
  await faults.add({ type: 'error', code: 409, verb: 'create', times: 1 });
  await faults.add({ type: 'error', code: 429, verb: 'delete', namespace: 'default' });
  const create = () => codeOf(maps.create({ metadata: { name: 'a' } }));
  expect([await create(), await create()]).toEqual([409, 200]);
  expect(await send('DELETE', `${MAPS}/a`)).toMatchObject({ status: 429, headers: { 'retry-after': '1' } });
  expect(faults.list().map(({ state, hits }) => `${state} ${hits}`)).toEqual(['active 0', 'ended 1', 'active 1']);
});

test('a write commits although its caller sees a timeout, and latency can cause one', async () => {
  const lines = [];
  const { faults, maps, send } = await staged(undefined, { log: textLog((line) => lines.push(line)) });
  await faults.add({ type: 'lost-reply', times: 1 });
  expect([await codeOf(maps.create({ metadata: { name: 'a' } })), await codeOf(maps.get({ name: 'a' }))]).toEqual([
    504, 200,
  ]);
  await faults.add({ type: 'latency', delay: '5s', verb: 'get' });
  expect((await send('GET', `${MAPS}/a?timeout=600ms`)).status).toBe(504);
  expect(lines.join('')).toMatch(
    /Trace\[\d+\]: "Get" .*resource:configmaps.*\(total time: \d+ms\):\nTrace.* END\n.*"Post-timeout activity" .*method="GET"/s,
  );
  const metrics = String((await send('GET', '/metrics')).body);
  expect(metrics).toContain(
    'apiserver_request_terminations_total{code="504",component="apiserver",group="",resource="configmaps",scope="resource",subresource="",verb="GET",version="v1"} 1',
  );
  expect(metrics).toContain('apiserver_storage_objects{resource="namespaces"} 4');
  jsonLog((line) => lines.push(line)).error(new Error('why'), 'What', { a: 1 });
  expect(JSON.parse(lines.at(-1))).toMatchObject({ msg: 'What', err: 'why', a: 1, ts: expect.any(Number) });
});

test('watches lag, drop and expire', async () => {
  const { faults, maps, client } = await staged();
  const { resourceVersion } = (await maps.list()).metadata;
  const open = () => maps.watch({ namespace: 'default', resourceVersion })[Symbol.asyncIterator]();
  await faults.add({ type: 'lag-watches', delay: 400, times: 1 });
  const watch = open();
  const next = watch.next();
  for (const name of 'ab') await client.resource('v1', 'ConfigMap').create({ metadata: { name } });
  expect(await Promise.race([next, sleep(200, 'nothing yet')])).toBe('nothing yet');
  expect([await next, await watch.next()].map(({ value }) => value.object.metadata.name)).toEqual(['a', 'b']);
  await faults.add({ type: 'drop-watches', resource: 'configmaps' });
  expect((await watch.next()).done).toBe(true);
  const again = open();
  await again.next();
  await again.next();
  await faults.add({ type: 'expire-watches' });
  expect(await codeOf(again.next())).toBe(410);
});

test('a stall holds everything and fails the health check, and an outage refuses connections', async () => {
  const { faults, maps, send, errors } = await staged();
  const { id } = await faults.add({ type: 'stall' });
  const held = codeOf(maps.create({ metadata: { name: 'a' } }));
  expect(String((await send('GET', '/readyz')).body)).toContain('[-]etcd failed');
  expect((await send('GET', '/apis/coordination.k8s.io/v1/namespaces/a/leases/a?timeout=50ms')).status).toBe(504);
  errors.length = 0;
  await faults.remove(id);
  expect(await held).toBe(200);
  await faults.add({ type: 'outage', for: '1s' });
  await expect.poll(() => maps.list().catch((error) => (error.cause ?? error).code)).toBe('ECONNREFUSED');
  await expect.poll(() => codeOf(maps.list()), { timeout: 5000 }).toBe(200);
});

test('a lost node has its pods evicted, and a killed container restarts', async () => {
  const { faults, client, clock, waitFor } = await staged({ nodes: 2 });
  const pods = client.resource('v1', 'Pod');
  await client.resource('apps/v1', 'Deployment').create(workload('web', { replicas: 2 }));
  await pods.create(pod('victim', { nodeName: 'node-1' }));
  await clock.advance('1s');
  await faults.add({ type: 'kill-container', pod: 'victim' });
  const { status } = await waitFor(
    { apiVersion: 'v1', kind: 'Pod', name: 'victim' },
    (each) => each.status.containerStatuses[0].restartCount,
  );
  expect(status.containerStatuses[0].lastState.terminated).toMatchObject({ exitCode: 137, reason: 'Error' });

  await faults.add({ type: 'lose-node', node: 'node-2', for: '10m' });
  const places = async () =>
    (await pods.list({ labelSelector: 'app=web' })).items
      .map(({ metadata, spec }) => `${spec.nodeName}${metadata.deletionTimestamp ? ' going' : ''}`)
      .sort();
  await clock.advance('7m');
  expect(await places()).toEqual(['node-1', 'node-1', 'node-2 going']);
  await clock.advance('4m');
  expect([await places(), (await client.resource('v1', 'Node').get({ name: 'node-2' })).spec.taints]).toEqual([
    ['node-1', 'node-1'],
    undefined,
  ]);
});

test('the command stages, lists and clears, for administrators only, and refuses what is malformed', async () => {
  const cluster = await staged();
  const fault = (words) =>
    run(process.execPath, [COMMAND, 'fault', ...words.split(' '), '--kubeconfig', cluster.kubeconfigPath]);
  expect((await fault('latency --delay 1s --resource pods --after 1h')).stdout).toMatch(
    /1 +latency +waiting +0 +delay=1s resource=pods after=1h/,
  );
  expect(JSON.parse((await fault('list --json')).stdout).faults).toEqual(cluster.faults.list());
  expect((await fault('clear')).stdout).toBe('No faults are staged.\n');
  expect(await fault('error --code 418')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('must be 409, 429 or 500'),
  });
  expect((await fault('lose-node --node far')).stderr).toContain('"far" is not a node that this server runs');
  await expect(cluster.faults.add({ type: 'stall', user: 'a' })).rejects.toThrow('a stall fault has no user');
  expect(
    (await cluster.send('POST', '/coracle/v1/faults', { type: 'stall' }, { 'impersonate-user': 'someone' })).status,
  ).toBe(403);
});

test('the linearizability checker tells histories apart', () => {
  const swap = (began, ended, from, to, outcome = 'done') => ({ began, ended, from, to, outcome });
  const verdicts = [
    [swap(0, 5, 'a', 'b'), { began: 1, ended: 2, read: 'a' }, { began: 3, ended: 4, read: 'b' }],
    [swap(0, 1, 'a', 'b', 'unknown'), { began: 2, ended: 3, read: 'a' }, { began: 4, ended: 5, read: 'b' }],
    [swap(0, 1, 'a', 'b'), { began: 2, ended: 3, read: 'a' }],
    [swap(0, 2, 'a', 'b'), swap(1, 3, 'a', 'c')],
    [swap(0, 1, 'a', 'b', 'refused')],
  ].map((history) => isLinearizable('a', history));
  expect(verdicts).toEqual([true, true, false, false, false]);
});
