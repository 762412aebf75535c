import { comparisons } from '../harness/compare.ts';
import { outcome } from './outcomes.ts';

const compare = comparisons(import.meta.filename);
const metadata = { name: 'a' };

compare('an empty list that is never omitted has an owner', async (api) => {
  const roles = api.path('rbac.authorization.k8s.io/v1', 'roles');
  await api.post(roles, { metadata, rules: [] });
  await api.patch(`${roles}/a?fieldManager=labeller`, 'merge', { metadata: { labels: { a: 'b' } } });
  await api.put(`${roles}/a?fieldManager=second`, { metadata, rules: [] });
  const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', metadata: { name: 'b' }, rules: [] };
  for (const manager of ['first', 'first', 'second'])
    await api.patch(`${roles}/b?fieldManager=${manager}`, 'apply', role);
  await api.post(api.path('discovery.k8s.io/v1', 'endpointslices'), {
    metadata,
    addressType: 'IPv4',
    endpoints: [],
    ports: [],
  });
});

compare('a refusal shows what was sent', async (api) => {
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1' } } };
  const claims = api.path('v1', 'persistentvolumeclaims');
  await api.quiet.post(claims, { metadata, spec });
  const cidrs = ['127.98.0.0/24', '2001:db8::/112', '127.99.0.0/24'];
  const answers = {
    claim: await api.quiet.patch(`${claims}/a`, 'merge', { spec: { accessModes: [] } }),
    volume: await api.quiet.post('/api/v1/persistentvolumes', { metadata, spec: { capacity: {} } }),
    ranges: await api.quiet.post('/apis/networking.k8s.io/v1/servicecidrs', { metadata, spec: { cidrs } }),
    selector: await api.quiet.post('/apis/resource.k8s.io/v1/deviceclasses', {
      metadata,
      spec: { selectors: [{ cel: {} }] },
    }),
  };
  for (const [name, answer] of Object.entries(answers)) api.note(name, outcome(answer));
});

compare('dropping the only volume leaves no list', async (api) => {
  const pods = api.path('v1', 'pods');
  const spec = {
    automountServiceAccountToken: false,
    containers: [{ name: 'a', image: 'a' }],
    volumes: [{ name: 'a' }],
  };
  await api.quiet.post(api.path('v1', 'serviceaccounts'), { metadata: { name: 'default' } });
  await api.quiet.post(pods, { metadata, spec });
  api.note(
    'pod',
    outcome(await api.quiet.patch(`${pods}/a`, 'merge', { spec: { volumes: [{ name: 'a', image: {} }] } })),
  );
});

compare('documentation does not spoil the anyOf of an int or string', async (api) => {
  const anyOf = [
    { type: 'integer', externalDocs: {} },
    { type: 'string', example: 'a' },
  ];
  const openAPIV3Schema = { type: 'object', properties: { port: { 'x-kubernetes-int-or-string': true, anyOf } } };
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }];
  const answer = await api.quiet.post('/apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All', {
    metadata: { name: 'ports.example.com' },
    spec: { group: 'example.com', scope: 'Cluster', names: { plural: 'ports', kind: 'Port' }, versions },
  });
  api.note('definition', outcome(answer));
});
