import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { load } from 'js-yaml';
import { expect, onTestFinished, test } from 'vitest';
import { COMMAND } from '../../tools/launch.ts';
import { connect } from '../../tools/upstream/connection.ts';
import { run, scratchFolder } from '../harness/programs.ts';
import { posixTest } from '../harness/systems.ts';

const mapNamed = (name) => `{apiVersion: v1, kind: ConfigMap, metadata: {name: ${name}}}`;

/** The command, for a user with an empty home. Whatever it leaves running is stopped after the test. */
function user() {
  const home = scratchFolder();
  const temporary = scratchFolder();
  const env = { PATH: process.env.PATH, HOME: home, USERPROFILE: home, TMPDIR: temporary, TEMP: temporary };
  const coracle = (command, input) =>
    run(process.execPath, [COMMAND, ...(Array.isArray(command) ? command : command.split(' '))], { env, input });
  const clusters = async () => JSON.parse((await coracle('ls --json')).stdout).clusters;
  onTestFinished(async () => {
    for (const { name, pid } of await clusters()) if (pid) await coracle(`down ${name}`);
  });
  const states = async () => (await clusters()).map(({ name, status }) => `${name} ${status}`);
  return { home, temporary, env, coracle, clusters, states };
}

async function statusOf(kubeconfig, name) {
  const connection = connect(kubeconfig);
  return (await connection.send('GET', `/api/v1/namespaces/default/configmaps/${name}`).finally(connection.close))
    .status;
}

test('named clusters run side by side, stop, come back with their data, and are deleted', async () => {
  const { coracle, states, temporary } = user();
  const started = await Promise.all([
    coracle('up --detach -f -', mapNamed('a')),
    coracle('up -d --name b --store memory'),
  ]);
  expect(started).toMatchObject([
    { code: 0, stdout: expect.stringContaining('coracle down --name default') },
    { code: 0, stdout: expect.stringContaining('KUBECONFIG') },
  ]);
  expect(await states()).toEqual(['b running', 'default running']);
  const seen = async (command) => statusOf((await coracle(command)).stdout, 'a');
  expect(await Promise.all(['kubeconfig', 'kubeconfig b', 'kubeconfig b --user x'].map(seen))).toEqual([200, 404, 403]);
  expect((await coracle('fault list --name b')).stdout).toContain('No faults');
  expect(await coracle('up -d --name b')).toMatchObject({
    code: 1,
    stderr: 'coracle: a cluster named b is running already\n',
  });
  expect((await coracle('down defualt')).stderr).toContain('did you mean default?');

  await Promise.all([coracle('down'), coracle('down --name b')]);
  expect([await states(), fs.readdirSync(temporary)]).toEqual([['default stopped'], []]);
  await coracle('up -d');
  expect(await seen('kubeconfig')).toBe(200);
  expect([(await coracle('down --delete')).stdout, await states()]).toEqual(['Deleted default.\n', []]);
}, 60_000);

test('one that was killed is not listed as running, and a folder that the user chose is never deleted', async () => {
  const { coracle, clusters, states, home } = user();
  await coracle('up -d --name a');
  process.kill((await clusters())[0].pid, 'SIGKILL');
  await expect.poll(states, { timeout: 10_000 }).toEqual(['a stopped']);
  await coracle(`up -d --data-dir ${home}/mine`);
  expect((await coracle('down --delete')).stderr).toContain('yourself');
  expect((await coracle(`down --data-dir ${home}/mine`)).stdout).toMatch(/^Stopped unnamed/);
  expect(fs.readdirSync(`${home}/mine`)).toContain('journal');
});

test.each([
  ['up -d --name ../a', "a cluster's name is"],
  ['down .. --delete', "a cluster's name is"],
  ['up -d -f missing.yaml', 'no such file'],
  ['up -d --controllers deploymnet-controller', 'did you mean deployment-controller?'],
  ['exce', 'Did you mean exec?'],
])('%s is refused', async (command, message) => {
  expect(await user().coracle(command)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
});

posixTest('a merge keeps what was there, can be repeated, and leaves a damaged file alone', async () => {
  const { coracle, home } = user();
  await coracle('up -d --name dev --api-only');
  const file = `${home}/real`;
  const other = { name: 'other', cluster: { server: 'https://other.invalid' } };
  fs.mkdirSync(`${home}/.kube`);
  fs.symlinkSync(file, `${home}/.kube/config`);
  fs.writeFileSync(file, 'clusters: 7');
  expect([(await coracle('kubeconfig dev --merge')).code, fs.readFileSync(file, 'utf8')]).toEqual([1, 'clusters: 7']);
  fs.writeFileSync(
    file,
    JSON.stringify({ kind: 'Config', clusters: [other], users: null, preferences: { colors: true } }),
  );
  for (const _ of [1, 2]) await coracle('kubeconfig dev --merge');
  expect(load(fs.readFileSync(file, 'utf8'))).toMatchObject({
    clusters: [other, { name: 'coracle-dev' }],
    users: [{ name: 'coracle-dev' }],
    contexts: [{ name: 'coracle-dev', context: { cluster: 'coracle-dev', user: 'coracle-dev' } }],
    'current-context': 'coracle-dev',
    preferences: { colors: true },
  });
});

posixTest('exec passes on output and exit codes, and leaves nothing behind', async () => {
  const { coracle, home, temporary } = user();
  const shell = (script) => coracle(['exec', '--api-only', '--', 'sh', '-c', script], 'typed');
  expect(
    await Promise.all([
      shell('cat; grep -c server: $KUBECONFIG; exit 7'),
      shell('kill -9 $$'),
      coracle('exec -- nonesuch'),
    ]),
  ).toEqual([
    { code: 7, stdout: 'typed1\n', stderr: '' },
    { code: 137, stdout: '', stderr: '' },
    { code: 127, stdout: '', stderr: 'coracle: cannot run nonesuch: no such command\n' },
  ]);
  expect([home, temporary].flatMap((folder) => fs.readdirSync(folder))).toEqual([]);
});

posixTest('a signal reaches the command of exec', async () => {
  const { env, temporary } = user();
  const child = spawn(process.execPath, [COMMAND, 'exec', '--', 'sh', '-c', 'echo; exec sleep 60'], { env });
  await once(child.stdout, 'data');
  child.kill('SIGTERM');
  expect([(await once(child, 'exit'))[0], fs.readdirSync(temporary)]).toEqual([143, []]);
});

posixTest('a long start says how far it is, and Ctrl-C ends it cleanly', async () => {
  const { env, home, temporary } = user();
  fs.writeFileSync(
    `${home}/many.yaml`,
    Array.from({ length: 40_000 }, (_, index) => mapNamed(`m${index}`)).join('\n---\n'),
  );
  const child = spawn(process.execPath, [COMMAND, 'up', '--store', 'memory', '-f', `${home}/many.yaml`], { env });
  expect(String(await once(child.stderr, 'data'))).toMatch(/^coracle: \w+ing object \d+ of 40000\n$/);
  child.kill('SIGINT');
  expect([(await once(child, 'exit'))[0], fs.readdirSync(temporary)]).toEqual([130, []]);
});
