import { comparisons } from '../harness/compare.ts';
import { deployment, subject } from '../harness/ownership.ts';

const compare = comparisons(import.meta.filename);

const FORCE = '?force=true';
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

const configMap = (api, name = 'a') => subject(api, 'v1', 'ConfigMap', name);
const withContainer = (fields) => deployment([{ name: 'a', image: 'a', ...fields }]);
const onlyContainer = (fields) => ({ spec: { template: { spec: { containers: [{ name: 'a', ...fields }] } } } });

/** A Deployment of which only one field of its container is compared, with the owners of that field. */
const containerField = (api, field) =>
  subject(api, 'apps/v1', 'Deployment', 'web', ({ spec, metadata }) => ({
    value: spec.template.spec.containers[0][field],
    managedFields: metadata.managedFields.map(({ fieldsV1, ...entry }) => ({
      ...entry,
      owned: fieldsV1['f:spec']?.['f:template']?.['f:spec']?.['f:containers']?.['k:{"name":"a"}']?.[`f:${field}`],
    })),
  }));

compare('appliers share, conflict, force and let go', async (api) => {
  const map = configMap(api);
  await map.apply('one', { data: { a: '1', b: '1', c: '1' }, metadata: { labels: { x: '1' } } });
  await map.apply('two', { data: { a: '1', d: '2' } });
  await map.apply('two', { data: { a: '2' } });
  await map.apply('two', { data: { a: '2', b: '2' }, metadata: { labels: { x: '2' } } });
  await map.apply('two', { data: { a: '1', b: '2' } }, FORCE);
  await map.apply('one', {});
  await map.update('three', (object) => Object.assign(object.data, { b: '3', e: '3' }));
  await map.apply('two', { data: { e: '2' } });
  await map.apply('three', { data: { e: '2' } });
  await map.apply('two', {});
});

compare('nulls and empty values', async (api) => {
  const map = configMap(api);
  await map.apply('one', { data: {}, metadata: { labels: null, finalizers: [], creationTimestamp: null } });
  await map.apply('two', { data: { a: '1', b: null }, metadata: { labels: { x: '1' }, finalizers: ['a/a'] } });
  await map.apply('three', { data: null, immutable: null, metadata: { finalizers: null } });
  await map.apply('three', { data: { a: null } });
  await map.apply('two', { data: {} });
  await map.apply('two', {});
  await map.apply('one', {});
});

compare('an untracked object belongs to before-first-apply', async (api) => {
  const web = subject(api, 'apps/v1', 'Deployment', 'web', ({ metadata }) => metadata.managedFields);
  await web.seed('one', deployment());
  await web.patch('one', 'merge', { metadata: { managedFields: [{}] } });
  await web.apply('two', { spec: { replicas: 2 } });
  await web.apply('two', { status: { replicas: 2 } }, '/status?dryRun=All');
  await web.apply('two', { spec: { replicas: 2 } }, FORCE);
});

compare('kubectl takes over what it applied client-side', async (api) => {
  const map = configMap(api);
  const last = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' }, data: { a: '1', b: '1' } };
  const metadata = { annotations: { [LAST_APPLIED]: JSON.stringify(last) } };
  await map.create('kubectl-client-side-apply', { metadata, data: last.data });
  await map.patch('editor', 'merge', { data: { b: '2' } });
  await map.apply('other', { data: { a: '3' } });
  await map.apply('kubectl', { data: { a: '3', b: '3' } });
  await map.apply('kubectl', { data: { a: '<3>', 10: '', 9: '' } });
  await map.apply('kubectl', { metadata: { annotations: { [LAST_APPLIED]: 'x' } } }, FORCE);
  const big = subject(api, 'v1', 'ConfigMap', 'a', (object) => object.metadata.annotations);
  await big.apply(
    'kubectl',
    { metadata: { annotations: { [LAST_APPLIED]: 'x' } }, data: { a: 'x'.repeat(3e5) } },
    FORCE,
  );
});

compare('the order of a merged list', async (api) => {
  const web = subject(api, 'apps/v1', 'Deployment', 'web', ({ spec }) =>
    spec.template.spec.containers[0].env.map(({ name }) => name).join(''),
  );
  const env = (names) => ({ env: [...names].map((name) => ({ name })) });
  await web.seed('one', withContainer(env('abcdbe')));
  for (const names of ['x', 'xa', 'ax', 'ec', 'cxa', 'exdya', 'b', 'bx', 'axby', 'ebx', 'bxyz', 'db'])
    await web.apply('two', onlyContainer(env(names)), '?force=true&dryRun=All');
});

compare('items that share a key are owned together', async (api) => {
  const web = containerField(api, 'env');
  const env = (...values) => ({ env: values.map((value) => ({ name: 'a', value })) });
  const replace = (object, values) => Object.assign(object.spec.template.spec.containers[0], env(...values));
  await web.create('one', withContainer(env('1', '2')));
  await web.apply('two', onlyContainer({ env: [{ name: 'b' }] }));
  await web.update('three', (object) => replace(object, ['1', '3']));
  await web.apply('two', onlyContainer(env('4')));
  await web.apply('two', onlyContainer(env('4')), FORCE);
  await web.update('three', (object) => replace(object, ['4', '5']));
  await web.apply('two', onlyContainer({}));
});

