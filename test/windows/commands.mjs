// Every command of the built package, on Windows. It uses Node's own runner, since Vitest does not start under Wine 8.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import spawn from 'cross-spawn';
import { COMMAND, freePort, isAlive, until, user } from './user.mjs';

const SLOW = { timeout: 300_000 };
/** The one that shows the example's `half-done` bug. */
const PLAN = 'kill:step1:create:1:Secret/default/orders';
const POD = '{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: worker}]}}\r\n';

test('up, ls, kubeconfig and down, through a crash', SLOW, async (t) => {
  const { coracle, clusters, cwd, read } = user(t);
  const greeting = await coracle('up -d --name Dev -f .\\cr*.yaml -f -', { input: POD });
  assert.ok(greeting.includes(`$env:KUBECONFIG = '${cwd.replace("'", "''")}\\.local\\state\\coracle\\Dev\\`), greeting);
  assert.match(await coracle('ls'), /Dev +running/);
  assert.match(await coracle('kubeconfig Dev --user jane'), /jane/);
  await coracle('kubeconfig Dev --merge');
  assert.match(read('.kube/config'), /current-context: coracle-Dev/);
  assert.match(await coracle('down dev --delete', { code: 1 }), /did you mean Dev\?/);

  process.kill((await clusters())[0].pid, 'SIGKILL');
  await until(async () => (await clusters())[0].status === 'stopped');
  assert.match(await coracle('up -d --name Dev -f small.yaml'), /default +a +1\/1 +Running/);
  assert.equal(await coracle('down Dev --delete'), 'Deleted Dev.\n');
  assert.deepEqual(await clusters(), []);
});

test('a name that can be no folder is refused, and a folder is one in every spelling', SLOW, async (t) => {
  const { coracle } = user(t);
  for (const name of ['aux', 'dev.']) assert.match(await coracle(`up --name ${name}`, { code: 1 }), /no folder/);
  assert.match(await coracle('up --name Node', { code: 1 }), /taken by coracle node/);
  await coracle('up -d --api-only --data-dir Data');
  assert.match(await coracle('up -d --api-only --data-dir DATA', { code: 1 }), /locked by another/);
  assert.match(await coracle('down --data-dir data'), /^Stopped/);
});

test('clock, settle, simulate, fault, snapshot, history, explain, diagnose and node', SLOW, async (t) => {
  const { coracle, background, cwd, read } = user(t);
  await coracle('up -d -f -', { input: POD });
  await coracle('snapshot save a.snapshot');
  // Windows will not replace a file that is open.
  const reader = fs.openSync(path.join(cwd, 'a.snapshot'));
  const watcher = fs.watch(cwd).once('change', () => setTimeout(() => fs.closeSync(reader), 200));
  await coracle('snapshot save a.snapshot').finally(() => watcher.close());

  await coracle('simulate -f -', { input: '- {image: worker, reason: OOMKilled}\r\n' });
  assert.ok(Date.parse((await coracle('clock advance 10m')).trim()) > Date.now());
  await coracle('settle');
  assert.match(await coracle('explain'), /lack of memory/);
  assert.match(await coracle('history pod/a'), /created Pod default\/a/);
  assert.match(
    await coracle('diagnose --kubeconfig .local\\state\\coracle\\default\\kubeconfig --html a.html'),
    /a\.html|memory/,
  );
  assert.match(read('a.html'), /lack of memory/);
  assert.match(await coracle('snapshot restore a.snapshot'), /^Restored/);
  assert.match(await coracle('fault error --code 500 --verb delete'), /error +active/);
  assert.match(await coracle('fault clear'), /No faults/);

  const [, ...joining] = (await coracle('node invite')).trim().split(' ');
  const flags = ['--runtime=simulated', '--name=a', `--port=${await freePort()}`];
  assert.match(await background(process.execPath, COMMAND, ...joining, ...flags).line(), /Node a is ready/);
});

