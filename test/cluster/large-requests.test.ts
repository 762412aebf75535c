// At these sizes, work that grows with the square of the input takes minutes.
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { TimeSlice } from '../../src/base/time-slice.ts';
import { startCluster } from '../../src/cluster/index.ts';
import { applyJsonPatch } from '../../src/merge/json-patch.ts';
import { connect } from '../../tools/upstream/connection.ts';

const cluster = await startCluster({ apiOnly: true, disableAdmissionPlugins: ['ServiceAccount'] });
afterAll(() => cluster.stop());
const pods = cluster.client.resource('v1', 'Pod');
const definitions = cluster.client.resource('apiextensions.k8s.io/v1', 'CustomResourceDefinition');
const containers = [{ name: 'c', image: 'i' }];
const times = (length, make) => Array.from({ length }, (_, index) => make(index));

function definitionOf(plural, text) {
  const items = { type: 'object', properties: { a: { type: 'string', default: text } } };
  const openAPIV3Schema = { type: 'object', properties: { spec: { type: 'array', items } } };
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }];
  const names = { plural, kind: plural.toUpperCase() };
  return { metadata: { name: `${plural}.x.io` }, spec: { group: 'x.io', scope: 'Cluster', names, versions } };
}

test('a pod with very many tolerations and gates can be updated, and keeps its rules', async () => {
  const tolerations = times(20_000, (index) => ({ key: `k${index}`, operator: 'Exists' }));
  const schedulingGates = times(2000, (index) => ({ name: `g${index}` }));
  await pods.create({ metadata: { name: 'long' }, spec: { containers, tolerations, schedulingGates } });
  const spec = { tolerations: tolerations.slice(1), schedulingGates: [...schedulingGates, { name: 'new' }] };
  await expect(pods.patch({ name: 'long' }, { spec })).rejects.toThrow(/existing toleration.*scheduling gate 'new'/);
  const { metadata } = await pods.patch({ name: 'long' }, { metadata: { labels: { a: 'b' } } });
  expect(metadata.labels).toEqual({ a: 'b' });
});

test('a refusal shows the difference between two long specs', async () => {
  const withValues = (odd) => [
    { ...containers[0], env: times(5000, (at) => ({ name: `A${at}`, value: at % 2 ? odd : 'a' })) },
  ];
  await pods.create({ metadata: { name: 'diff' }, spec: { containers: withValues('b') } });
  const { message } = await pods
    .patch({ name: 'diff' }, { spec: { containers: withValues('c') } })
    .catch((error) => error);
  expect(message.match(/^\+ +"Value": "c"/gm)).toHaveLength(2500);
  expect(message).not.toContain('DNSPolicy');
});

test('faults that each quote a long list stop doing so', async () => {
  const resourceClaims = times(5000, (index) => ({ name: `c${index}`, resourceClaimName: 'a' }));
  const resources = { claims: times(5000, (index) => ({ name: `absent${index}` })) };
  const pod = { metadata: { name: 'claims' }, spec: { resourceClaims, containers: [{ ...containers[0], resources }] } };
  const { status } = await pods.create(pod).catch((error) => error);
  expect(status.details.causes).toHaveLength(5000);
  expect(status.details.causes[0].message).toContain('c4999');
  expect(status.details.causes.at(-1).message).toBe('Not found');
  expect(status.message.length).toBeLessThan(5 * 2 ** 20);
});

test('thousands of updaters are folded into one that owns all their fields', async () => {
  const maps = cluster.client.resource('v1', 'ConfigMap');
  const keys = times(5000, (index) => `k${index}`);
  const managedFields = keys.map((key) => ({
    manager: key,
    operation: 'Update',
    apiVersion: 'v1',
    fieldsType: 'FieldsV1',
    fieldsV1: { 'f:data': { [`f:${key}`]: {} } },
  }));
  await maps.create({ metadata: { name: 'a' }, data: Object.fromEntries(keys.map((key) => [key, ''])) });
  const { metadata } = await maps.patch({ name: 'a' }, { metadata: { managedFields } });
  expect(metadata.managedFields).toHaveLength(10);
  const owned = metadata.managedFields.flatMap(({ fieldsV1 }) => Object.keys(fieldsV1['f:data']));
  expect(owned.sort()).toEqual(keys.map((key) => `f:${key}`).sort());
});

