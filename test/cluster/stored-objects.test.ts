// What a snapshot or a data directory holds is checked before anything trusts it.
import fs from 'node:fs';
import path from 'node:path';
import { crc32, gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { scratchFolder } from '../harness/programs.ts';
import { runningCluster } from '../harness/running-cluster.ts';

const mapsOf = ({ client }) => client.resource('v1', 'ConfigMap');

test.each([
  ['an unknown field', /(\n\["flowschemas".*?)"spec":/, '$1"spek":', /flowschemas .*unknown field "spek"/],
  ['a wrong type', '"data":{"a":"b"}', '"data":["b"]', /configmaps default\/a: .*cannot unmarshal array/],
  ['another name', '"name":"a"', '"name":"b"', /calls itself default\/b/],
  ['another kind', '["configmaps","default/a"', '["secrets","default/a"', /ConfigMap does not belong there/],
  ['a repeated row', /\n\["flowschemas".*\n(\["flowschemas".*)/, '\n$1\n$1', /it is there twice/],
])('a snapshot with %s is refused, and nothing changes', async (_, from, to, message) => {
  const cluster = await runningCluster({ apiOnly: true });
  const file = path.join(scratchFolder(), 'snapshot');
  await mapsOf(cluster).create({ metadata: { name: 'a' }, data: { a: 'b' } });
  await (await cluster.snapshot()).save(file);
  const later = await mapsOf(cluster).create({ metadata: { name: 'later' } });
  fs.writeFileSync(file, gzipSync(gunzipSync(fs.readFileSync(file)).toString().replace(from, to)));
  await expect(cluster.restore(file)).rejects.toThrow(message);
  expect(await mapsOf(cluster).get({ name: 'later' })).toEqual(later);
});

test('a directory with unusable objects opens, and keeps them aside', async () => {
  const dataDir = scratchFolder();
  const before = await runningCluster({ apiOnly: true, dataDir });
  const kept = await mapsOf(before).create({ metadata: { name: 'kept' } });
  await before.stop();
  const schema = { apiVersion: 'flowcontrol.apiserver.k8s.io/v1', kind: 'FlowSchema', metadata: { name: 'no-spec' } };
  const broken = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'broken', namespace: 'default' }, data: [] };
  const rows = [
    ['flowschemas', 'no-spec', 5, 0, schema],
    ['configmaps', 'default/broken', 6, 0, broken],
  ];
  const frame = JSON.stringify({ ceiling: 1, revisions: [], rows });
  fs.appendFileSync(path.join(dataDir, 'journal'), `${crc32(frame).toString(16).padStart(8, '0')} ${frame}\n`);

  const after = await runningCluster({ apiOnly: true, dataDir });
  expect((await mapsOf(after).list({ namespace: 'default' })).items).toEqual([kept]);
  expect(JSON.parse(fs.readFileSync(path.join(dataDir, 'set-aside.jsonl'), 'utf8'))).toMatchObject(broken);
  expect(after.errors.splice(0)).toEqual([expect.stringContaining('set aside')]);
});

test("a restart does not send the cluster's clock backwards", async () => {
  const dataDir = scratchFolder();
  const before = await runningCluster({ apiOnly: true, dataDir });
  await before.clock.advance('48h');
  const time = before.clock.now();
  await before.stop();
  const { clock } = await runningCluster({ apiOnly: true, dataDir });
  expect(clock.now()).toBeGreaterThanOrEqual(time);
  expect(clock.now()).toBeLessThan(time + 3_600_000);
});

test('what the client gives is a copy, and its warnings can be heard', async () => {
  const cluster = await runningCluster({ apiOnly: true });
  const warnings = [];
  const stopHearing = cluster.onWarning((text) => warnings.push(text));
  const maps = mapsOf(cluster);
  const answers = [
    await maps.create({ metadata: { name: 'a', finalizers: ['kubernetes'] }, data: { a: 'b' } }),
    await maps.get({ name: 'a' }),
    (await maps.list({ namespace: 'default' })).items[0],
    (await maps.watch({ namespace: 'default' })[Symbol.asyncIterator]().next()).value.object,
    await cluster.waitFor({ apiVersion: 'v1', kind: 'ConfigMap', name: 'a' }, () => true),
  ];
  for (const { data } of answers) data.a = 'edited';
  expect((await maps.get({ name: 'a' })).data).toEqual({ a: 'b' });

  const endpoints = cluster.client.resource('v1', 'Endpoints');
  await endpoints.list();
  stopHearing();
  await endpoints.list();
  expect(warnings).toEqual([expect.stringContaining('deprecated')]);
});
