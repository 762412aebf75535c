import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { COMMAND } from '../../tools/launch.ts';
import { connect } from '../../tools/upstream/connection.ts';
import { run, scratchFolder, up } from '../harness/programs.ts';
import { posixTest } from '../harness/systems.ts';

const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps';
const configMap = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;

async function refusal(...flags) {
  const { code, stderr } = await run(process.execPath, [COMMAND, 'up', ...flags], {
    env: { XDG_STATE_HOME: scratchFolder() },
    timeout: 20_000,
  });
  expect(code).toBe(1);
  expect(stderr).toMatch(/^coracle: [^\n]+\n$/);
  return stderr;
}

async function get({ kubeconfig }, target) {
  const connection = connect(kubeconfig);
  return JSON.parse((await connection.send('GET', target).finally(connection.close)).body);
}

function saved(text, name = 'bad.yaml') {
  const file = path.join(scratchFolder(), name);
  fs.writeFileSync(file, text);
  return file;
}

posixTest('rolls out a manifest, shows its pods, and stops cleanly', async () => {
  const cluster = await up('-f', 'examples/hello.yaml');
  await expect.poll(cluster.output, { timeout: 10_000 }).toContain(`export KUBECONFIG=${cluster.kubeconfigPath}`);
  expect(cluster.output().match(/hello-\S+ +1\/1 +Running/g)).toHaveLength(3);
  expect(fs.statSync(cluster.kubeconfigPath).mode & 0o777).toBe(0o600);
  await cluster.stop('SIGINT');
  expect(cluster.child.exitCode).toBe(0);
});

test('kill -9 under concurrent writers loses no acknowledged write, and the kubeconfig still works', async () => {
  const dataDir = scratchFolder();
  const acknowledged = [];
  let kubeconfig;
  for (let round = 0; round < 3; round++) {
    const cluster = await up('--api-only', '--data-dir', dataDir);
    kubeconfig ??= cluster.kubeconfig;
    const connection = connect(cluster.kubeconfig);
    const write = async () => {
      for (let count = 0; count < 1000; count++) {
        const { metadata } = JSON.parse(
          (await connection.send('POST', CONFIG_MAPS, { metadata: { generateName: 'a-' } })).body,
        );
        if (acknowledged.push(metadata) === (round + 1) * 200) cluster.child.kill('SIGKILL');
      }
    };
    await Promise.allSettled(Array.from({ length: 8 }, write));
    await cluster.stop('SIGKILL');
  }
  await up('--api-only', '--data-dir', dataDir);
  const { items } = await get({ kubeconfig }, CONFIG_MAPS);
  expect(acknowledged.length).toBeGreaterThanOrEqual(600);
  expect(items.map(({ metadata }) => metadata.uid)).toEqual(expect.arrayContaining(acknowledged.map(({ uid }) => uid)));
  expect(new Set(acknowledged.map(({ resourceVersion }) => resourceVersion)).size).toBe(acknowledged.length);
});

test('a restart with fewer nodes moves the pods', async () => {
  const dataDir = scratchFolder();
  const nodesInUse = async (cluster) =>
    (await get(cluster, '/api/v1/pods?fieldSelector=status.phase=Running')).items
      .map(({ spec }) => spec.nodeName)
      .sort();
  const first = await up('--data-dir', dataDir, '--nodes', '3', '-f', 'examples/hello.yaml');
  await expect.poll(() => nodesInUse(first), { timeout: 10_000 }).toEqual(['node-1', 'node-2', 'node-3']);
  await first.stop();
  const second = await up('--data-dir', dataDir, '--nodes', '1');
  await expect.poll(() => nodesInUse(second), { timeout: 10_000 }).toEqual(['node-1', 'node-1', 'node-1']);
});

test('a port in use, a locked directory and a damaged one', async () => {
  const holder = net.createServer().listen(0, '127.0.0.1');
  onTestFinished(() => holder.close());
  await once(holder, 'listening');
  expect(await refusal('--port', `${holder.address().port}`)).toContain('the port is already in use');

  const dataDir = scratchFolder();
  const running = await up('--data-dir', dataDir);
  expect(await refusal('--data-dir', dataDir, '--kubeconfig', running.kubeconfigPath)).toContain(
    'locked by another running cluster',
  );
  expect(fs.readFileSync(running.kubeconfigPath, 'utf8')).toBe(running.kubeconfig);
  await running.stop();
  fs.writeFileSync(path.join(dataDir, 'journal'), 'rubbish\n');
  expect(await refusal('--data-dir', dataDir)).toContain('damaged');
});

test.each([
  [['--nodes', 'x'], '--nodes must be a whole number'],
  [['--store', 'tape'], '--store must be disk, memory or etcd'],
  [['--store', 'etcd'], '--store etcd and --etcd-servers need each other'],
  [['--api-only', '--nodes', '2'], 'cannot be used with --nodes'],
  [['--node', '2'], 'Did you mean --nodes?'],
  [['-f', 'missing\x1b.yaml'], 'missing\\x1b.yaml: no such file'],
])('%j is refused', async (flags, message) => {
  expect(await refusal(...flags)).toContain(message);
});

test.each([
  ['# nothing\n', /bad.yaml: it holds no objects/],
  [`${configMap('a')}data:\n\ta: b\n`, /bad.yaml:6: a tab/],
  [`${configMap('a')}---\nkind: Pod\n`, /bad.yaml:6: apiVersion is not set/],
  [`${configMap('a')}---\n${configMap('B')}`, /bad.yaml:6: ConfigMap "B" is invalid: metadata.name/],
  [`${configMap('a')}dta: {}\n`, /bad.yaml:1: ConfigMap .*unknown field "dta"/],
  [configMap('a').replace('ConfigMap', 'Widget'), /bad.yaml:1: .*no matches for kind "Widget"/],
  [`${configMap('a')}  namespace: missing\n`, /bad.yaml:1: .*namespaces "missing" not found/],
])('a bad manifest is named by file and line, and changes nothing: %#', async (text, message) => {
  const dataDir = scratchFolder();
  expect(await refusal('--data-dir', dataDir, '-f', saved(text))).toMatch(message);
  for (const name of fs.readdirSync(dataDir))
    expect(fs.readFileSync(path.join(dataDir, name), 'utf8')).not.toContain('"default/a"');
  expect(fs.existsSync(path.join(dataDir, 'kubeconfig'))).toBe(false);
});

test("another cluster's kubeconfig is not overwritten", async () => {
  const file = saved('clusters:\n- name: production\n', 'config');
  expect(await refusal('--kubeconfig', file)).toContain('describes other clusters');
  expect(fs.readFileSync(file, 'utf8')).toContain('production');
});

test('the memory store says that it leaves a data directory alone', async () => {
  const dataDir = scratchFolder();
  const cluster = await up('--store', 'memory', '--data-dir', dataDir);
  await expect.poll(cluster.output).toContain('--data-dir has no effect');
  expect(fs.readdirSync(dataDir)).toEqual([]);
});
