import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { readAccess } from '../../src/client/http/access.ts';
import { remoteApi } from '../../src/client/http/index.ts';
import { COMMAND } from '../../tools/launch.ts';
import { browserTest, keepScreenshot, openPage } from '../harness/browser.ts';
import { run, scratchFolder } from '../harness/programs.ts';
import { linuxTest } from '../harness/systems.ts';
import { BUGS } from './example.ts';

const SLOW = { timeout: 120_000 };
const STEPS = ['-f', 'crd.yaml', '--step', 'small.yaml', '--patience', '2s'];

function project(files = {}) {
  const cwd = scratchFolder();
  fs.cpSync('examples/check', cwd, { recursive: true });
  for (const [name, content] of Object.entries(files)) fs.writeFileSync(`${cwd}/${name}`, content);
  return { cwd, check: (...args) => run(process.execPath, [COMMAND, 'check', ...args], { cwd }) };
}

const isAlive = (pid) =>
  /\) [^Z]/.test(fs.existsSync(`/proc/${pid}`) ? fs.readFileSync(`/proc/${pid}/stat`, 'utf8') : '');

browserTest(
  'a finding is reported once with its replay, drawn beside the clean run, and can be accepted',
  SLOW,
  async () => {
    const [id] = BUGS['makes-twice'];
    const { cwd, check } = project({ 'coracle.yaml': `check:\n  accept: ["${id}"]` });
    const operator = ['--', 'node', 'operator.mjs', 'makes-twice'];
    const { code, stdout } = await check(...STEPS, '--plans', 'kill', '--json', '--html', 'page.html', ...operator);
    const { findings, plans } = JSON.parse(stdout);
    expect([code, findings.length, plans.run]).toEqual([1, 1, plans.total]);
    expect(findings[0]).toMatchObject({ id, type: 'duplicate', objects: ['ConfigMap default/orders-licence-*'] });
    expect(findings[0].alsoShownBy.length).toBeGreaterThan(1);

    const { page, requests } = await openPage(`${cwd}/page.html`);
    await keepScreenshot(page, 'check');
    const [clean, failing] = await page.locator('.runs section').all();
    const licences = (column) =>
      column.locator('article', { hasText: /created ConfigMap default\/orders-licence/ }).count();
    expect([await licences(clean), await licences(failing), requests.length]).toEqual([1, 2, 1]);
    expect((await clean.boundingBox()).y).toBe((await failing.boundingBox()).y);

    const replay = findings[0].replay.replace(
      /^coracle check/,
      `${process.execPath} ${COMMAND} check --config coracle.yaml`,
    );
    expect(await run('sh', ['-c', replay], { cwd })).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('and 1 accepted. 1 of 1'),
    });
  },
);

linuxTest('--keep leaves the cluster and the operator up, and Ctrl-C leaves neither', SLOW, async () => {
  const flags = [...STEPS, '--keep', '--replay', BUGS['half-done'][1]];
  const child = spawn(
    process.execPath,
    [COMMAND, 'check', ...flags, '--', 'node', 'operator.mjs', 'half-done'],
    project(),
  );
  onTestFinished(() => child.kill('SIGKILL'));
  const output = text(child.stdout);
  let said = '';
  for await (const chunk of child.stderr.iterator({ destroyOnReturn: false })) {
    said += chunk;
    if (said.includes('Ctrl-C')) break;
  }
  const [, pid, kubeconfig] = /process (\d+):\n.*KUBECONFIG=(\S+)/.exec(said);
  const over = new AbortController();
  const client = remoteApi(readAccess(fs.readFileSync(kubeconfig, 'utf8')), over.signal).clientFor('test');
  const find = (kind) => client.resource('v1', kind).find({ name: 'orders' });
  expect([!!(await find('Secret')), await find('ServiceAccount'), isAlive(pid)]).toEqual([true, undefined, true]);
  over.abort();
  child.kill('SIGINT');
  expect(await once(child, 'exit')).toEqual([1, null]);
  expect([isAlive(pid), fs.existsSync(kubeconfig)]).toEqual([false, false]);
  expect(await output).toMatch(
    /killed just after its create of Secret default\/orders[\s\S]*ServiceAccount default\/orders is missing/,
  );
});

linuxTest('Ctrl-C prints what there is, and ends what the operator has started too', SLOW, async () => {
  const { cwd } = project();
  const command = ['sh', '-c', 'sleep 600 & echo $! >> pids; node operator.mjs'];
  const child = spawn(process.execPath, [COMMAND, 'check', ...STEPS, '--json', '--', ...command], { cwd });
  onTestFinished(() => child.kill('SIGKILL'));
  const pids = () => (fs.existsSync(`${cwd}/pids`) ? fs.readFileSync(`${cwd}/pids`, 'utf8').trim().split('\n') : []);
  await expect.poll(() => pids().length, { timeout: 90_000 }).toBeGreaterThan(8);
  child.kill('SIGINT');
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, 'exit')]);
  expect([code, JSON.parse(output)]).toMatchObject([
    130,
    { findings: [], interrupted: true, plans: { notTried: { edit: expect.any(Number) } } },
  ]);
  await expect.poll(() => pids().filter(isAlive)).toEqual([]);
});

linuxTest('an operator that listens on a fixed port is checked one run at a time', SLOW, async () => {
  // Whoever is second to bind an abstract socket fails, as with a port.
  const listening = `(await import('node:net')).createServer().listen('\\0' + process.cwd()); await import('./operator.mjs');`;
  const { stdout } = await project({ 'fixed.mjs': listening }).check(
    ...STEPS,
    '--plans',
    'down',
    '--json',
    '--',
    'node',
    'fixed.mjs',
  );
  expect(JSON.parse(stdout)).toMatchObject({
    findings: [],
    plans: { parallel: 1, run: 3 },
    notes: [expect.stringContaining('one at a time')],
  });
});

