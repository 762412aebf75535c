import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { upstreamBinary } from '../../tools/upstream/binaries.ts';
import { startUpstream } from '../../tools/upstream/start.ts';
import { diagnosePaths, ofKind } from '../harness/diagnosis.ts';
import { startEtcd } from '../harness/etcd.ts';
import { LAB } from '../harness/lab.ts';
import { succeed } from '../harness/programs.ts';

const PROGRAMS = ['kube-controller-manager', 'kube-scheduler'];

test.runIf(LAB)("upstream's logs show a frozen disk, and nothing grave before it", { timeout: 120_000 }, async () => {
  const disk = execFileSync('tools/scratch-disk', ['create', '512M'], { encoding: 'utf8' }).trim();
  onTestFinished(() => execFileSync('tools/scratch-disk', ['remove', disk]));
  const members = await startEtcd(1, { flags: [`--data-dir=${disk}/etcd`] });
  const { directory, kubeconfigPath, stop } = await startUpstream({ etcd: members[0].url });
  onTestFinished(stop);
  const exits = PROGRAMS.map((name) => {
    const log = fs.openSync(`${directory}/${name}.log`, 'w');
    const flags = [`--kubeconfig=${kubeconfigPath}`, '--secure-port=0'];
    const child = spawn(upstreamBinary(name), flags, { stdio: ['ignore', log, log] });
    onTestFinished(() => child.kill('SIGKILL'));
    return once(child, 'exit');
  });
  const logs = ['kube-apiserver', ...PROGRAMS].map((name) => `${directory}/${name}.log`);
  await sleep(8000);
  expect((await diagnosePaths(logs)).findings.filter(({ severity }) => severity === 'critical')).toEqual([]);

  const began = Date.now();
  await succeed('tools/scratch-disk', ['stall', disk, '16']);
  await Promise.all([...exits, sleep(1000)]);
  const result = await diagnosePaths(logs);
  const leases = PROGRAMS.map((name) => `Lease kube-system/${name}`);
  expect(result.findings[0]).toMatchObject({
    kind: 'storage-stall',
    severity: 'critical',
    subjects: expect.arrayContaining(leases),
  });
  expect(Math.abs(Date.parse(result.findings[0].start) - began)).toBeLessThan(5000);
  expect(
    ofKind(result, 'leader-election-lost')
      .map(({ subjects, causedBy }) => `${subjects} ${causedBy}`)
      .sort(),
  ).toEqual(leases.map((lease) => `${lease} F1`));
});
