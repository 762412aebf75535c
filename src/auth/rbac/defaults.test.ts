import { expect, test } from 'vitest';
import { DEFAULT_RELEASE } from '../../api/releases/index.ts';
import { kindShape } from '../../api/schema.ts';
import { systemClock } from '../../base/clock.ts';
import { Random } from '../../base/random.ts';
import { normalize } from '../../codec/normalize.ts';
import { LocalStore } from '../../storage/local-store.ts';
import { revisionOf } from '../../storage/store.ts';
import { ensureDefaultRoles } from './defaults.ts';

async function seeded() {
  const store = new LocalStore({ clock: systemClock, freeze: true });
  await ensureDefaultRoles(store, 0, new Random(), DEFAULT_RELEASE);
  const edit = async (collection, key, change) => {
    const object = await store.get(collection, key);
    await store.put(collection, key, { ...object, ...change(object) }, { expected: revisionOf(object) });
  };
  return { store, edit };
}

test('the defaults are built exactly as a write would store them', async () => {
  const { store } = await seeded();
  expect(store.contents().length).toBeGreaterThan(100);
  for (const { object } of store.contents())
    expect(JSON.stringify(object)).toBe(JSON.stringify(normalize(kindShape(object.apiVersion, object.kind), object)));
});

test('a second start writes nothing', async () => {
  const { store } = await seeded();
  const { revision } = store;
  await ensureDefaultRoles(store, 5000, new Random(), DEFAULT_RELEASE);
  expect(store.revision).toBe(revision);
});

test('a start gives back what was taken, keeps what was added, and respects an opt-out', async () => {
  const { store, edit } = await seeded();
  const mine = { verbs: ['get'], nonResourceURLs: ['/mine'] };
  const jane = { kind: 'User', apiGroup: 'rbac.authorization.k8s.io', name: 'jane' };
  await store.delete('clusterroles', 'view', revisionOf(await store.get('clusterroles', 'view')));
  await edit('clusterroles', 'cluster-admin', ({ rules }) => ({ rules: [mine, rules[1]] }));
  await edit('clusterrolebindings', 'cluster-admin', () => ({ subjects: [jane] }));
  await edit('clusterrolebindings', 'system:node', () => ({ roleRef: { kind: 'ClusterRole', name: 'admin' } }));
  const annotations = { 'rbac.authorization.kubernetes.io/autoupdate': 'false' };
  await edit('clusterroles', 'system:discovery', ({ metadata }) => ({
    metadata: { ...metadata, annotations },
    rules: [mine],
  }));
  await ensureDefaultRoles(store, 5000, new Random(), DEFAULT_RELEASE);

  expect((await store.get('clusterroles', 'view')).rules.length).toBeGreaterThan(5);
  expect((await store.get('clusterroles', 'cluster-admin')).rules).toEqual([
    mine,
    { verbs: ['*'], nonResourceURLs: ['*'] },
    { verbs: ['*'], apiGroups: ['*'], resources: ['*'] },
  ]);
  expect((await store.get('clusterrolebindings', 'cluster-admin')).subjects.map(({ name }) => name)).toEqual([
    'jane',
    'system:masters',
  ]);
  expect((await store.get('clusterrolebindings', 'system:node')).roleRef.name).toBe('system:node');
  expect((await store.get('clusterroles', 'system:discovery')).rules).toEqual([mine]);
});
