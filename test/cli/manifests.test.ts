import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { startCluster } from '../../src/cluster/index.ts';
import { COMMAND } from '../../tools/launch.ts';
import { run, scratchFolder } from '../harness/programs.ts';
import { posixTest } from '../harness/systems.ts';

const PROJECT = path.join(import.meta.dirname, '../docs/project');
const configMap = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;

function folderWith(files) {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), content, { mode: 0o755 });
  }
  return folder;
}

/** Prints the names of the ConfigMaps in `default`. The PATH holds only the folder's own `bin`. */
function exec(cwd, ...flags) {
  const list = `import { connect } from ${JSON.stringify(pathToFileURL('tools/upstream/connection.ts'))};
    const connection = connect((await import('node:fs')).readFileSync(process.env.KUBECONFIG, 'utf8'));
    const { body } = await connection.send('GET', '/api/v1/namespaces/default/configmaps');
    console.log(JSON.parse(body).items.map(({ metadata }) => metadata.name).join());
    connection.close();`;
  const lister = [
    process.execPath,
    '--import',
    pathToFileURL('node_modules/tsx/dist/loader.mjs').href,
    '--input-type=module',
    '-e',
    list,
  ];
  return run(process.execPath, [COMMAND, 'exec', '--api-only', ...flags, '--', ...lister], {
    cwd,
    env: { PATH: path.join(cwd, 'bin') },
  });
}

test.each([
  ['a fence before', `\`\`\`yaml\n${configMap('a')}\`\`\`\n`, /a.yaml:1: this line is a Markdown fence/],
  ['a fence after', `${configMap('a')}---\n${configMap('b')}\`\`\`\n`, /a.yaml:10: this line is a Markdown fence/],
  ['a fence after JSON', '{"a": 1}\n```\n', /a.yaml:2: this line is a Markdown fence/],
  ['no-break indentation', `${configMap('a')}data:\n\u00a0\u00a0b: c\n`, /a.yaml:6: a no-break space/],
  ['a no-break space before the name', configMap('a').replace('  ', '\u00a0 '), /a.yaml:4: a no-break space/],
  ['a no-break space after a colon', configMap('a').replace('kind: ', 'kind:\u00a0'), /a.yaml:2: a no-break space/],
  ['a no-break space after a value', configMap('a\u00a0'), /a.yaml:4: a no-break space/],
  ['a no-break space in JSON', '{\n\u00a0"apiVersion": "v1"\n}', /a.yaml:2: a no-break space/],
  ['a harmless no-break space', `${configMap('A')}data:\n  a: |\n    \u00a0b\n`, /a.yaml:1: ConfigMap "A" is invalid/],
  ['UTF-16 without a mark', Buffer.from(configMap('a'), 'utf16le'), /a.yaml:1: save it as UTF-8/],
  ['an open quote', `${configMap('a')}---\n${configMap('"b')}data: {}\n`, /a.yaml:9: found unexpected end/],
  ['the third of a JSON stream', '{}\n{}\n{\n"a" 1}', /a.yaml:4: invalid character '1' after object key/],
  ['a comment of JavaScript', '// note\n{\n"a": 1}', /a.yaml:1: neither YAML nor JSON has/],
  ['a template', configMap('{{ .Release.Name }}'), /a.yaml:4: invalid map key/],
])('the cause is named, with its line: %s', async (_, text, message) => {
  const manifests = [path.join(folderWith({ 'a.yaml': text }), 'a.yaml')];
  await expect(startCluster({ apiOnly: true, manifests })).rejects.toThrow(message);
});

test('a fault in a subfolder says that subfolders are read', async () => {
  const folder = folderWith({ 'a.yaml': configMap('a'), 'old/values.yaml': 'replicas: 1\n' });
  await expect(startCluster({ manifests: [folder] })).rejects.toThrow(
    `old${path.sep}values.yaml:1: apiVersion is not set; the subfolders of ${folder} are read too; for its own files only, give '${path.join(folder, '*.yaml')}'`,
  );
});

