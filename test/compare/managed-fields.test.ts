import { setTimeout as sleep } from 'node:timers/promises';
import { comparisons } from '../harness/compare.ts';
import { deployment, subject } from '../harness/ownership.ts';

const compare = comparisons(import.meta.filename);

const entry = (manager, fieldsV1, rest = {}) => ({
  manager,
  operation: 'Update',
  apiVersion: 'v1',
  time: '2020-01-01T00:00:00Z',
  fieldsType: 'FieldsV1',
  fieldsV1,
  ...rest,
});
const ownerOf = (key, rest) => entry(key, { 'f:data': { [`f:${key}`]: {} } }, rest);

/** Under another name, the entries are compared in their own order. */
const inOrder = (api) => subject(api, 'v1', 'ConfigMap', 'a', ({ metadata }) => ({ entries: metadata.managedFields }));

compare('an updater owns what it changed', async (api) => {
  const map = subject(api, 'v1', 'ConfigMap', 'a');
  await map.create('one', { data: { a: '1', b: '1' }, metadata: { generateName: 'x', finalizers: ['a/b', 'a/a'] } });
  await map.patch('two', 'merge', { data: { a: '2', b: '1', c: '2' } });
  await map.patch('three', 'json', [{ op: 'remove', path: '/data/c' }]);
  await map.patch('one', 'strategic', { data: { a: '1' }, metadata: { finalizers: ['a/c'] } });
  await map.update('two', (object) => Object.assign(object, { data: undefined }));
  await subject(api, 'v1', 'ConfigMap', 'empty').create('one', {});
});

compare('a creator owns the defaults', async (api) => {
  const owners = ({ metadata }) => metadata.managedFields;
  const container = { name: 'a', image: 'a', ports: [{ containerPort: 80 }], resources: { limits: { cpu: 1 } } };
  await subject(api, 'apps/v1', 'Deployment', 'a', owners).create('one', deployment([container]));
  await subject(api, 'v1', 'Pod', 'a', owners).create('one', { spec: { containers: [container] } });
});

compare('a client may rewrite the entries', async (api) => {
  const map = inOrder(api);
  await map.seed('one', { data: { a: '1', b: '1' }, metadata: { managedFields: [ownerOf('z')] } });
  await map.patch('one', 'merge', { metadata: { managedFields: [ownerOf('a')] } });
  const odd = {
    'k:{"b": 1, "a":"<"}': {},
    'v: "a"': { '.': {} },
    'i:01': {},
    'x:y': {},
    'f:a': { '.': {}, 'f:b': {} },
  };
  for (const managedFields of [
    null,
    [{}],
    [{}, {}],
    [ownerOf('b', { time: undefined }), ownerOf('c', { operation: 'Apply' }), ownerOf('a'), ownerOf('A')],
    [ownerOf('b'), ownerOf('c', { manager: 'b' })],
    [ownerOf('b', { manager: undefined, subresource: 'other' })],
    ...[{ operation: 'Other' }, { apiVersion: '' }, { fieldsType: '' }, { fieldsType: 'FieldsV2' }].map((fault) => [
      ownerOf('b', fault),
    ]),
    ...['v2', 'apps/v1', 'a/b/c'].map((apiVersion) => [ownerOf('b', { apiVersion }), ownerOf('c')]),
    ...[undefined, {}, { '.': {} }, { a: {} }, { data: {} }, { 'k:[': {} }, { 'f:a': 1 }, { 'f:a': null }, [], odd].map(
      (fields) => [entry('b', fields)],
    ),
    [entry('b', { 'f:metadata': { 'f:name': {}, 'f:ownerReferences': { 'k:{"uid":"u"}': { 'f:name': {} } } } })],
  ])
    await map.patch('two', 'merge', { metadata: { managedFields } }, '?dryRun=All');
});

compare('an object whose entries were cleared is not tracked', async (api) => {
  const map = inOrder(api);
  await map.seed('one', { data: { a: '1' } });
  await map.patch('two', 'merge', { metadata: { managedFields: [{}] }, data: { a: '2' } });
  await map.patch('two', 'merge', { data: { a: '3' } });
  await subject(api, 'v1', 'ConfigMap', 'b').create('one', { metadata: { managedFields: [{}] }, data: { a: '1' } });
});

compare('an empty list of entries', async (api) => {
  const map = inOrder(api);
  await map.seed('one', { data: { a: '1' } });
  for (const type of ['merge', 'strategic'])
    await map.patch('two', type, { metadata: { managedFields: [] } }, '?dryRun=All');
  await map.update('two', ({ metadata }) => Object.assign(metadata, { managedFields: [] }));
});

compare('a subresource cannot rewrite the entries', async (api) => {
  const web = subject(api, 'apps/v1', 'Deployment', 'a', ({ metadata }) =>
    metadata.managedFields.map(({ manager }) => manager).sort(),
  );
  await web.seed('one', deployment());
  await web.patch('two', 'merge', { metadata: { managedFields: [{}] }, status: { replicas: 1 } }, '/status');
});

compare('the oldest updaters are folded together', async (api) => {
  const map = inOrder(api);
  const managedFields = [...'abcdefghijkl'].map((key, index) =>
    ownerOf(key, { time: `20${22 - index}-01-01T00:00:00Z` }),
  );
  await map.create('one', { metadata: { managedFields }, data: { z: '1' } });
  await map.patch('two', 'merge', { data: { y: '1' } });
});

compare('a write that would change only a time is not made', async (api) => {
  const web = subject(api, 'apps/v1', 'Deployment', 'a', ({ metadata: { uid, resourceVersion } }) => ({
    uid,
    resourceVersion,
  }));
  const config = deployment([{ name: 'a', image: 'a', resources: { limits: { cpu: 0.5 } } }]);
  await web.apply('one', config);
  await sleep(1100);
  await web.apply('one', config);
  await web.update('one', ({ metadata }) => Object.assign(metadata.managedFields[0], { time: '2020-01-01T00:00:00Z' }));
});

compare('a repeated owner reference is dropped, and an incomplete one refused', async (api) => {
  const owner = { apiVersion: 'v1', kind: 'Node', name: 'a', uid: 'u' };
  const other = { ...owner, uid: 'v' };
  const path = api.path('v1', 'configmaps', 'a');
  const owned = (...ownerReferences) => ({ metadata: { name: 'a', ownerReferences } });
  await api.post(api.path('v1', 'configmaps'), owned(owner, owner, { ...owner, name: 'b' }));
  await api.put(path, owned(other, owner, other, owner, other));
  await api.patch(path, 'merge', owned(owner, owner));
  await api.patch(path, 'merge', owned({}));
});
