// What a shell can do to a running cluster.
import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { startCluster } from '../../src/cluster/index.ts';
import { COMMAND } from '../../tools/launch.ts';
import { connect } from '../../tools/upstream/connection.ts';
import { run, scratchFolder } from '../harness/programs.ts';
import { posixTest } from '../harness/systems.ts';

const DAY_MS = 86_400_000;
const spec = { restartPolicy: 'Never', containers: [{ name: 'a', image: 'worker:1' }] };

async function steered(options) {
  const cluster = await startCluster(options);
  onTestFinished(cluster.stop);
  const env = { ...process.env, KUBECONFIG: cluster.kubeconfigPath };
  const coracle = (command, input) => run(process.execPath, [COMMAND, ...command.split(' ')], { env, input });
  return { cluster, coracle };
}

async function send(kubeconfig, method, target, body) {
  const connection = connect(kubeconfig);
  return connection.send(method, target, body).finally(connection.close);
}

test('the clock is shown and sent ahead, and what falls due has happened by then', async () => {
  const { cluster, coracle } = await steered();
  await cluster.client.resource('batch/v1', 'CronJob').create({
    metadata: { name: 'a' },
    spec: { schedule: '0 3 * * *', jobTemplate: { spec: { template: { spec } } } },
  });
  const before = Date.parse((await coracle('clock')).stdout.trim());
  expect(Date.parse((await coracle('clock advance 25h')).stdout.trim())).toBeGreaterThan(before + DAY_MS);
  expect((await cluster.client.resource('batch/v1', 'Job').list()).items[0].status.succeeded).toBe(1);
  expect(await Promise.all(['1d', '100000h'].map((each) => coracle(`clock advance ${each}`)))).toMatchObject([
    { code: 1, stderr: expect.stringContaining('168h for a week') },
    { code: 1, stderr: expect.stringContaining('from 0 to ten years') },
  ]);
});

test('rules are added, replaced and cleared, reach running pods, and a bad one changes nothing', async () => {
  const { cluster, coracle } = await steered({ simulate: [{ image: 'other', log: 'hello' }] });
  const pods = cluster.client.resource('v1', 'Pod');
  await pods.create({ metadata: { name: 'a' }, spec });
  await coracle('simulate --image worker --reason OOMKilled --exit-after 0s');
  expect(await coracle('settle')).toEqual({ code: 0, stdout: '', stderr: '' });
  await cluster.waitFor({ apiVersion: 'v1', kind: 'Pod', name: 'a' }, ({ status }) => status.phase === 'Failed');
  expect((await coracle('explain')).stdout).toMatch(/^What the cluster saw:\n.*lack of memory/s);

  expect((await coracle('simulate -f -', '- {exitcode: 1}')).stderr).toContain('did you mean exitCode?');
  const { stdout: listed } = await coracle('simulate');
  expect(listed.trim().split('\n')).toHaveLength(2);
  expect((await coracle('simulate --replace -f -', `\ufeff${listed}`)).stdout).toBe(listed);
  const replaced = await coracle('simulate --replace --json -f -', 'nodes: 2\r\nsimulate: [{cpu: 1}]\r\n');
  expect(JSON.parse(replaced.stdout)).toEqual({ rules: [{ cpu: 1 }] });
  expect((await coracle('simulate --clear')).stdout).toBe('There are no rules.\n');
});

test('a wait for the cluster has no deadline but its own', async () => {
  const { cluster, coracle } = await steered();
  await cluster.faults.add({ type: 'latency', delay: '3s', user: 'system:kube-scheduler', times: 1 });
  await cluster.client.resource('v1', 'Pod').create({ metadata: { name: 'a' }, spec });
  await expect.poll(() => cluster.faults.list()[0].hits).toBe(1);
  await cluster.faults.add({ type: 'stall' });
  // The parameter shortens the deadline of any request that has one.
  const waits = Promise.all([
    send(cluster.kubeconfig, 'POST', '/coracle/v1/settle?timeout=1ms'),
    send(cluster.kubeconfig, 'POST', '/coracle/v1/clock?timeout=1ms', { advance: '1m' }),
  ]);
  expect(await coracle('settle --timeout 100ms')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('has not settled after 100ms'),
  });
  await cluster.faults.clear();
  expect(await waits).toMatchObject([{ status: 200 }, { status: 200 }]);
});

