import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { COMMAND } from '../../tools/launch.ts';
import { upstreamBinary } from '../../tools/upstream/binaries.ts';
import { connect } from '../../tools/upstream/connection.ts';
import { LAB } from '../harness/lab.ts';
import { scratchFolder, succeed } from '../harness/programs.ts';

const MAPS = '/api/v1/namespaces/default/configmaps';
const PROGRAMS = ['kube-scheduler', 'kube-controller-manager'];

/** A cluster with its data, its log and its audit log on a disk of their own. */
async function onScratchDisk(size) {
  const disk = execFileSync('tools/scratch-disk', ['create', size], { encoding: 'utf8' }).trim();
  const folder = scratchFolder();
  const kubeconfig = `${folder}/kubeconfig`;
  fs.writeFileSync(
    `${folder}/policy`,
    JSON.stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules: [{ level: 'Metadata' }] }),
  );
  const flags = [
    '--data-dir',
    `${disk}/data`,
    '--kubeconfig',
    kubeconfig,
    '--nodes',
    '2',
    '--controllers=-kube-scheduler',
  ];
  const audit = ['--audit-policy-file', `${folder}/policy`, '--audit-log-path', `${disk}/audit`];
  const log = fs.openSync(`${disk}/log`, 'w');
  const child = spawn(process.execPath, [COMMAND, 'up', ...flags, ...audit], { stdio: ['ignore', 'pipe', log] });
  fs.closeSync(log);
  await once(child.stdout, 'data');
  const connection = connect(fs.readFileSync(kubeconfig, 'utf8'));
  onTestFinished(async () => {
    connection.close();
    child.kill('SIGKILL');
    await once(child, 'exit');
    execFileSync('tools/scratch-disk', ['remove', disk]);
  });
  const send = async (...request) => {
    const { status, body } = await connection.send(...request);
    return { status, body: JSON.parse(String(body)) };
  };
  return { disk, kubeconfig, send };
}

describe.runIf(LAB)('a disk in trouble', { timeout: 200_000 }, () => {
  test("upstream's leaders outlive a frozen disk, and die of a staged stall", async () => {
    const { disk, kubeconfig, send } = await onScratchDisk('256M');
    const leaders = PROGRAMS.map((name) => {
      const child = spawn(upstreamBinary(name), [`--kubeconfig=${kubeconfig}`, '--secure-port=0'], {
        stdio: ['ignore', 'ignore', 'pipe'],
      });
      onTestFinished(() => child.kill('SIGKILL'));
      const leader = { child, log: '' };
      child.stderr.on('data', (text) => {
        leader.log += text;
      });
      return leader;
    });
    const holders = async () =>
      (await send('GET', '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases')).body.items.map(
        ({ spec }) => spec.holderIdentity,
      );
    await expect.poll(holders, { timeout: 20_000 }).toHaveLength(2);
    await sleep(4000);
    const before = await holders();

    const frozen = spawn('tools/scratch-disk', ['stall', disk, '60']);
    await sleep(500);
    const writes = Array.from({ length: 400 }, (_, index) =>
      send('POST', `${MAPS}?timeout=3s`, { metadata: { name: `m${index}` } }),
    );
    expect(new Set((await Promise.all(writes)).map(({ body }) => `${body.code} ${body.reason}`))).toEqual(
      new Set(['504 Timeout']),
    );
    const times = [];
    for (; frozen.exitCode === null; await sleep(200)) {
      const began = performance.now();
      const { items } = (await send('GET', '/api/v1/nodes')).body;
      times.push(performance.now() - began);
      expect(items.map(({ status }) => status.conditions.find(({ type }) => type === 'Ready').status)).toEqual([
        'True',
        'True',
      ]);
    }
    console.log(`With the disk frozen, the slowest of ${times.length} reads took ${Math.round(Math.max(...times))} ms`);
    expect([times.length > 100, await holders(), leaders.map(({ child }) => child.exitCode)]).toEqual([
      true,
      before,
      [null, null],
    ]);
    await expect.poll(async () => (await send('GET', `${MAPS}/m399`)).status, { timeout: 10_000 }).toBe(200);

    await succeed(process.execPath, [COMMAND, 'fault', 'stall', '--for', '20s', '--kubeconfig', kubeconfig]);
    await Promise.all(leaders.map(({ child }) => once(child, 'close')));
    for (const { log } of leaders) expect(log).toMatch(/failed to renew lease .*leaderelection lost/is);
    expect(fs.readFileSync(`${disk}/log`, 'utf8')).toMatch(
      /"Post-timeout activity" .* path="\S+leases\/kube-scheduler"/,
    );
  });

  test('a full disk refuses writes, serves reads, and recovers', async () => {
    const { disk, send } = await onScratchDisk('16M');
    expect(() => fs.writeFileSync(`${disk}/ballast`, Buffer.alloc(32 << 20))).toThrow('ENOSPC');
    const big = (name) => ({ metadata: { name }, data: { a: 'a'.repeat(900_000) } });
    const { body } = await send('POST', MAPS, big('refused'));
    expect([body.code, body.message, (await send('GET', `${MAPS}/refused`)).status]).toEqual([
      500,
      expect.stringContaining('the disk is full'),
      404,
    ]);
    fs.rmSync(`${disk}/ballast`);
    await expect.poll(async () => (await send('POST', MAPS, big('kept'))).status, { timeout: 10_000 }).toBe(201);
    // Far more than the disk holds is written, and the journal stays small.
    for (let count = 0; count < 100; count++)
      expect(
        (await send('PUT', `${MAPS}/kept`, { metadata: { name: 'kept' }, data: { a: `${count}`.padEnd(300_000) } }))
          .status,
      ).toBe(200);
  });
});