test('a strategic merge patch may name an item again, up to a limit', async () => {
  const templates = cluster.client.resource('v1', 'PodTemplate');
  await templates.create({ metadata: { name: 'a' }, template: { spec: { containers } } });
  const repeat = (count) => {
    const repeats = times(count, (index) => ({ name: 'c', env: [{ name: `A${index}` }] }));
    return templates.patch({ name: 'a' }, { template: { spec: { containers: repeats } } }, { type: 'strategic' });
  };
  await expect(repeat(550)).rejects.toMatchObject({ status: { code: 413 } });
  expect((await repeat(540)).template.spec.containers[0].env).toHaveLength(540);
});

test('a JSON patch may shift a hundred million items', () => {
  const list = times(100_000, () => 0);
  const moves = (count) => times(count, () => ({ op: 'move', from: '/list/0', path: '/list/-' }));
  expect(applyJsonPatch({ list }, moves(1000)).list).toHaveLength(list.length);
  expect(() => applyJsonPatch({ list }, moves(1001))).toThrow('shifts the items of long lists');
});

test('defaults stop once they alone are more than can be stored', async () => {
  await definitions.create(definitionOf('as', 'd'.repeat(100_000)));
  const create = (count) =>
    cluster.client.resource('x.io/v1', 'AS').create({ metadata: { name: 'a' }, spec: times(count, () => ({})) });
  for (const count of [16, 100_000]) await expect(create(count)).rejects.toThrow('request is too large');
  expect((await create(15)).spec[14].a).toHaveLength(100_000);
});

test('an object that later defaults would blow up can be read and deleted', async () => {
  await definitions.create(definitionOf('bs', undefined));
  const objects = cluster.client.resource('x.io/v1', 'BS');
  const spec = times(10_000, () => ({}));
  await objects.create({ metadata: { name: 'a' }, spec });
  await definitions.patch({ name: 'bs.x.io' }, definitionOf('bs', 'd'.repeat(100_000)));
  expect((await objects.get({ name: 'a' })).spec).toEqual(spec);
  await objects.delete({ name: 'a' });
  expect((await objects.list()).items).toEqual([]);
});

test('OpenAPI documents, lists and first events are whole when they give way at every step', async () => {
  const api = connect(cluster.kubeconfig);
  onTestFinished(() => {
    api.close();
    vi.restoreAllMocks();
  });
  await definitions.create(definitionOf('cs', 'd'));
  const objects = cluster.client.resource('x.io/v1', 'CS');
  const names = ['a', 'b', 'c'];
  for (const name of names) await objects.create({ metadata: { name } });
  vi.spyOn(TimeSlice.prototype, 'isSpent', 'get').mockReturnValue(true);
  const renew = vi.spyOn(TimeSlice.prototype, 'renew');

  const { paths } = JSON.parse(String((await api.send('GET', '/openapi/v2')).body));
  expect(paths).toHaveProperty(['/apis/x.io/v1/cs']);
  expect(renew.mock.calls.length).toBeGreaterThan(Object.keys(paths).length);
  expect((await objects.list({ labelSelector: '!a' })).items.map(({ metadata }) => metadata.name)).toEqual(names);

  const seen = [];
  for await (const { object } of objects.watch()) {
    if (seen.push(object.metadata.name) === 1) await objects.create({ metadata: { name: 'd' } });
    if (seen.length > names.length) break;
  }
  expect(seen).toEqual([...names, 'd']);
});

test('a CRD may have thousands of versions, half of them deprecated', async () => {
  const definition = definitionOf('manys', 'a');
  const schema = { openAPIV3Schema: { type: 'object' } };
  const version = (at) => ({ name: `v${at + 1}`, served: true, storage: at === 0, deprecated: at % 2 === 0, schema });
  await definitions.create({ ...definition, spec: { ...definition.spec, versions: times(4000, version) } });
  await cluster.settled();
  expect((await cluster.client.resource('x.io/v3999', 'MANYS').list()).items).toEqual([]);
  await definitions.delete(definition.metadata);
});

test('a claim that is being deleted tells a new consumer among very many known ones', async () => {
  const claims = cluster.client.resource('resource.k8s.io/v1', 'ResourceClaim');
  const metadata = { name: 'shared', finalizers: ['x.io/keep'] };
  const consumer = (at) => ({ resource: 'pods', name: `p${at}`, uid: `u${at}` });
  const reserve = async (reservedFor) => {
    const status = { allocation: { devices: {} }, reservedFor };
    return claims.update({ ...(await claims.get(metadata)), status }, { subresource: 'status' });
  };
  await claims.create({ metadata, spec: { devices: {} } });
  await reserve(times(256, consumer));
  await claims.delete(metadata);
  await expect(reserve(times(10_000, consumer))).rejects.toThrow(/Too many.*new entries may not be added/);
  expect((await reserve(times(255, consumer))).status.reservedFor).toHaveLength(255);
});
