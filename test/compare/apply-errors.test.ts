import { comparisons } from '../harness/compare.ts';
import { deployment, subject } from '../harness/ownership.ts';

const compare = comparisons(import.meta.filename);

const withContainer = (fields) => deployment([{ name: 'a', image: 'a', ...fields }]);

compare('a configuration must fit the schema', async (api) => {
  const web = subject(api, 'apps/v1', 'Deployment', 'web', () => 'accepted');
  const odd = [1, 1.5, 'a', true, ['a', 1], { a: [null] }];
  for (const fields of [
    { other: 1 },
    { spec: { other: null } },
    ...odd.slice(1).map((image) => withContainer({ image: image === 'a' ? 1 : image })),
    ...odd.slice(2).map((replicas) => ({ spec: { replicas } })),
    ...['a', { a: 1 }].map((paused) => ({ spec: { paused } })),
    ...[1, 'a', []].map((strategy) => ({ spec: { strategy } })),
    ...['a', {}, [1], [1, 2]].map((args) => withContainer({ args })),
    ...[[], {}].map((cpu) => withContainer({ resources: { limits: { cpu } } })),
    ...[[null], ['a'], [{}], [{ name: 1 }], [{ name: 'a' }, { name: 'a' }]].map((env) => withContainer({ env })),
    withContainer({ ports: [{ containerPort: 80 }, { containerPort: 80, protocol: 'TCP' }] }),
    withContainer({ ports: [{ containerPort: 80, other: 1 }] }),
    ...[[null], [{}], [[]], [1], ['a/a', 'a/a']].map((finalizers) => ({ metadata: { finalizers } })),
    { metadata: { labels: { a: 1 } } },
    { metadata: { namespace: api.ns, creationTimestamp: {} } },
  ])
    await web.apply('m', fields, '?dryRun=All');
});

compare('a value that fits the schema may still not decode', async (api) => {
  const web = subject(api, 'apps/v1', 'Deployment', 'web', ({ spec }) => spec.replicas);
  for (const fields of [
    ...[[], {}, true].map((maxSurge) => ({ spec: { strategy: { rollingUpdate: { maxSurge } } } })),
    { spec: { replicas: 1.5 } },
    ...['a', true].map((cpu) => withContainer({ resources: { limits: { cpu } } })),
    ...['a', 1].map((creationTimestamp) => ({ metadata: { namespace: api.ns, creationTimestamp } })),
  ])
    await web.apply('m', fields, '?dryRun=All');
  await subject(api, 'v1', 'ConfigMap', 'a').apply('m', { binaryData: { a: '!' } });
});

compare('a configuration names its own kind and carries no managedFields', async (api) => {
  const map = subject(api, 'v1', 'ConfigMap', 'a');
  for (const fields of [
    { apiVersion: 'v2' },
    { apiVersion: 'apps/v1' },
    { apiVersion: 'a/b/c' },
    { apiVersion: undefined },
    { kind: 'Secret' },
    ...[[], [{}], [{ manager: 'a' }], null, 'a', [1]].map((managedFields) => ({ metadata: { managedFields } })),
    { binaryData: { a: 1 } },
  ])
    await map.apply('m', fields, '?dryRun=All');
});
