import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { launchCoracle } from '../../tools/launch.ts';
import { upstreamMode } from '../harness/compare.ts';
import { scratchFolder, succeed } from '../harness/programs.ts';

// It must also end by itself, which shows that a stopped cluster leaves nothing running.
const PROGRAM = `
import { startCluster } from 'coracle';
const cluster = await startCluster({ nodes: 2, store: 'disk' });
const nodes = await cluster.client.resource('v1', 'Node').list();
const names: (string | undefined)[] = nodes.items.map((node) => node.metadata.name);
// @ts-expect-error: objects are typed
nodes.items[0]?.spec.containers;
console.log(names.join());
await cluster.stop();
`;

const SUITE = `
import { clusterTest } from 'coracle/vitest';
import { expect } from 'vitest';
const test = clusterTest({ nodes: 2 });
for (const name of ['first', 'second'])
  test(name, async ({ cluster }) => {
    const maps = cluster.client.resource<{ metadata: { name: string }; data: { a: string } }>('v1', 'ConfigMap');
    expect((await maps.create({ metadata: { name: 'same' }, data: { a: name } })).data.a).toBe(name);
  });
`;

const PYTHON_SUITE = `
from kubernetes import client
def test_nodes(cluster):
    cluster.clock.advance("1h")
    assert client.CoreV1Api(cluster.api_client).list_node().items
`;

/** Into a new environment that has Debian's packages. Resolves to its Python. */
async function installPlugin(cwd, folder) {
  const python = path.join(cwd, 'venv/bin/python');
  await succeed('/usr/bin/python3', ['-m', 'venv', '--system-site-packages', '--without-pip', 'venv'], { cwd });
  await succeed(python, ['-m', 'pip', 'install', '--no-index', '--no-build-isolation', folder], { cwd });
  return python;
}

async function packed() {
  const folder = scratchFolder();
  await succeed('npm', ['pack', '--ignore-scripts', '--pack-destination', folder]);
  return path.join(folder, fs.readdirSync(folder)[0]);
}

describe.runIf(upstreamMode)('installed in another project', { timeout: 300_000 }, () => {
  test.each([
    ['from npm pack', packed],
    ['from a git URL', () => `git+file://${process.cwd()}`],
  ])('%s, the command, the library and the pytest plugin run', async (_, source) => {
    const cwd = scratchFolder();
    const bin = (name) => path.resolve('node_modules/.bin', name);
    fs.writeFileSync(path.join(cwd, 'package.json'), '{ "type": "module" }');
    await succeed('npm', ['install', await source()], { cwd });

    const cluster = await launchCoracle([], path.join(cwd, 'node_modules/.bin/coracle'));
    onTestFinished(() => cluster.stop());
    await expect.poll(cluster.output).toContain('Cluster ready');

    fs.writeFileSync(path.join(cwd, 'program.ts'), PROGRAM);
    await succeed(bin('tsc'), ['--strict', '--module', 'nodenext', '--target', 'esnext', 'program.ts'], { cwd });
    expect(await succeed(process.execPath, ['program.js'], { cwd, timeout: 20_000 })).toBe('node-1,node-2\n');

    fs.symlinkSync(path.resolve('node_modules/vitest'), path.join(cwd, 'node_modules/vitest'));
    fs.writeFileSync(path.join(cwd, 'suite.test.ts'), SUITE);
    const checking = ['--strict', '--module', 'nodenext', '--skipLibCheck', '--noEmit', 'suite.test.ts'];
    await succeed(bin('tsc'), checking, { cwd });
    const env = { PATH: process.env.PATH, NO_COLOR: '1' };
    expect(await succeed(bin('vitest'), ['run'], { cwd, env })).toContain('2 passed');

    fs.writeFileSync(path.join(cwd, 'test_nodes.py'), PYTHON_SUITE);
    const python = await installPlugin(cwd, './node_modules/coracle/python');
    expect(await succeed(python, ['-m', 'pytest'], { cwd, env })).toContain('1 passed');
  });
});
