import { comparisons } from '../harness/compare.ts';

const compare = comparisons(import.meta.filename);
const UID = '11111111-1111-1111-1111-111111111111';
const podSpec = { automountServiceAccountToken: false, containers: [{ name: 'a', image: 'a' }] };

compare('create owns the system metadata', async (api) => {
  const path = api.path('v1', 'configmaps');
  const time = '2020-01-01T00:00:00Z';
  const claimed = {
    uid: UID,
    creationTimestamp: time,
    deletionTimestamp: time,
    deletionGracePeriodSeconds: 1,
    generation: 5,
    selfLink: '/x',
  };
  await api.post(path, { metadata: { name: 'a', ...claimed } });
  await api.post(path, { metadata: { name: 'a' } });
  await api.post(`${path}?dryRun=All`, { metadata: { name: 'a' } });
  await api.post(path, { metadata: { generateName: 'x'.repeat(70) } });
  await api.post(path, { metadata: { name: 'b', namespace: 'other' } });
  await api.post(path, { metadata: { name: 'b', resourceVersion: '1' } });
  await api.post(`${path}?dryRun=All`, { metadata: { name: 'b', resourceVersion: '1' } });
  await api.post('/api/v1/namespaces/missing/configmaps', { metadata: { name: 'b' } });
  await api.post(`${path}?dryRun=All`, { metadata: { name: 'dry' } });
  await api.get(`${path}/dry`);
  await api.post(`${path}?dryRun=x&fieldManager=${'m'.repeat(129)}`, {});
});

compare('metadata is validated', async (api) => {
  const owner = { apiVersion: 'v1', kind: 'Pod', name: 'a', uid: UID };
  const cases = [
    { name: '' },
    { name: 'A_' },
    { name: 'a/b' },
    { name: 'a'.repeat(254) },
    { generateName: 'A-' },
    { generation: -1 },
    ...['', '/a', 'a/', 'a/b/c', 'A_/b', 'a'.repeat(64)].map((key) => ({ labels: { [key]: '' } })),
    { labels: { a: 'é'.repeat(40) } },
    { annotations: { 'A.b/c': '', 'a b': '' } },
    { annotations: { a: 'é'.repeat(140_000) } },
    { finalizers: ['plain', 'a b'] },
    { finalizers: ['orphan', 'foregroundDeletion'] },
    { ownerReferences: [{}] },
    { ownerReferences: [{ ...owner, kind: 'Event' }] },
    { ownerReferences: [owner, owner] },
    {
      ownerReferences: [
        { ...owner, controller: true },
        { ...owner, uid: 'b', controller: true },
      ],
    },
  ];
  for (const metadata of cases)
    await api.post(`${api.path('v1', 'configmaps')}?dryRun=All`, { metadata: { name: 'a', ...metadata } });
});

compare('update checks names, versions and uids', async (api) => {
  const path = api.path('v1', 'configmaps', 'a');
  await api.put(path, { metadata: { name: 'a' } });
  await api.put(path, { metadata: { name: 'a', uid: UID } });
  const { body } = await api.post(api.path('v1', 'configmaps'), { metadata: { name: 'a' }, data: { a: '1' } });
  await api.put(path, body);
  await api.put(`${path}?dryRun=All`, { ...body, data: { a: 'dry' } });
  await api.put(path, { ...body, data: { a: '2' } });
  await api.put(path, { ...body, data: { a: '3' } });
  const time = '2020-01-01T00:00:00Z';
  const changes = [
    { name: 'b' },
    { name: '' },
    { namespace: 'b' },
    { uid: UID },
    { resourceVersion: 'x' },
    { deletionTimestamp: time },
    { deletionGracePeriodSeconds: 1 },
    { creationTimestamp: time, generation: 9 },
  ];
  for (const change of changes) await api.put(path, { metadata: { name: 'a', ...change } });
  for (const change of changes) await api.patch(path, 'merge', { metadata: change });
  await api.patch(path, 'merge', { metadata: { resourceVersion: body.metadata.resourceVersion } });
  await api.patch(api.path('v1', 'configmaps', 'b'), 'merge', {});
  await api.patch(`${path}?force=true`, 'merge', {});
  await api.patch(path, 'apply', {});
});

compare('a Lease is created by an update, and then needs a version', async (api) => {
  const path = api.path('coordination.k8s.io/v1', 'leases', 'a');
  await api.put(path, {
    metadata: { name: 'a', resourceVersion: '5' },
    spec: { holderIdentity: 'x', preferredHolder: 'y' },
  });
  await api.put(path, { metadata: { name: 'a' } });
  await api.patch(path, 'merge', { spec: { leaseDurationSeconds: 0, leaseTransitions: -1 } });
  await api.patch(api.path('coordination.k8s.io/v1', 'leases', 'b'), 'merge', {});
});

compare('concurrent patches all land', async (api) => {
  const path = api.path('v1', 'configmaps', 'a');
  await api.quiet.post(api.path('v1', 'configmaps'), { metadata: { name: 'a' } });
  await Promise.all(Array.from({ length: 20 }, (_, key) => api.quiet.patch(path, 'merge', { data: { [key]: 'x' } })));
  await api.get(path);
});

