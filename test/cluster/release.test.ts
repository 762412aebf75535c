import { expect, test } from 'vitest';
import { GATED_FIELDS } from '../../src/api/gated-fields.ts';
import { releaseData } from '../../src/api/release.ts';
import { DEFAULT_RELEASE } from '../../src/api/releases/index.ts';
import { FULL_SCHEMA } from '../../src/api/schema.ts';
import { runningCluster } from '../harness/running-cluster.ts';

const BARE = { apiOnly: true, disableAdmissionPlugins: ['ServiceAccount'] };

test('a gated field is dropped unless its gate is on, or the old object already uses that gate', async () => {
  const container = { name: 'a', image: 'a', lifecycle: { stopSignal: 'SIGHUP' } };
  const template = { spec: { os: { name: 'linux' }, hostnameOverride: 'a', containers: [container] } };
  const templates = ({ client }) => client.resource('v1', 'PodTemplate');
  const on = await runningCluster(BARE, { featureGates: { HostnameOverride: true } });
  const kept = await templates(on).create({ metadata: { name: 'a' }, template });
  expect(kept.template.spec.hostnameOverride).toBe('a');

  const off = await runningCluster({ ...BARE, from: await on.snapshot() });
  const fresh = await templates(off).create({ metadata: { name: 'b' }, template });
  expect(fresh.template.spec).not.toHaveProperty('hostnameOverride');
  expect((await templates(off).update({ ...fresh, template })).template).toEqual(fresh.template);

  const { spec } = (
    await templates(off).update({
      metadata: { name: 'a' },
      template: { spec: { ...template.spec, hostnameOverride: 'b' } },
    })
  ).template;
  expect(spec.hostnameOverride).toBe('b');
  expect(spec.containers[0]).not.toHaveProperty('lifecycle');
});

test('every mark names a field of the schema and a gate of the release', () => {
  for (const [id, fields] of Object.entries(GATED_FIELDS)) {
    for (const [name, gate] of Object.entries(fields)) {
      expect(FULL_SCHEMA.struct(id).byName.get(name)?.gate, `${id} ${name}`).toBe(gate);
      expect(DEFAULT_RELEASE.gates).toHaveProperty(gate);
    }
  }
});

test("what a task's thread is told of a release is plain data", () => {
  expect(JSON.parse(JSON.stringify(releaseData(DEFAULT_RELEASE)))).toStrictEqual(releaseData(DEFAULT_RELEASE));
});