test('the paths are for administrators, and refuse what is malformed', async () => {
  const { cluster } = await steered({ apiOnly: true });
  const rules = [{ nonResourceURLs: ['/coracle/*'], verbs: ['*'] }];
  const rbac = (kind) => cluster.client.resource('rbac.authorization.k8s.io/v1', kind);
  await rbac('ClusterRole').create({ metadata: { name: 'paths' }, rules });
  await rbac('ClusterRoleBinding').create({
    metadata: { name: 'paths' },
    roleRef: { kind: 'ClusterRole', name: 'paths' },
    subjects: [{ kind: 'User', name: 'jane' }],
  });
  const jane = cluster.kubeconfigFor({ user: 'jane' });
  for (const route of ['POST clock', 'POST settle', 'PUT simulate', 'GET explanation', 'POST kubeconfig']) {
    const [method, topic] = route.split(' ');
    expect((await send(jane, method, `/coracle/v1/${topic}`)).status, route).toBe(403);
  }
  for (const [topic, body] of [
    ['clock', null],
    ['clock', { advance: -1 }],
    ['clock', { advance: '1s', by: 2 }],
    ['simulate', { rules: [] }],
    ['kubeconfig', { user: '' }],
    ['kubeconfig', { user: 'a', groups: 'b' }],
    ['kubeconfig', { user: 'a', namespace: 1 }],
  ])
    expect((await send(cluster.kubeconfig, 'POST', `/coracle/v1/${topic}`, body)).status, topic).toBe(400);
});

test("a ServiceAccount's kubeconfig has its groups", async () => {
  const { cluster, coracle } = await steered({ apiOnly: true });
  await cluster.client.resource('rbac.authorization.k8s.io/v1', 'RoleBinding').create({
    metadata: { name: 'all' },
    roleRef: { kind: 'ClusterRole', name: 'view' },
    subjects: [{ kind: 'Group', name: 'system:serviceaccounts:shop' }],
  });
  const { stdout } = await coracle(
    `kubeconfig --kubeconfig ${cluster.kubeconfigPath} --user system:serviceaccount:shop:a -n shop`,
  );
  expect(stdout).toContain('namespace: "shop"');
  expect((await send(stdout, 'GET', '/api/v1/namespaces/default/pods')).status).toBe(200);
});

posixTest('inside exec every command means that cluster, and not the default one', { timeout: 60_000 }, async () => {
  const cwd = scratchFolder();
  const env = { PATH: process.env.PATH, XDG_STATE_HOME: scratchFolder() };
  const coracle = (...args) => run(process.execPath, [COMMAND, ...args], { cwd, env });
  await coracle('up', '--detach', '--api-only');
  onTestFinished(() => coracle('down'));
  const script = `coracle() { "${process.execPath}" "${COMMAND}" "$@"; }
    cp "$KUBECONFIG" own; unset KUBECONFIG
    coracle kubeconfig > admin & coracle kubeconfig --user jane --group dev > jane & coracle kubeconfig default > other
    coracle node invite > invite & coracle diagnose < /dev/null 2> diagnose & coracle down --delete 2> down
    wait`;
  await coracle('exec', '--api-only', '--', 'sh', '-c', script);
  const read = (name) => fs.readFileSync(`${cwd}/${name}`, 'utf8');
  const server = (name) => /https:\/\/[\d.:]+/.exec(read(name))[0];
  expect(['admin', 'jane', 'invite'].map(server)).toEqual(Array(3).fill(server('own')));
  expect(server('other')).not.toBe(server('own'));
  expect(read('diagnose')).toContain('reading the cluster');
  expect(read('diagnose')).not.toContain(env.XDG_STATE_HOME);
  expect(read('down')).toContain('ends with its command');
  expect((await coracle('ls')).stdout).toMatch(/default +running/);
});
