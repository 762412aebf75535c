import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { startCluster } from '../../src/cluster/index.ts';
import { parseYaml } from '../../src/codec/yaml.ts';
import { COMMAND } from '../../tools/launch.ts';
import { userProject } from '../docs/user-project.ts';
import { browserTest, keepScreenshot, openPage } from '../harness/browser.ts';
import { run, scratchFolder, succeed } from '../harness/programs.ts';
import { posixTest } from '../harness/systems.ts';
import { scripted, workload } from '../harness/workloads.ts';

const OPERATOR = 'system:serviceaccount:shop:operator';
const MARKUP = '<script>alert(1)</script>\u001b[31m';

async function busyCluster() {
  const cluster = await startCluster();
  onTestFinished(cluster.stop);
  const deployments = cluster.client.resource('apps/v1', 'Deployment');
  await deployments.create(workload('web'), { fieldManager: 'helm' });
  await cluster.settled();
  const operators = cluster.clientFor({ user: OPERATOR }).resource('apps/v1', 'Deployment');
  for (let tries = 0; tries < 3; tries++) await operators.patch({ name: 'web' }, {}).catch(() => {});
  await deployments.patch({ name: 'web' }, { spec: { replicas: 2 } }, { fieldManager: 'kubectl' });
  await cluster.settled();
  await deployments.patch(
    { name: 'web' },
    { metadata: { annotations: { note: MARKUP } } },
    { fieldManager: 'kubectl' },
  );
  await cluster.settled();
  const args = (more) => [COMMAND, 'history', '--kubeconfig', cluster.kubeconfigPath, ...more];
  return { cluster, args, history: (...more) => succeed(process.execPath, args(more)) };
}

test('the command prints, filters and follows, for administrators only', async () => {
  const { cluster, args, history } = await busyCluster();
  const text = await history('deploy/web');
  expect(text).toMatch(/#\d+ admin \(kubectl\) changed Deployment default\/web\n {4}spec\.replicas: 1 -> 2\n/);
  expect(text).toMatch(/replicaset-controller created Pod default\/web-\S+, after #\d+/);
  expect(text).toContain('shop/operator was refused: patch Deployment default/web (3 times)');
  expect(text).not.toContain('\u001b');
  expect(JSON.parse(await history('--json', '--user', 'shop/operator')).entries).toMatchObject([{ code: 403 }]);
  expect(parseYaml(await history('--rbac', 'kube-scheduler')).at(-1).value.rules).toContainEqual(
    expect.objectContaining({ resources: expect.arrayContaining(['pods/binding']), verbs: ['create'] }),
  );

  const follower = spawn(process.execPath, args(['--follow', '--json', '--user', 'admin', 'cm']));
  onTestFinished(() => follower.kill());
  const lines = createInterface(follower.stdout)[Symbol.asyncIterator]();
  for (const name of ['a', 'b']) {
    await cluster.client.resource('v1', 'ConfigMap').create({ metadata: { name } });
    expect(JSON.parse((await lines.next()).value)).toMatchObject({ type: 'created', name });
  }

  const file = `${scratchFolder()}/kubeconfig`;
  fs.writeFileSync(file, cluster.kubeconfigFor({ user: 'jane' }));
  const refused = await run(process.execPath, [COMMAND, 'history', '--kubeconfig', file]);
  expect(refused).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('cannot get path') });
});

browserTest('the page has a lane for each writer, and a mark leads to its diff', async () => {
  const file = `${scratchFolder()}/history.html`;
  await (await busyCluster()).history('deploy/web', '--html', file);
  const { page, requests } = await openPage(file);
  await keepScreenshot(page, 'history');
  expect(await page.locator('.writers title').allTextContents()).toEqual([
    'admin (helm)',
    'deployment-controller',
    'replicaset-controller',
    'kube-scheduler',
    'node-1',
    'shop/operator',
    'admin (kubectl)',
  ]);
  await page.locator('svg a', { hasText: 'admin (kubectl)' }).first().click();
  expect(await page.locator('article:target table').innerText()).toMatch(/spec\.replicas\s+- 1\s+\+ 2/);
  expect(await page.locator('main').textContent()).toContain('<script>alert(1)</script>');
  expect([await page.locator('script').count(), requests.length]).toEqual([0, 1]);
  await page.setViewportSize({ width: 375, height: 700 });
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(375);
});

const OVER_QUOTA = [
  { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'db' }, stringData: { password: 'hunter2-s3cret' } },
  { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'copy' }, data: { dsn: 'db/hunter2-s3cret' } },
  { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'one' }, spec: { hard: { pods: '1' } } },
  {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    ...workload('web', { replicas: 2, template: scripted('web', { log: 'uses hunter2-s3cret' }) }),
  },
];

