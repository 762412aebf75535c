import fs from 'node:fs';
import path from 'node:path';
import Ajv from 'ajv';
import { load } from 'js-yaml';
import { expect, test } from 'vitest';
import schema from '../../config.schema.json' with { type: 'json' };
import { SETTING_RULES } from '../../src/check/options.ts';
import { RULES } from '../../src/cluster/check-options.ts';
import { COMMAND } from '../../tools/launch.ts';
import { connect } from '../../tools/upstream/connection.ts';
import { run, scratchFolder, up } from '../harness/programs.ts';

const isValid = new Ajv({ allowUnionTypes: true }).compile(schema);
const CONFIG =
  '$schema: config.schema.json\nnodes: 3\nmanifests: [pod.yaml]\nsimulate:\n  - image: app\n    log: hello\n';
const POD = '{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: app}]}}';

function configWith(content) {
  const folder = scratchFolder();
  fs.writeFileSync(path.join(folder, 'pod.yaml'), POD);
  fs.writeFileSync(path.join(folder, 'coracle.yaml'), content);
  return path.join(folder, 'coracle.yaml');
}

test.each([
  ['plain', CONFIG],
  ['UTF-16 with CRLF', Buffer.from(`\ufeff${CONFIG.replaceAll('\n', '\r\n')}`, 'utf16le')],
])('a config file gives options, with paths from its own folder, and flags win: %s', async (_, content) => {
  const { kubeconfig } = await up('--config', configWith(content), '--nodes', '2');
  const connection = connect(kubeconfig);
  const read = async (where) => (await connection.send('GET', where)).body.toString();
  expect(JSON.parse(await read('/api/v1/nodes')).items).toHaveLength(2);
  await expect.poll(() => read('/api/v1/namespaces/default/pods/a/log')).toBe('hello\n');
  connection.close();
});

test.each([
  ['node: 1', 'unknown option node; did you mean nodes?'],
  ['api-only: true', 'unknown option api-only; did you mean apiOnly?'],
  ['simulate: [{exitcode: 1}]', 'simulate[0] has no field exitcode; did you mean exitCode?'],
  ['nodes: many', 'nodes must be a whole number'],
  ['- a', 'it must hold one mapping of options'],
  ['simulate: [{exitCode: -1}]', 'simulate[0].exitCode must be a number from 0 to 255'],
])('a bad config file is refused: %s', async (content, message) => {
  const file = configWith(content);
  const { code, stderr } = await run(process.execPath, [COMMAND, 'up', '--store', 'memory', '--config', file]);
  expect(isValid(load(content))).toBe(false);
  expect([code, stderr]).toEqual([1, expect.stringContaining(`cannot use the config file ${file}: ${message}`)]);
});

test('the JSON Schema has every option, and accepts a good file', () => {
  expect(Object.keys(schema.properties).sort()).toEqual(['$schema', 'check', ...Object.keys(RULES)].sort());
  expect(Object.keys(schema.properties.check.properties)).toEqual(Object.keys(SETTING_RULES));
  expect(isValid(load(CONFIG))).toBe(true);
});
