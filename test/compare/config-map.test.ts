import { comparisons } from '../harness/compare.ts';
import { TABLE } from '../harness/session.ts';

const compare = comparisons(import.meta.filename);

compare('keys and size are limited', async (api) => {
  const create = (fields) => api.post(api.path('v1', 'configmaps'), { metadata: { name: 'a' }, ...fields });
  for (const key of ['a b', '.', '..', '..a', 'x'.repeat(254)]) await create({ data: { [key]: '' } });
  await create({ data: { a: '' }, binaryData: { a: 'AA==' } });
  await create({ data: { a: 'é'.repeat(600_000) } });
  await create({ data: { a: '1' }, binaryData: { b: 'AA==' } });
  await api.get(api.path('v1', 'configmaps'), TABLE);
});

compare('an immutable ConfigMap keeps its data', async (api) => {
  const path = api.path('v1', 'configmaps', 'a');
  await api.post(api.path('v1', 'configmaps'), { metadata: { name: 'a' }, immutable: true, data: { a: '1' } });
  await api.put(path, { metadata: { name: 'a' }, data: { a: '2' }, binaryData: { b: 'AA==' } });
  await api.patch(path, 'merge', { metadata: { labels: { a: 'b' } } });
});
