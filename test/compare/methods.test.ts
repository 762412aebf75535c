import { comparisons } from '../harness/compare.ts';

const compare = comparisons(import.meta.filename);

const NOTES = '/apis/methods.example.com/v1/notes';
const definition = {
  metadata: { name: 'notes.methods.example.com' },
  spec: {
    group: 'methods.example.com',
    scope: 'Cluster',
    names: { plural: 'notes', kind: 'Note' },
    versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
  },
};
const note = (name) => ({ apiVersion: 'methods.example.com/v1', kind: 'Note', metadata: { name } });

compare('each path takes the methods that it takes upstream', async (api) => {
  await api.quiet.post('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', definition);
  for (const path of [NOTES, '/apis/methods.example.com/v1']) await api.until(path, (_, status) => status === 200);
  await api.quiet.post(NOTES, note('a'));
  const paths = [
    ...['/', '/version', '/healthz', '/metrics/slis', '/openapi/v3', '/openid/v1/jwks', '/absent', '/api', '/api/v1'],
    ...['', '/apps', '/apps/v1', '/methods.example.com', '/methods.example.com/v1', '/absent'].map(
      (end) => `/apis${end}`,
    ),
    ...['', '/a', '/a/log', '/a/exec', '/a/proxy/'].map((end) => api.path('v1', `pods${end}`)),
    api.path('v1', 'absents'),
    NOTES,
    `${NOTES}/a`,
  ];
  for (const path of paths)
    for (const method of ['HEAD', 'OPTIONS'])
      api.note(`${method} ${path}`, (await api.quiet.send(method, path)).status);
  for (const body of [note('b'), note('c'), note('a'), undefined]) await api.post(`${NOTES}/b`, body);
  api.note(
    'names',
    (await api.quiet.get(NOTES)).body.items.map(({ metadata }) => metadata.name),
  );
});
