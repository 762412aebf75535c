import { comparisons } from '../harness/compare.ts';

const compare = comparisons(import.meta.filename);
const [SCHEMAS, LEVELS] = ['flowschemas', 'prioritylevelconfigurations'].map(
  (plural) => `/apis/flowcontrol.apiserver.k8s.io/v1/${plural}`,
);

compare('the schemas and levels that a cluster starts with', async (api) => {
  await api.until(
    SCHEMAS,
    ({ items }) => items.length > 10 && items.every(({ status }) => status.conditions?.[0].reason === 'Found'),
  );
  for (const path of [SCHEMAS, LEVELS])
    for (const { metadata, spec } of (await api.quiet.get(path)).body.items)
      api.note(metadata.name, JSON.stringify(spec));
  await api.get(`${SCHEMAS}/catch-all`);
  await api.get(`${LEVELS}/system`);
});

compare('a schema dangles while its level is missing', async (api) => {
  const note = async (reason) =>
    api.note(reason, await api.until(`${SCHEMAS}/mine`, ({ status }) => status.conditions?.[0].reason === reason));
  await api.post(SCHEMAS, { metadata: { name: 'mine' }, spec: { priorityLevelConfiguration: { name: 'mine' } } });
  await note('NotFound');
  const spec = { type: 'Limited', limited: { limitResponse: { type: 'Reject' } } };
  await api.quiet.post(LEVELS, { metadata: { name: 'mine' }, spec });
  await note('Found');
  await api.quiet.delete(`${LEVELS}/mine`);
  await note('NotFound');
});