test('a write that the role of the operator refuses is a finding, on any release', SLOW, async () => {
  const rules = [
    { apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] },
    { apiGroups: ['', 'apps'], resources: ['*'], verbs: ['*'] },
    { apiGroups: ['example.com'], resources: ['databases'], verbs: ['*'] },
  ];
  const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'weak' } };
  const subjects = [{ kind: 'ServiceAccount', name: 'weak', namespace: 'default' }];
  const items = [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'weak' } },
    { ...rbac, kind: 'ClusterRole', rules },
    { ...rbac, kind: 'ClusterRoleBinding', subjects, roleRef: { kind: 'ClusterRole', name: 'weak' } },
  ];
  const { check } = project({ 'role.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) });
  const flags = [
    '-f',
    'role.json',
    '--service-account',
    'default/weak',
    '--kubernetes-version',
    '1.33',
    '--replay',
    'clean',
  ];
  const { code, stdout } = await check(...STEPS, ...flags, '--json', '--', 'node', 'operator.mjs');
  expect(code).toBe(1);
  expect(JSON.parse(stdout).findings).toContainEqual(
    expect.objectContaining({ type: 'forbidden', found: expect.stringContaining('databases.example.com/status') }),
  );
});

linuxTest('with no command, the operator is the pod of its own Deployment', SLOW, async () => {
  const { cwd, check } = project();
  const labels = { app: 'operator' };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'a', image: 'example.com/operator:1' }] } };
  const subjects = [{ kind: 'ServiceAccount', name: 'default', namespace: 'default' }];
  const items = [
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name: 'operator' },
      spec: { selector: { matchLabels: labels }, template },
    },
    {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRoleBinding',
      metadata: { name: 'operator' },
      subjects,
      roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
    },
  ];
  fs.writeFileSync(`${cwd}/operator.json`, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  const inCluster = `const mounted = (name) => fs.readFileSync('/var/run/secrets/kubernetes.io/serviceaccount/' + name, 'utf8');
    const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
    const session = http2.connect('https://' + host + ':' + port, { ca: mounted('ca.crt') });`;
  const client = fs
    .readFileSync(`${cwd}/kube.mjs`, 'utf8')
    .replace(/const kubeconfig[\s\S]*?key \}\);/, inCluster)
    .replace("':path': path,", "$& authorization: 'Bearer ' + mounted('token'),");
  fs.writeFileSync(`${cwd}/kube.mjs`, client);
  const images = { 'example.com/operator': [process.execPath, `${cwd}/operator.mjs`, 'half-done'] };
  fs.writeFileSync(`${cwd}/coracle.json`, JSON.stringify({ images }));
  const [id, plan] = BUGS['half-done'];
  const { stdout, stderr } = await check(
    ...STEPS,
    '-f',
    'operator.json',
    '--config',
    'coracle.json',
    '--replay',
    plan,
    '--json',
  );
  expect(stdout && JSON.parse(stdout).findings, stderr).toMatchObject([{ id }]);
});

const IDLE = `import { inform } from './kube.mjs'; await inform('/api/v1/pods', () => {});`;
const ACCOUNT = '{apiVersion: v1, kind: ServiceAccount, metadata: {name: weak}}';

test.concurrent.for([
  [[...STEPS, '--', 'no-such-program'], 'there is no command no-such-program'],
  [
    [...STEPS, '--', 'node', '-e', 'console.log("bad flag"); process.exit(3)'],
    /did not start: it exited with code 3\n {2}bad flag/,
  ],
  [[...STEPS, '--', 'node', 'idle.mjs'], 'the operator wrote nothing'],
  [
    [...STEPS, '--step', 'bad.yaml', '--', 'node', 'operator.mjs'],
    /applying bad.yaml failed: bad.yaml:\d+: .*spec.replicas/,
  ],
  [
    [...STEPS, '-f', 'account.yaml', '--service-account', 'default/weak', '--', 'node', 'operator.mjs'],
    'default/weak may not list configmaps',
  ],
  [[...STEPS, '--service-account', 'default/absent', '--', 'true'], 'there is no ServiceAccount default/absent'],
  [['-f', 'crd.yaml', '--', 'true'], 'give at least one --step'],
  [STEPS, "give the operator's command"],
  [[...STEPS, '--budget', 'soon', '--', 'true'], '--budget must be a duration'],
  [[...STEPS, '--budget', '3s', '--', 'sleep', '60'], 'made no request before the --budget ran out'],
  [[...STEPS, '--replay', 'end-state:Secret/default/orders', '--', 'true'], 'takes the plan'],
  [[...STEPS, '--no-such-flag'], 'unknown option'],
])('it exits with 2 if it cannot check: %j', SLOW, async ([args, cause], { expect, onTestFinished }) => {
  const cwd = fs.mkdtempSync(`${os.tmpdir()}/coracle-test-`);
  onTestFinished(() => fs.rmSync(cwd, { recursive: true }));
  fs.cpSync('examples/check', cwd, { recursive: true });
  const bad = fs.readFileSync(`${cwd}/larger.yaml`, 'utf8').replace('replicas: 2', 'replicas: 20');
  for (const [name, content] of Object.entries({ 'idle.mjs': IDLE, 'account.yaml': ACCOUNT, 'bad.yaml': bad }))
    fs.writeFileSync(`${cwd}/${name}`, content);
  const { code, stdout, stderr } = await run(process.execPath, [COMMAND, 'check', '--json', ...args], { cwd });
  expect([code, stdout]).toEqual([2, '']);
  expect(stderr).toMatch(cause);
});
