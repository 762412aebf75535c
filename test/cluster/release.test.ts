import { expect, test } from 'vitest';
import { GATED_FIELDS } from '../../src/api/gated-fields.ts';
import { releaseData } from '../../src/api/release.ts';
import { DEFAULT_RELEASE } from '../../src/api/releases.ts';
import { ApiSchema, FULL_SCHEMA } from '../../src/api/schema.ts';
import { connect } from '../../tools/upstream/connection.ts';
import { runningCluster } from '../harness/running-cluster.ts';

const withGates = (gates) => ({ ...DEFAULT_RELEASE, gates: { ...DEFAULT_RELEASE.gates, ...gates } });
const PODS = '/api/v1/namespaces/default/pods';
const BARE = { apiOnly: true, disableAdmissionPlugins: ['ServiceAccount'] };

/** A made-up release that lacks one field of pods and one API. */
function olderRelease() {
  const { packages, messages } = FULL_SCHEMA.table;
  const spec = messages['core.v1.PodSpec'];
  const fields = spec.fields.filter(([name]) => name !== 'subdomain');
  return {
    ...DEFAULT_RELEASE,
    version: 'v1.7.1',
    apiVersions: DEFAULT_RELEASE.apiVersions.filter((each) => each !== 'resource.k8s.io/v1'),
    schema: new ApiSchema({ packages, messages: { ...messages, 'core.v1.PodSpec': { ...spec, fields } } }),
  };
}

test('two releases run in one process, each with its version, APIs and fields', async () => {
  async function observe(cluster) {
    const connection = connect(cluster.kubeconfig);
    const get = async (path) => JSON.parse((await connection.send('GET', path)).body);
    const spec = { subdomain: 'a', containers: [{ name: 'a', image: 'a' }] };
    await connection.send('POST', PODS, { metadata: { name: 'a' }, spec });
    const { schemas } = (await get('/openapi/v3/api/v1')).components;
    const seen = {
      version: (await get('/version')).gitVersion,
      kubelet: (await get('/api/v1/nodes/node-1')).status.nodeInfo.kubeletVersion,
      serves: (await get('/apis')).groups.some(({ name }) => name === 'resource.k8s.io'),
      publishes: 'subdomain' in schemas['io.k8s.api.core.v1.PodSpec'].properties,
      stores: 'subdomain' in (await get(`${PODS}/a`)).spec,
    };
    connection.close();
    return seen;
  }
  const [older, usual] = await Promise.all([runningCluster({}, { release: olderRelease() }), runningCluster()]);
  const expected = (version, has) => ({ version, kubelet: version, serves: has, publishes: has, stores: has });
  expect(await observe(older)).toEqual(expected('v1.7.1', false));
  expect(await observe(usual)).toEqual(expected(DEFAULT_RELEASE.version, true));
});

test('a gated field is dropped unless its gate is on, or the old object already uses that gate', async () => {
  const container = { name: 'a', image: 'a', lifecycle: { stopSignal: 'SIGHUP' } };
  const template = { spec: { os: { name: 'linux' }, hostnameOverride: 'a', containers: [container] } };
  const templates = ({ client }) => client.resource('v1', 'PodTemplate');
  const on = await runningCluster(BARE, { release: withGates({ HostnameOverride: true }) });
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