test('a pattern takes the files that it matches, and a kustomization by its file is sent to -k', async () => {
  const folder = folderWith({
    'a.yaml': configMap('a'),
    'old/values.yaml': 'replicas: 1\n',
    'k/kustomization.yaml': '',
  });
  expect(await exec(folder, '-f', '*.yaml')).toMatchObject({ code: 0, stdout: 'a\n' });
  const cluster = await startCluster({ apiOnly: true, manifests: [path.join(folder, '*.yaml')] });
  const { items } = await cluster.client
    .resource('v1', 'ConfigMap')
    .list({ namespace: 'default' })
    .finally(cluster.stop);
  expect(items.map(({ metadata }) => metadata.name)).toEqual(['a']);
  await expect(startCluster({ manifests: [path.join(folder, '*.json')] })).rejects.toThrow('nothing matches');
  await expect(startCluster({ manifests: [path.join(folder, 'k/kustomization.yaml')] })).rejects.toThrow('use -k');
});

test("-f on kubebuilder's config/crd says what to use instead", async () => {
  const advice = 'use -k config/crd (kustomizations in the library), or -f config/crd/bases'.replaceAll('/', path.sep);
  const folder = scratchFolder();
  fs.cpSync(PROJECT, folder, { recursive: true });
  expect(await exec(folder, '-f', path.join('config', 'crd'))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(advice),
  });
  fs.rmSync(path.join(folder, 'config/crd/kustomizeconfig.yaml'));
  expect(await exec(folder, '-f', 'config')).toMatchObject({ code: 1, stderr: expect.stringContaining(advice) });
  expect((await exec(folder, '-f', path.normalize('config/crd/kustomization.yaml'))).stderr).toContain(advice);
});

test('-f takes a list of files, and warns of what kubectl would lose in silence', async () => {
  const folder = folderWith({
    'a.yaml': `${configMap('a')}...\n${configMap('lost')}`,
    'b.yaml': Buffer.from(`${configMap('b')}data: {a: é}\n`, 'latin1'),
  });
  const { stdout, stderr } = await exec(folder, '-f', 'a.yaml,b.yaml');
  expect(stdout).toBe('a,b\n');
  expect(stderr).toMatch(/warning: a.yaml:6: the document has ended.*\n.*warning: b.yaml:5: what is not UTF-8/);
});

/** Stands in for a program, and gives a ConfigMap that is named after it and its verb. */
const builder = (name) => `#!/bin/sh\ntest -d "$2" && echo "${configMap(`${name}-$1`)}"\n`;

posixTest('-k runs kustomize, or else kubectl, or says that it needs one', async () => {
  const folder = folderWith({
    'bin/kustomize': builder('kustomize'),
    'bin/kubectl': builder('kubectl'),
    'app/kustomization.yaml': '',
    'app/coracle.yaml': 'kustomizations: [../app]\n',
    'a.yaml': configMap('a'),
  });
  expect((await exec(folder, '-k', 'app', '-f', 'a.yaml')).stdout).toBe('a,kustomize-build\n');
  fs.rmSync(path.join(folder, 'bin/kustomize'));
  expect((await exec(folder, '--config', 'app/coracle.yaml')).stdout).toBe('kubectl-kustomize\n');
  fs.rmSync(path.join(folder, 'bin/kubectl'));
  expect(await exec(folder, '-k', 'app')).toMatchObject({
    code: 1,
    stderr: 'coracle: app: a kustomization needs kustomize or kubectl, and neither is on the PATH\n',
  });
});

posixTest("-k passes on kustomize's complaint, and takes only a folder", async () => {
  const folder = folderWith({
    'bin/kustomize': '#!/bin/sh\necho no such base >&2\nexit 1\n',
    'bin/kubectl': builder('kubectl'),
  });
  expect((await exec(folder, '-k', '.')).stderr).toBe('coracle: kustomize build . failed: no such base\n');
  await expect(startCluster({ kustomizations: ['missing'] })).rejects.toThrow('missing: no such folder');
});

test('a changed file that is invalid leaves a kept cluster as it was', async () => {
  const folder = folderWith({ 'a.yaml': `${configMap('a')}data: {a: b}\n` });
  const options = { apiOnly: true, dataDir: scratchFolder() };
  await (await startCluster({ ...options, manifests: [folder] })).stop();
  fs.writeFileSync(path.join(folder, 'a.yaml'), `${configMap('a')}---\n${configMap('B')}`);
  await expect(startCluster({ ...options, manifests: [folder] })).rejects.toThrow('a.yaml:6');

  await using cluster = await startCluster(options);
  expect(await cluster.client.resource('v1', 'ConfigMap').get({ name: 'a' })).toMatchObject({
    data: { a: 'b' },
    metadata: { managedFields: [{ manager: 'coracle', operation: 'Apply' }] },
  });
});
