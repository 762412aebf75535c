// On upstream each file goes in by `kubectl apply -f`, and on Coracle as `-f` and `manifests` put it in.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { applyManifests } from '../../src/cluster/apply-manifests.ts';
import { readManifests } from '../../src/cluster/manifest-files.ts';
import { comparisons } from '../harness/compare.ts';
import { clientOf, scratchFolder } from '../harness/programs.ts';
import { runningCluster } from '../harness/running-cluster.ts';
import { DEFINITIONS, established, version } from './definitions.ts';
import { MANIFEST_CASES } from './manifest-cases.ts';

const compare = comparisons(import.meta.filename);

const COLLECTIONS = [
  ...['configmaps', 'secrets', 'serviceaccounts', 'services'].map((name) => `/api/v1/namespaces/default/${name}`),
  '/apis/apps/v1/namespaces/default/deployments',
  '/apis/files.example.com/v1/namespaces/default/notes',
  '/apis/files.example.com/v1/globals',
];

/** Here kubectl refuses what Coracle takes, or stores something other than the file, as docs/library.md says. */
const OTHERWISE = {
  'a large object': (object) => expect(object.data.a).toHaveLength(300_000),
  'an export over its own object': ({ metadata }) => expect(metadata.uid).not.toMatch(/^1{8}/),
  'an env name twice, changed': (object) => expect(envOf(object)).toBe('A=v1 A=v3 B=v1'),
  'an env name comes twice': (object) => expect(envOf(object)).toBe('A=v1 A=v2'),
  'an env name is no longer twice': (object) => expect(envOf(object)).toBe('A=v2'),
  'a port for two protocols': ({ spec }) => expect(spec.ports.map(({ protocol }) => protocol)).toEqual(['TCP', 'UDP']),
};
const envOf = ({ spec }) => spec.template.spec.containers[0].env.map(({ name, value }) => `${name}=${value}`).join(' ');

async function defineKinds(api) {
  const free = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const versions = [version('v1', { spec: { type: 'object', properties: { text: { type: 'string' }, free } } })];
  for (const [kind, scope] of Object.entries({ Note: 'Namespaced', Global: 'Cluster' })) {
    const plural = `${kind.toLowerCase()}s`;
    const name = `${plural}.files.example.com`;
    const spec = { group: 'files.example.com', scope, names: { plural, kind }, versions };
    await api.quiet.post(DEFINITIONS, { metadata: { name }, spec });
    await api.until(`${DEFINITIONS}/${name}`, established);
  }
  for (const collection of COLLECTIONS) await api.until(collection, (_, code) => code === 200);
}

/** Without the records that each way of applying keeps for itself. */
function comparable({ metadata: { managedFields: _fields, annotations = {}, ...metadata }, ...rest }) {
  const { 'kubectl.kubernetes.io/last-applied-configuration': _last, ...others } = annotations;
  return { ...rest, metadata: { ...metadata, uid: undefined, resourceVersion: undefined, annotations: others } };
}

async function stored(api) {
  const lists = await Promise.all(COLLECTIONS.map((collection) => api.quiet.get(collection)));
  return lists.flatMap(({ body }, index) =>
    body.items
      .filter(({ metadata }) => metadata.name.length === 1)
      .map((object) => ({ at: `${COLLECTIONS[index]}/${object.metadata.name}`, object: comparable(object) })),
  );
}

const load = async (client, file) => applyManifests(client, await readManifests([file]), async () => {});

for (const [group, cases] of Object.entries(MANIFEST_CASES)) {
  compare(group, async (api, server) => {
    await defineKinds(api);
    const file = path.join(scratchFolder(), 'file.yaml');
    const kubectl = !server.client && clientOf('kubectl', server);
    const isTaken = async () =>
      kubectl
        ? (await kubectl.attempt(['apply', '-f', file])).code === 0
        : load(server.client, file).then(
            () => true,
            (error) => {
              expect(error.message).toContain(file);
              return false;
            },
          );
    for (const [name, contents] of Object.entries(cases).filter(([name]) => !OTHERWISE[name])) {
      for (const content of [contents].flat()) {
        fs.writeFileSync(file, content);
        // kubectl applies what it can of a file that it refuses, where Coracle changes nothing.
        api.note(name, (await isTaken()) && (await stored(api)));
      }
      for (const { at } of await stored(api)) {
        await api.quiet.patch(at, 'merge', { metadata: { finalizers: null } });
        await api.quiet.delete(at);
      }
    }
  });
}

test.each(Object.keys(OTHERWISE))('the file is stored as written, unlike with kubectl: %s', async (name) => {
  const { client } = await runningCluster({ apiOnly: true, nodes: 0 });
  const file = path.join(scratchFolder(), 'file.yaml');
  for (const content of [Object.assign({}, ...Object.values(MANIFEST_CASES))[name]].flat()) {
    fs.writeFileSync(file, content);
    await load(client, file);
  }
  const [{ object }] = await readManifests([file]);
  OTHERWISE[name](await client.resource(object.apiVersion, object.kind).get(object.metadata));
});
