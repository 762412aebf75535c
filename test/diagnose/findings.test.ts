import { expect, test } from 'vitest';
import { COMMAND } from '../../tools/launch.ts';
import { diagnoseFiles, folderOf, ofKind } from '../harness/diagnosis.ts';
import { run } from '../harness/programs.ts';
import { runningCluster } from '../harness/running-cluster.ts';
import { asKubectl, exited, healthyLog, operatorLog, pods, podWith, stalledLog } from './samples.ts';

const coracle = (args, input) => run(process.execPath, [COMMAND, 'diagnose', ...args], { input });

test('causes are linked across files, and come before their effects', async () => {
  const { findings } = await diagnoseFiles({ 'a.yaml': asKubectl(pods), 'b.log': stalledLog });
  expect(findings.map(({ kind, severity, causedBy }) => [kind, severity, ...causedBy].join(' '))).toEqual([
    'storage-stall critical',
    'leader-election-lost critical F1',
    'container-restart warning F2',
    'oom-killed critical',
    'crash-loop critical F4',
    'webhook-unavailable info',
    'slow-requests info',
    'slow-requests info',
  ]);
  expect(findings[0]).toMatchObject({ start: '2026-03-09T10:15:00.000Z', evidence: { 0: { line: 7 } } });
  expect(findings[3].summary).toContain('at its limit of 64Mi');
});

test('a year that nothing gives is said to be assumed', async () => {
  const klogOnly = operatorLog.split('\n').slice(1, 3).join('\n');
  expect((await diagnoseFiles({ klogOnly })).findings[0].summary).toContain('The year is assumed');
  expect((await diagnoseFiles({ operatorLog })).findings).toMatchObject([{ start: '2026-03-09T10:15:06.000Z' }]);
});

test('endless conflicts are a hot loop, and a few are not', async () => {
  const log = (count) =>
    Array.from({ length: count }, (_, index) =>
      JSON.stringify({
        level: 'error',
        ts: 1_773_051_300 + index / 10,
        msg: 'Reconciler error',
        error: 'Operation cannot be fulfilled on carts.shop.example "a": the object has been modified',
      }),
    ).join('\n');
  expect((await diagnoseFiles({ log: log(300) })).findings).toMatchObject([{ kind: 'hot-loop' }]);
  expect((await diagnoseFiles({ log: log(10) })).findings).toEqual([]);
});

test("a Secret's values and control characters never reach the output", async () => {
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, data: { a: btoa('hunter22') } };
  const broken = podWith('p', { state: exited(128, 'StartError', 'no hunter22 \x1b]0;title\x07 Bearer abc.def') });
  for (const flags of [[], ['--json']]) {
    const { stdout } = await coracle(
      flags,
      JSON.stringify({ kind: 'List', apiVersion: 'v1', items: [broken, secret] }),
    );
    expect(stdout).toContain('could not start: no [hidden]');
    expect(stdout.replaceAll('\n', '')).not.toMatch(/hunter22|abc\.def|\p{Cc}/u);
  }
});

test('the exit code is 0 unless a finding is grave enough, or nothing could be read', async () => {
  const folder = folderOf({ healthyLog, stalledLog });
  const results = await Promise.all([
    coracle([folder]),
    coracle([`${folder}/healthyLog`, '--fail-on', 'warning']),
    coracle([folder, '--fail-on', 'critical']),
    coracle([`${folder}/missing`]),
  ]);
  expect(results.map(({ code }) => code)).toEqual([0, 0, 1, 1]);
  expect(results[0].stdout).toContain('coracle fault stall --for 16s');
  expect(results[3].stderr).toContain('no such file or folder');
});

test('a live cluster is read through its kubeconfig', async () => {
  const cluster = await runningCluster();
  const annotations = { 'coracle/exit-after': '1ms', 'coracle/reason': 'OOMKilled', 'coracle/log': operatorLog };
  const maps = cluster.client.resource('v1', 'ConfigMap');
  await maps.create({ metadata: { name: 'restless' } });
  await cluster.client
    .resource('v1', 'Pod')
    .create({ metadata: { name: 'p', annotations }, spec: { containers: [{ name: 'c', image: 'i' }] } });
  await cluster.clock.advance('5s');
  const loop = setInterval(() => maps.patch({ name: 'restless' }, { data: { at: `${Math.random()}` } }), 10);
  const { stdout, stderr } = await coracle(['--json', '--kubeconfig', cluster.kubeconfigPath]);
  clearInterval(loop);
  expect(stderr).not.toContain('Warning');
  const subjects = (kind) => ofKind(JSON.parse(stdout), kind).flatMap((each) => each.subjects);
  expect(['oom-killed', 'crash-loop', 'hot-loop', 'leader-election-lost'].map(subjects)).toEqual([
    ['Pod default/p'],
    ['Pod default/p'],
    ['ConfigMap default/restless'],
    ['Lease shop/checkout-operator', 'Pod default/p'],
  ]);
});