test('exec explains a failure, keeps retries out of the output, and leaves artifacts without secrets', async () => {
  const cwd = scratchFolder();
  fs.writeFileSync(`${cwd}/app.json`, JSON.stringify({ apiVersion: 'v1', kind: 'List', items: OVER_QUOTA }));
  const exec = (code, ...flags) =>
    run(
      process.execPath,
      [COMMAND, 'exec', '-f', 'app.json', ...flags, '--', 'node', '-e', `setTimeout(process.exit, 200, ${code})`],
      {
        cwd,
      },
    );
  // A slow start reports its progress.
  const onlyProgress = expect.stringMatching(/^(coracle: \w+ing [^\n]*\n)*$/);
  expect(await exec(0)).toEqual({ code: 0, stdout: '', stderr: onlyProgress });

  const { code, stdout, stderr } = await exec(3, '--artifacts', 'kept');
  expect([code, stdout]).toEqual([3, '']);
  expect(stderr).toMatch(/exited with 3[\s\S]*replicaset-controller, for default\/web.*exceeded quota/);
  expect(stderr.split('\n').length).toBeLessThan(40);
  const files = fs
    .readdirSync(`${cwd}/kept`, { recursive: true })
    .map((name) => name.replaceAll('\\', '/'))
    .filter((name) => /\.(html|json|yaml|log)$/.test(name));
  const read = (name) => fs.readFileSync(`${cwd}/kept/${name}`, 'utf8');
  expect(files).toContainEqual(expect.stringMatching(/^pods\/default\/web-.*\/app\.log$/));
  expect(read('cluster.log')).toContain('Reconciler error');
  for (const name of files) expect(read(name), name).not.toMatch(new RegExp(`hunter2|${btoa('hunter2-s3cret')}`));
  await using served = await startCluster({ from: `${cwd}/kept/dump.yaml` });
  expect((await served.client.resource('v1', 'Secret').get({ name: 'db' })).data).toEqual({ password: '' });

  expect((await exec(0, '--artifacts', 'kept')).code).toBe(0);
  fs.writeFileSync(`${cwd}/dump.yaml`, 'mine');
  expect((await exec(0, '--artifacts', '.')).stderr).toContain("its dump.yaml is not Coracle's");
});

const SET_UP = `
  const forbidden = () => cluster.clientFor({ user: '${OPERATOR}' }).resource('apps/v1', 'Deployment').create({ metadata: { name: 'a' } });
  await forbidden().catch(() => {});`;
const HANG = `await cluster.waitFor({ apiVersion: 'v1', kind: 'Pod', name: 'never' }, 'Ready');`;
const REFUSAL = /RBAC: shop\/operator may not create deployments\.apps in default/g;

posixTest("a failing Vitest test is explained, also when Vitest's own timeout comes before waitFor's", async () => {
  const project = userProject([]);
  project.save(
    'a.test.ts',
    `import { expect } from 'vitest';
    import { clusterTest } from 'coracle/vitest';
    const test = clusterTest();
    test('passes', async ({ cluster }) => { ${SET_UP} });
    test('fails', async ({ cluster }) => { ${SET_UP} expect(1).toBe(2); });
    test('hangs', { timeout: 4000 }, async ({ cluster }) => { ${SET_UP} ${HANG} });`,
  );
  const { output } = await project.type('vitest run');
  const failures = output.slice(output.indexOf('Failed Tests'));
  expect(failures.match(REFUSAL), output).toHaveLength(2);
  expect(failures).toMatch(/Test timed out[\s\S]*Still waiting for Pod never to be Ready/);
  expect(output).not.toContain('Unhandled');
});

posixTest('a failing test of node:test is explained, also after a timeout', async () => {
  const project = userProject([]);
  const start = `const cluster = await clusterFor(t); ${SET_UP}`;
  project.save(
    'a.test.mjs',
    `import assert from 'node:assert';
    import { test } from 'node:test';
    import { clusterFor } from 'coracle/node-test';
    test('passes', async (t) => { ${start} });
    test('fails', async (t) => { ${start} assert.equal(1, 2); });
    test('hangs', { timeout: 4000 }, async (t) => { ${start} ${HANG} });`,
  );
  const { output } = await project.type('node --test --test-reporter=spec a.test.mjs');
  expect(output.slice(output.indexOf('failing tests')).match(REFUSAL), output).toHaveLength(2);
});

posixTest("with the example operator's role too narrow, its test names the verb and the resource at once", async () => {
  const project = userProject([]);
  for (const name of fs.readdirSync('examples/operator')) {
    const text = fs.readFileSync(`examples/operator/${name}`, 'utf8');
    project.save(name, text.replace('[watch, create, patch]', '[watch, patch]').replace("'5s'", "'1s'"));
  }
  const { output } = await project.type('node --test --test-reporter=spec operator.test.mjs');
  expect(output.split('\n').slice(0, 24).join('\n')).toContain(
    'default/website-operator may not create deployments.apps in default',
  );
});
