import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { silentLog } from '../../src/base/log.ts';
import { deleteData } from '../../src/cli/delete-data.ts';
import { mergeKubeconfig } from '../../src/cli/merge-kubeconfig.ts';
import { dataDirOf } from '../../src/cli/state.ts';
import { openAuditLog } from '../../src/cluster/audit-log.ts';
import { clearKubeconfig, kubeconfigText, parseKubeconfig, writeKubeconfig } from '../../src/cluster/kubeconfig.ts';
import { snapshotOf } from '../../src/cluster/snapshot.ts';
import { lockDirectory } from '../../src/storage/disk/lock.ts';
import { COMMAND } from '../../tools/launch.ts';
import { folderOf } from '../harness/diagnosis.ts';
import { run, scratchFolder } from '../harness/programs.ts';
import { posixTest } from '../harness/systems.ts';

const OURS = kubeconfigText('https://127.0.0.1:1', 'ca', { cert: 'cert', key: 'key' });
const THEIRS = 'kind: Config\nclusters:\n- name: prod\n';
const MANIFEST = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: mine}\n';
const read = (file) => fs.readFileSync(file, 'utf8');

function setEnv(name, value) {
  vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

test.each([
  ['a typing error', `${THEIRS}contexts: [\n`],
  ['a repeated key', `${THEIRS}${OURS}`],
  ['UTF-16', Buffer.from(`\ufeff${THEIRS}`, 'utf16le')],
  ['only users', 'kind: Config\nusers:\n- name: me\n'],
  ['a user of another cluster', OURS.replace('users:\n', 'users:\n- name: me\n')],
  ['a second document', `${OURS}---\n${THEIRS}`],
  ['a manifest', MANIFEST],
  ['over 1 MiB', OURS.padEnd(2 ** 20 + 1, '#')],
  ['only comments', '# notes\n'],
])("a file with %s is not replaced by a cluster's kubeconfig", async (_, content) => {
  const file = `${folderOf({ config: content })}/config`;
  await expect(clearKubeconfig(file)).rejects.toThrow('cannot write the kubeconfig');
  await expect(writeKubeconfig(file, OURS)).rejects.toThrow('cannot write the kubeconfig');
  expect(fs.readFileSync(file).equals(Buffer.from(content))).toBe(true);
});

posixTest('its own kubeconfig is replaced, and a link to it stays a link', async () => {
  const folder = folderOf({ real: `${OURS}    namespace: shop\n` });
  fs.symlinkSync('real', `${folder}/link`);
  await clearKubeconfig(`${folder}/link`);
  await writeKubeconfig(`${folder}/link`, OURS);
  expect([fs.readlinkSync(`${folder}/link`), read(`${folder}/real`)]).toEqual(['real', OURS]);
});

test('merges at one time lose nothing, and a manifest is not merged into', async () => {
  const folder = folderOf({ config: THEIRS, manifest: MANIFEST });
  setEnv('KUBECONFIG', `${folder}/config`);
  await Promise.all(['a', 'b'].map((name) => mergeKubeconfig(OURS, name)));
  const { clusters } = parseKubeconfig(read(`${folder}/config`));
  expect(clusters.map(({ name }) => name).sort()).toEqual(['a', 'b', 'prod']);
  setEnv('KUBECONFIG', `${folder}/manifest`);
  await expect(mergeKubeconfig(OURS, 'a')).rejects.toThrow('not a kubeconfig');
  expect(fs.readdirSync(folder)).toEqual(['config', 'manifest']);
});

test('a snapshot replaces only a snapshot', async () => {
  const folder = folderOf({ text: MANIFEST, archive: gzipSync(MANIFEST), empty: '' });
  const { save } = snapshotOf({ time: 0, contents: [] });
  for (const name of ['text', 'archive']) await expect(save(`${folder}/${name}`)).rejects.toThrow('would be lost');
  for (const name of ['empty', 'empty', 'new']) await save(`${folder}/${name}`);
  expect(read(`${folder}/empty`)).toBe(read(`${folder}/new`));
});

test('audit events are appended only to audit events', async () => {
  const policy = 'apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Metadata}]\n';
  const folder = folderOf({ policy, log: '{"kind":"Event","apiVersion":"audit.k8s.io/v1"}\n' });
  await expect(openAuditLog(`${folder}/policy`, `${folder}/policy`, silentLog)).rejects.toThrow('other than audit');
  await (await openAuditLog(`${folder}/policy`, `${folder}/log`, silentLog)).close();
});

posixTest('a page replaces only a page, and a stand-in no link', async () => {
  const log = 'I0309 10:02:00.000000       1 server.go:150] Version\n';
  const folder = folderOf({ log });
  const coracle = async (...args) => (await run(process.execPath, [COMMAND, ...args], { cwd: folder })).code;
  const codes = [];
  for (const page of ['log', 'page', 'page']) codes.push(await coracle('diagnose', 'log', '--html', page));
  fs.symlinkSync('unmounted', `${folder}/etcd`);
  codes.push(await coracle('envtest', '--dir', '.'));
  expect([codes, read(`${folder}/log`)]).toEqual([[1, 0, 0, 1], log]);
});

test('deleting takes the lock, and removes only what a cluster made', async () => {
  const folder = folderOf({ 'format.json': '', journal: '', kubeconfig: OURS, notes: '' });
  const unlock = await lockDirectory(folder);
  await expect(deleteData(folder)).rejects.toThrow('a running cluster is using');
  unlock();
  expect(await deleteData(folder)).toEqual(['notes']);
  expect(await deleteData(folderOf({ journal: 'Dear diary' }))).toEqual(['journal']);
  const withNodes = folderOf({ 'format.json': '' });
  for (const name of ['node-1/pods', 'a-machine/pods', 'mine/notes'])
    fs.mkdirSync(`${withNodes}/nodes/${name}`, { recursive: true });
  expect([await deleteData(withNodes), fs.readdirSync(`${withNodes}/nodes`)]).toEqual([['nodes'], ['mine']]);
});

test("where case is ignored, another spelling does not reach a cluster's folder", () => {
  const home = scratchFolder();
  setEnv('XDG_STATE_HOME', home);
  fs.mkdirSync(`${home}/coracle/Dev`, { recursive: true });
  const exists = vi.spyOn(fs, 'existsSync').mockReturnValue(true);
  onTestFinished(() => exists.mockRestore());
  expect(() => dataDirOf('dev')).toThrow('did you mean Dev?');
  expect(dataDirOf('Dev')).toBe(path.join(home, 'coracle', 'Dev'));
});
