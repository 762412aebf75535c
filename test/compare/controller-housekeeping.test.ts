import { comparisons } from '../harness/compare.ts';
import { controlled, essence } from '../harness/controlled.ts';
import { condition, ownedBy, pod } from '../harness/workloads.ts';

const compare = comparisons(import.meta.filename, { controllers: true });
const gone = (_, status) => status === 404;
const HOLD = ['example.com/hold'];

function secrets(api) {
  const path = (...name) => api.path('v1', 'secrets', ...name);
  return {
    path,
    make: async (name, owners = [], finalizers = []) => {
      const ownerReferences = owners.map((owner) => ownedBy(owner, { blockOwnerDeletion: true }));
      return (await api.quiet.post(path(), { metadata: { name, ownerReferences, finalizers } })).body;
    },
    async show(label) {
      const items = await controlled(api).still(path());
      const summary = ({ metadata }) => ({
        name: metadata.name,
        owners: metadata.ownerReferences?.map(({ name }) => name),
        finalizers: metadata.finalizers,
        deleting: 'deletionTimestamp' in metadata,
      });
      api.note(label, items.map(summary));
    },
  };
}

compare('dependents go when their last owner has', async (api) => {
  const { path, make, show } = secrets(api);
  const a = await make('a');
  const b = await make('b');
  await make('grandchild', [await make('child', [a])]);
  await make('shared', [a, b]);
  await make('unknown-kind', [{ ...a, apiVersion: 'example.com/v1', kind: 'Widget' }]);
  await make('wrong-uid', [{ ...b, metadata: { name: 'b', uid: 'another' } }]);
  await api.quiet.delete(path('a'));
  await api.until(path('grandchild'), gone);
  await show('after a');
});

compare('foreground deletion waits for dependents, and orphaning frees them', async (api) => {
  const { path, make, show } = secrets(api);
  const child = await make('child', [await make('parent')]);
  await make('grandchild', [child], HOLD);
  await make('orphan', [await make('leaver')]);
  await show('before');
  await api.quiet.delete(path('parent'), { propagationPolicy: 'Foreground' });
  await api.quiet.delete(path('leaver'), { propagationPolicy: 'Orphan' });
  await api.until(path('grandchild'), ({ metadata }) => metadata.deletionTimestamp);
  await show('held');
  await api.quiet.patch(path('grandchild'), 'merge', { metadata: { finalizers: null } });
  await api.until(path('parent'), gone);
  await show('released');
});

compare('foreground deletion gets out of a cycle', async (api) => {
  const { path, make, show } = secrets(api);
  const b = await make('b', [await make('a')]);
  await api.quiet.patch(path('a'), 'merge', {
    metadata: { ownerReferences: [ownedBy(b, { blockOwnerDeletion: true })] },
  });
  await show('before');
  await api.quiet.delete(path('a'), { propagationPolicy: 'Foreground' });
  await api.until(path(), ({ items }) => items.length === 0);
  await show('after');
});

compare('a namespace goes once it is empty, pods first', async (api) => {
  const { path, make } = secrets(api);
  const namespace = `/api/v1/namespaces/${api.ns}`;
  await make('held', [], HOLD);
  const heldPod = api.path('v1', 'pods', 'held');
  const release = (held) => api.quiet.patch(held, 'merge', { metadata: { finalizers: null } });
  const brief = pod('held', { terminationGracePeriodSeconds: 1 });
  await api.quiet.post(api.path('v1', 'pods'), { ...brief, metadata: { name: 'held', finalizers: HOLD } });
  await api.quiet.delete(namespace);
  await api.until(namespace, ({ status }) => status.conditions);
  for (const held of [heldPod, path('held')]) {
    api.note(`deleting ${held}`, 'deletionTimestamp' in (await api.quiet.get(held)).body.metadata);
  }
  await release(heldPod);
  const blocked = (body) => condition(body, 'NamespaceContentRemaining').message.includes('secrets');
  api.note('blocked', (await api.until(namespace, blocked)).status);
  await release(path('held'));
  api.note('gone', await api.until(namespace, gone, 60));
});

compare('the default ServiceAccount and the root CA come back', async (api) => {
  const found = (_, status) => status === 200;
  const account = api.path('v1', 'serviceaccounts', 'default');
  await api.quiet.delete(account);
  api.note('account', essence(await api.until(account, found)));
  const bundle = api.path('v1', 'configmaps', 'kube-root-ca.crt');
  await api.until(bundle, found);
  await api.quiet.patch(bundle, 'merge', { data: { 'ca.crt': 'x', extra: 'y' } });
  const { data, metadata } = await api.until(bundle, (body) => body.data['ca.crt'].includes('BEGIN CERTIFICATE'));
  api.note('keys', [Object.keys(data), Object.keys(metadata.annotations)]);
});

compare('a namespace full of custom resources is emptied, once their finalizers allow', async (api) => {
  const names = { plural: 'crates', kind: 'Crate' };
  const schema = { openAPIV3Schema: { type: 'object' } };
  const versions = [{ name: 'v1', served: true, storage: true, schema }];
  const spec = { group: 'full.example.com', scope: 'Namespaced', names, versions };
  await api.quiet.post('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
    metadata: { name: 'crates.full.example.com' },
    spec,
  });
  const crates = api.path('full.example.com/v1', 'crates');
  const namespace = `/api/v1/namespaces/${api.ns}`;
  await api.until(crates, (_, status) => status === 200);
  const crate = (metadata) => api.quiet.post(crates, { apiVersion: 'full.example.com/v1', kind: 'Crate', metadata });
  await crate({ name: 'held', finalizers: ['example.com/hold'] });
  await Promise.all(Array.from({ length: 200 }, (_, index) => crate({ name: `c${index}` })));
  await api.quiet.delete(namespace);
  api.note(
    'held',
    (await api.until(namespace, ({ status }) => status.conditions?.some((each) => each.status === 'True'))).status,
  );
  await api.quiet.patch(`${crates}/held`, 'merge', { metadata: { finalizers: null } });
  await api.until(namespace, (_, status) => status === 404);
  api.note('left', (await api.quiet.get(crates)).body.items);
});
