// The pytest plugin, with Debian's pytest and Kubernetes client. install.test.ts installs it with pip.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { upstreamMode } from '../harness/compare.ts';
import { run, scratchFolder } from '../harness/programs.ts';

const PYTHON = '/usr/bin/python3';
const PYTEST = ['-m', 'pytest', '-p', 'pytest_coracle.plugin'];

function project(files) {
  const cwd = scratchFolder();
  fs.mkdirSync(path.join(cwd, 'node_modules'));
  fs.symlinkSync(process.cwd(), path.join(cwd, 'node_modules/coracle'));
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(cwd, name), text);
  const env = {
    PATH: path.dirname(process.execPath),
    PYTHONPATH: path.resolve('python'),
    PYTHONDONTWRITEBYTECODE: '1',
    TMPDIR: scratchFolder(),
  };
  return { cwd, env };
}

const FAILING = `
import pytest
from kubernetes import client

def test_refused(cluster):
    cluster.clock.advance("1h")
    client.CoreV1Api(cluster.api_client_for("jane")).list_namespaced_secret("default")

def test_stalled(cluster):
    cluster.simulate([{"image": "absent", "exitCode": 1}])
    client.CoreV1Api().create_namespaced_config_map("default", {"metadata": {"name": "mine"}})
    cluster.faults.add("stall")
    assert False

def test_timed_out(cluster):
    client.CoreV1Api().patch_node("node-2", {"metadata": {"labels": {"a": "b"}}})
    cluster.wait_for("v1", "Node", "node-2", "Absent", timeout="10ms")
`;

const WAITING = `
import os, pathlib, time

def test_waits(cluster):
    children = pathlib.Path(f"/proc/self/task/{os.getpid()}/children").read_text()
    if os.environ["FORKS"] and os.fork() == 0:
        time.sleep(600)
        os._exit(0)
    print("cluster", children, flush=True)
    cluster.wait_for("v1", "Pod", "never", "Ready", timeout="1h")
`;

const isRunning = (pid) =>
  fs.promises.readFile(`/proc/${pid}/status`, 'utf8').then(
    (status) => !/^State:\s+Z/m.test(status),
    () => false,
  );

describe.runIf(upstreamMode)('the pytest plugin', { timeout: 120_000 }, () => {
  test('one cluster serves a suite, and no test sees what another did', async () => {
    const suite = fs.readFileSync('test/clients/pytest/test_fixture.py');
    const { stdout } = await run(PYTHON, PYTEST, project({ 'test_fixture.py': suite }));
    expect(stdout).toMatch(/= 10 passed/);
  });

  test('a failure is explained once, by what happened in that test', async () => {
    const where = project({
      'test_failing.py': FAILING,
      'pytest.ini': '[pytest]\ncoracle_config = coracle.yaml',
      'coracle.yaml': 'nodes: 2',
    });
    const { stdout } = await run(PYTHON, [...PYTEST, '--tb=short', '--show-capture=no', '-rN'], where);
    const [, refused, stalled, timedOut] = stdout.split(/^_+ test_\w+ _+$/m);
    expect(refused).toMatch(/What the cluster saw.*RBAC: jane may not list secrets/s);
    expect(stalled).toMatch(/What the cluster saw.*created ConfigMap default\/mine/s);
    expect(stalled).not.toContain('jane');
    expect(timedOut).toContain('Condition Ready=True');
    expect(timedOut.match(/What the cluster saw/g)).toHaveLength(1);
    expect(timedOut).toContain('coracle: warning: the simulate rule for image "absent" matched no pod');
  });

  test.each([
    ['coracle_config = absent.yaml', /CoracleError: cannot use the config file .*absent\.yaml/],
    ['coracle_command = absent', /CoracleError: cannot run absent/],
    ['coracle_command = node -e process.exit(3)', /CoracleError: coracle has ended, with the exit code 3/],
  ])('with %s, the error names the cause', async (line, expected) => {
    const where = project({ 'test_a.py': 'def test_a(cluster): pass', 'pytest.ini': `[pytest]\n${line}` });
    expect(await run(PYTHON, PYTEST, where)).toMatchObject({ code: 1, stdout: expect.stringMatching(expected) });
  });

  test.each([
    ['Ctrl-C', (pid) => process.kill(-pid, 'SIGINT'), ''],
    ['SIGKILL', (pid) => process.kill(pid, 'SIGKILL'), ''],
    ['SIGTERM, with a forked child that lives on', (pid) => process.kill(pid, 'SIGTERM'), '1'],
  ])('after %s, the cluster and its files are gone', async (_, end, FORKS) => {
    const { cwd, env } = project({ 'test_waiting.py': WAITING });
    const pytest = spawn(PYTHON, [...PYTEST, '-s'], { cwd, env: { ...env, FORKS }, detached: true });
    const exit = once(pytest, 'exit');
    onTestFinished(
      () => void ((FORKS || pytest.exitCode === pytest.signalCode) && process.kill(-pytest.pid, 'SIGKILL')),
    );
    let output = '';
    pytest.stdout.on('data', (chunk) => {
      output += chunk;
    });
    await expect.poll(() => output, { timeout: 60_000 }).toMatch(/cluster \d+ /);
    const [, pid] = /cluster (\d+)/.exec(output);
    const folders = () => fs.readdirSync(env.TMPDIR).filter((name) => name.startsWith('coracle'));
    expect([await isRunning(pid), folders().length]).toEqual([true, 1]);
    end(pytest.pid);
    await exit;
    await expect.poll(() => isRunning(pid), { timeout: 30_000 }).toBe(false);
    expect(folders()).toEqual([]);
  });
});