compare('finalizers hold a delete', async (api) => {
  const path = api.path('v1', 'configmaps', 'a');
  const events = await api.watch(`${api.path('v1', 'configmaps')}?watch=1&resourceVersion=0`);
  await api.quiet.post(api.path('v1', 'configmaps'), { metadata: { name: 'a', finalizers: ['a.io/x'] } });
  await api.delete(`${path}?dryRun=All`);
  await api.delete(path);
  await api.delete(path);
  await api.post(api.path('v1', 'configmaps'), { metadata: { name: 'a' } });
  await api.patch(path, 'merge', { metadata: { finalizers: ['a.io/x', 'a.io/y'] } });
  await api.patch(path, 'merge', { metadata: { deletionTimestamp: null } });
  await api.patch(path, 'merge', { metadata: { finalizers: null }, data: { a: 'b' } });
  await api.get(path);
  await events.next(3);
});

compare('delete options', async (api) => {
  const path = api.path('v1', 'configmaps', 'a');
  await api.delete(path);
  await api.quiet.post(api.path('v1', 'configmaps'), { metadata: { name: 'a' } });
  await api.delete(path, { preconditions: { uid: UID } });
  api.note(
    'stale',
    (await api.quiet.delete(path, { preconditions: { resourceVersion: '1' } })).body.message.replace(/\d+/g, 'N'),
  );
  for (const options of [
    { propagationPolicy: 'x' },
    { propagationPolicy: 'Orphan', orphanDependents: true },
    { dryRun: ['x'] },
    '{',
    { gracePeriodSeconds: 'x' },
    { kind: 'Pod', apiVersion: 'v1' },
  ]) {
    await api.delete(path, options);
  }
  await api.delete(path, { kind: 'DeleteOptions', apiVersion: 'meta.k8s.io/v1', dryRun: ['All'] });
  await api.delete(`${path}?propagationPolicy=Foreground`);
  await api.delete(path, { orphanDependents: true });
  await api.delete(path);
  await api.delete(path, { propagationPolicy: 'Background' });
  await api.quiet.post(api.path('v1', 'configmaps'), { metadata: { name: 'a', finalizers: ['a.io/x'] } });
  await api.delete(path, { orphanDependents: false });
});

compare('a running pod gets its grace period', async (api) => {
  const path = api.path('v1', 'pods', 'a');
  const deadline = async (options) => {
    const { status, body } = await api.quiet.delete(path, options);
    const { deletionTimestamp, deletionGracePeriodSeconds, generation } = body.metadata;
    const left = Math.round((Date.parse(deletionTimestamp) - Date.now()) / 100_000);
    api.note(JSON.stringify(options), { status, left, deletionGracePeriodSeconds, generation });
  };
  await api.quiet.post(api.path('v1', 'pods'), {
    metadata: { name: 'a' },
    spec: { ...podSpec, nodeName: 'n', terminationGracePeriodSeconds: 900 },
  });
  const events = await api.watch(`${api.path('v1', 'pods')}?watch=1&resourceVersion=0`);
  for (const gracePeriodSeconds of [undefined, undefined, 2000, 300, -5, 0]) await deadline({ gracePeriodSeconds });
  await api.get(path);
  await api.quiet.post(api.path('v1', 'pods'), { metadata: { name: 'a' }, spec: podSpec });
  await deadline({});
  api.note(
    'events',
    (await events.quiet.next(9)).map(({ type, object }) => [type, object.metadata.deletionGracePeriodSeconds]),
  );
});

compare('deletecollection', async (api) => {
  const path = api.path('v1', 'configmaps');
  for (const name of ['a', 'b', 'c'])
    await api.quiet.post(path, { metadata: { name, labels: { name }, finalizers: name === 'b' ? ['a.io/x'] : [] } });
  await api.delete(`${path}?dryRun=All`);
  await api.delete(`${path}?labelSelector=name!=c`);
  await api.get(path);
  await api.delete('/api/v1/configmaps');
  await api.delete('/api/v1/namespaces');
});

compare('a Namespace terminates until it is finalized', async (api) => {
  const path = '/api/v1/namespaces/doomed';
  await api.post('/api/v1/namespaces', {
    metadata: { name: 'doomed', namespace: 'x' },
    spec: { finalizers: ['a.io/x'] },
    status: { phase: 'Terminating' },
  });
  await api.post('/api/v1/namespaces', { metadata: { generateName: 'n-' } });
  await api.post('/api/v1/namespaces', { metadata: { name: 'a.b' }, spec: { finalizers: ['plain'] } });
  await api.patch(path, 'merge', { metadata: { labels: null }, spec: { finalizers: null } });
  await api.patch(`${path}/status`, 'merge', { status: { phase: 'Terminating' } });
  await api.delete(path, { preconditions: { uid: UID } });
  await api.delete(path);
  const { body } = await api.delete(path);
  await api.put(`${path}/finalize`, { ...body, spec: { finalizers: ['plain'] } });
  await api.put(`${path}/finalize`, { ...body, spec: {} });
  await api.get(path);
});
