import { comparisons } from '../harness/compare.ts';

const compare = comparisons(import.meta.filename);

compare('stringData is merged into data and never stored', async (api) => {
  const path = api.path('v1', 'secrets');
  await api.post(path, {
    metadata: { name: 'login' },
    data: { kept: btoa('kept'), replaced: btoa('old') },
    stringData: { replaced: 'new', added: 'pässword' },
  });
  const { body } = await api.get(`${path}/login`);
  await api.put(`${path}/login`, { ...body, stringData: { kept: '' } });
  await api.get(`${path}/login`);
});
