import { comparisons } from '../harness/compare.ts';

const compare = comparisons(import.meta.filename);

compare('names that refer to other objects', async (api) => {
  const spec = { runtimeClassName: 'a/b', containers: [{ name: 'a', image: 'a' }] };
  await api.post(api.path('v1', 'pods'), { metadata: { name: 'a' }, spec });
  const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1' } } };
  const dataSourceRef = { apiGroup: 'a/b', kind: 'A', name: 'a' };
  await api.post(api.path('v1', 'persistentvolumeclaims'), {
    metadata: { name: 'a' },
    spec: { ...claim, dataSourceRef },
  });
});