test('exec runs npm, passes on arguments and exit codes, and leaves nothing behind', SLOW, async (t) => {
  const { coracle, save, read, temporary } = user(t);
  save('package.json', JSON.stringify({ scripts: { test: 'node test.cjs' } }));
  save('.npmrc', 'update-notifier=false\noffline=true');
  save('test.cjs', "console.log(process.argv[2], require('fs').existsSync(process.env.KUBECONFIG)); process.exit(7)");
  const flags = ['-f', '-', '--artifacts', 'kept'];
  assert.match(
    await coracle(['exec', ...flags, '--', 'npm', 'test', '--', 'a b'], { code: 7, input: POD }),
    /a b true/,
  );
  assert.match(read('kept/dump.yaml'), /image: worker/);
  await coracle('diagnose kept');
  // Wine's cmd.exe has a code of its own for this, which is passed on.
  assert.match(await coracle('exec --api-only -- nonesuch', { code: [127, 9009] }), /nonesuch/);
  assert.match(await coracle(['exec', '--api-only', '--', 'node', COMMAND, 'kubeconfig']), /server: /);
  assert.match(await coracle('exec --runtime process -- node -v', { code: 1 }), /needs Linux/);
  assert.deepEqual(
    fs.readdirSync(temporary).filter((name) => name.startsWith('coracle')),
    [],
  );
});

test("envtest's stand-ins serve, and end when their scripts are killed", SLOW, async (t) => {
  const { coracle, background, cwd } = user(t);
  const assets = (await coracle('envtest')).trim();
  assert.match(String(spawn.sync(path.join(assets, 'etcd'), ['--help']).stdout), /^ +--unsafe-no-fsync/m);
  const url = `http://127.0.0.1:${await freePort()}`;
  const etcd = background(path.join(assets, 'etcd'), `--listen-client-urls=${url}`, '--data-dir=etcd');
  const flags = [`--etcd-servers=${url}`, `--secure-port=${await freePort()}`, '--cert-dir=certs'];
  const server = background(path.join(assets, 'kube-apiserver'), ...flags, '--authorization-mode=Node,RBAC');
  await until(() => fs.existsSync(path.join(cwd, 'etcd/coracle/kubeconfig')));
  await coracle('clock --kubeconfig etcd/coracle/kubeconfig');
  for (const script of [server, etcd]) script.kill();
  // The output closes when Node, which cmd.exe had started, has ended too.
  assert.deepEqual([await server.line(), await etcd.line()], [undefined, undefined]);
  await assert.rejects(fetch(`${url}/health`));

  assert.match(
    await coracle('envtest --bin-dir bin -- node -p process.env.TEST_ASSET_ETCD', { code: 1 }),
    /\\etcd\.cmd/,
  );
  assert.match(fs.readdirSync(path.join(cwd, 'bin/k8s')).join(), /-windows-/);
});

const killsTrees = /\/T\b/i.test(spawn.sync('taskkill', ['/?']).stdout);

for (const [what, command, skip] of [
  ['an operator', 'node noting.mjs half-done'],
  ['an operator that a script starts', '.\\operator.cmd', !killsTrees && "Wine's taskkill has no /T"],
])
  test(`check finds a bug in ${what}, and leaves none of its processes`, { ...SLOW, skip }, async (t) => {
    const { coracle, save, read } = user(t);
    save('operator.cmd', '@node noting.mjs half-done\r\n');
    save(
      'noting.mjs',
      "(await import('fs')).appendFileSync('pids', process.pid + ' '); await import('./operator.mjs')",
    );
    const flags = `-f crd.yaml --step small.yaml --patience 2s --replay ${PLAN}`;
    assert.match(
      await coracle(`check ${flags} -- ${command}`, { code: 1 }),
      /ServiceAccount default\/orders is missing/,
    );
    assert.deepEqual(read('pids').trim().split(' ').filter(isAlive), []);
  });

test("the pytest plugin's cluster ends with its input", SLOW, async (t) => {
  const child = user(t).background(process.execPath, COMMAND, 'stdio');
  child.stdin.write(`${JSON.stringify({ id: 1, call: 'start', args: [null, {}] })}\n`);
  const { kubeconfigPath } = JSON.parse(await child.line()).value;
  child.stdin.end();
  assert.deepEqual([await child.exit, fs.existsSync(kubeconfigPath)], [[0, null], false]);
});

test('the library rolls out a manifest, and forks', SLOW, async (t) => {
  const { startCluster } = await import('../../dist/index.js');
  const cluster = await startCluster({ store: 'disk', manifests: ['examples\\hello.yaml'] });
  t.after(cluster.stop);
  const fork = await cluster.fork();
  t.after(fork.stop);
  await fork.waitFor({ apiVersion: 'apps/v1', kind: 'Deployment', name: 'hello' }, 'Available', { timeout: '1m' });
});