compare('a key that is left out has its default', async (api) => {
  const web = containerField(api, 'ports');
  await web.apply('one', withContainer({ ports: [{ containerPort: 443 }, { containerPort: 80, name: 'a' }] }));
  await web.apply('two', onlyContainer({ ports: [{ containerPort: 80, protocol: 'TCP', name: 'b' }] }));
  await web.apply('two', onlyContainer({ ports: [{ containerPort: 80, protocol: 'UDP' }] }));
  await web.apply('one', withContainer({}));
});

compare('atomic values are owned whole', async (api) => {
  const web = subject(api, 'apps/v1', 'Deployment', 'web');
  const pod = { nodeSelector: { a: '1' }, tolerations: [{ operator: 'Exists' }] };
  const owner = { apiVersion: 'v1', kind: 'Node', name: 'a', uid: 'u' };
  await web.apply('one', { metadata: { ownerReferences: [owner] }, ...deployment(undefined, {}, pod) });
  await web.apply('two', {
    metadata: { ownerReferences: [{ ...owner, name: 'b' }] },
    spec: { selector: { matchLabels: { b: '1' } }, template: { spec: { nodeSelector: { b: '1' }, tolerations: [] } } },
  });
});

compare('an embedded object', async (api) => {
  const revision = subject(api, 'apps/v1', 'ControllerRevision', 'a');
  await revision.apply('one', { revision: 1, data: { a: { b: 1 }, c: [1] } });
  await revision.apply('two', { data: { a: { b: 2 } } });
  await revision.patch('two', 'strategic', { data: { a: { b: 2 } } });
  await subject(api, 'apps/v1', 'ControllerRevision', 'b').create('one', { revision: 1, data: { a: { b: 1 } } });
});

compare('the object, its status and its scale have separate managers', async (api) => {
  const web = subject(api, 'apps/v1', 'Deployment', 'web', ({ spec, status, metadata }) => ({
    replicas: [spec.replicas, status.replicas],
    managedFields: metadata.managedFields?.map(({ fieldsV1, ...entry }) => ({
      ...entry,
      fieldsV1: { ...fieldsV1, 'f:spec': Object.keys(fieldsV1['f:spec'] ?? {}) },
    })),
  }));
  const scale = (replicas) => ({ apiVersion: 'autoscaling/v1', kind: 'Scale', spec: { replicas } });
  await web.apply('one', { ...deployment(undefined, { replicas: 2 }), status: { replicas: 9 } });
  await web.apply('one', { spec: { replicas: 9 }, status: { replicas: 1 } }, '/status');
  await web.apply('two', { status: { replicas: 2 } }, '/status');
  for (const step of [
    () => web.apply('two', scale(3), '/scale'),
    () => web.apply('two', scale(2), '/scale'),
    () => web.apply('two', scale(3), `/scale${FORCE}`),
    () => web.patch('three', 'merge', { spec: { replicas: 4 } }, '/scale'),
    () => web.apply('one', deployment(undefined, { replicas: 2 })),
    () => web.patch('four', 'merge', { spec: { replicas: 5, paused: true } }),
    () => web.apply('two', scale(6), '/scale'),
    () => web.update('three', () => {}, '/scale'),
  ]) {
    await step();
    await web.show();
  }
});

compare('a subresource of a Pod owns only what it can change', async (api) => {
  const pod = subject(api, 'v1', 'Pod', 'a', ({ metadata }) => metadata.managedFields);
  const container = (cpu, image = 'a') => ({ name: 'a', image, resources: { requests: { cpu } } });
  const metadata = { labels: { a: 'b' } };
  await pod.apply('one', { spec: { automountServiceAccountToken: false, containers: [container('1')] } });
  await pod.apply('two', { metadata, spec: { containers: [container('2', 'b')] } }, '/resize');
  await pod.apply('two', { metadata, spec: { containers: [container('2', 'b')] } }, `/resize${FORCE}`);
  await pod.patch('three', 'strategic', { metadata, spec: { containers: [container('3', 'c')] } }, '/resize');
  await pod.apply(
    'four',
    { metadata, spec: { ephemeralContainers: [{ name: 'e', image: 'e' }] } },
    '/ephemeralcontainers',
  );
});

compare('kubectl takes nothing over from an object with duplicate keys', async (api) => {
  const web = containerField(api, 'image');
  const last = { apiVersion: 'apps/v1', kind: 'Deployment', ...deployment() };
  const metadata = { annotations: { [LAST_APPLIED]: JSON.stringify(last) } };
  await web.seed('one', { metadata, ...withContainer({ env: [{ name: 'a' }, { name: 'a' }] }) });
  await web.apply('kubectl', onlyContainer({ image: 'b' }));
});
