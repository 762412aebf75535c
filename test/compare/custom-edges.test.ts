// Where upstream prunes, defaults and checks a custom resource, as generated sequences showed it.
import { comparisons } from '../harness/compare.ts';
import { TABLE } from '../harness/session.ts';
import { converting, webhookServer } from '../harness/webhook-server.ts';
import { DEFINITIONS, define, version } from './definitions.ts';

const compare = comparisons(import.meta.filename);
const hooks = await webhookServer();
const text = { type: 'string' };
const object = (properties, rest) => ({ type: 'object', properties, ...rest });
const OPEN = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

/** Things in v1, whose `spec` has these properties. */
async function things(api, properties, rest, others = [], conversion = undefined) {
  const first = version('v1', { spec: object(properties), status: object({ n: { type: 'integer' } }) }, rest);
  const { path, thing, group, definition } = await define(api, [first, ...others], {}, { conversion });
  const at = (name) => path.replace('/v1/', `/${name}/`);
  const apply = (fields, { sub = '', as = 'v1', manager = 'm' } = {}) =>
    api.patch(`${at(as)}/a${sub}?fieldManager=${manager}&force=true`, 'apply', {
      ...thing('a', fields),
      apiVersion: `${group}/${as}`,
    });
  return { path, item: `${path}/a`, thing, apply, at, definition };
}

compare('apply lets in more than pruning keeps', async (api) => {
  const { apply, item } = await things(api, {
    free: { type: 'object' },
    any: { type: 'object', additionalProperties: true },
    open: { ...OPEN, properties: { closed: object({ a: text }) } },
    time: { ...text, format: 'date-time' },
  });
  await apply({ spec: { free: { a: 1 }, any: { a: { b: 1 }, c: 2 }, open: { closed: { b: 1 } } } });
  await api.patch(item, 'merge', {});
  await api.patch(item, 'merge', {});
  await apply({ spec: { time: 1 } });
});

compare('metadata that was applied empty makes the next write a change', async (api) => {
  const { apply, item } = await things(api, {}, { subresources: { status: {} } });
  await apply({ metadata: { name: 'a', labels: null, deletionGracePeriodSeconds: 3, selfLink: '/a' } });
  await api.patch(item, 'merge', {});
  await api.patch(item, 'merge', {});
  await apply({ metadata: { name: 'a', labels: { a: 'b' } }, status: null }, { sub: '/status', manager: 'other' });
});

compare('the scale of an object that has no replicas', async (api) => {
  const scale = { specReplicasPath: '.spec.n', statusReplicasPath: '.status.n' };
  const { apply, item } = await things(api, { n: { type: 'integer' } }, { subresources: { scale } });
  const applyScale = (replicas) =>
    api.patch(`${item}/scale?fieldManager=s&force=true`, 'apply', {
      apiVersion: 'autoscaling/v1',
      kind: 'Scale',
      metadata: { name: 'a' },
      spec: { replicas },
    });
  await apply({ spec: { n: null } });
  await apply({});
  await api.patch(item, 'merge', { spec: 1.5 });
  await api.patch(`${item}/scale`, 'merge', {});
  await applyScale(1);
  await api.patch(`${item}/scale`, 'json', [{ op: 'replace', path: '/spec/replicas', value: 0 }]);
  await api.get(`${item}/scale`, TABLE);
  await api.patch(`${item}/scale`, 'merge', { spec: { replicas: 2 } });
  await applyScale(2);
  await applyScale(3);
  await api.put(`${item}/scale`, { metadata: { name: 'a', uid: 'other' }, spec: { replicas: 1 } });
});

compare('the type of an embedded resource is checked as it is decoded', async (api) => {
  const { path, thing } = await things(api, { inner: { ...OPEN, 'x-kubernetes-embedded-resource': true } });
  for (const inner of [{ kind: null }, { apiVersion: 1, kind: 'A' }])
    await api.post(path, thing('a', { spec: { inner } }));
  await api.post(`${path}?fieldValidation=Ignore`, { metadata: { name: 'a' } });
});

compare('a member that the schema does not describe ends the excuse of being unchanged', async (api) => {
  const { apply, item, definition } = await things(api, { open: OPEN, closed: object({ a: text }) });
  await apply({ spec: { open: { a: 'x' }, closed: { a: 'x' } } });
  const required = ['b'];
  const spec = object({
    open: { ...OPEN, required },
    closed: object({ a: text, b: text }, { required }),
    marker: { ...text, default: 'x' },
  });
  await api.quiet.patch(definition, 'merge', { spec: { versions: [version('v1', { spec })] } });
  await api.until(item, (body) => body.spec.marker);
  await api.patch(item, 'merge', { metadata: { labels: { a: 'b' } } });
});

compare('ownership across versions does not prune', async (api) => {
  const second = version('v2', { spec: object({ z: text, y: { ...text, default: 'y' } }) }, { storage: false });
  const { apply, at } = await things(api, { a: text }, {}, [second]);
  await apply({ spec: { a: '1' } });
  await apply({ spec: { z: '1' } }, { as: 'v2', manager: 'other' });
  await apply({ spec: { z: '1' } }, { as: 'v2' });
  await api.patch(`${at('v2')}/a`, 'merge', { spec: { z: '1' } });
  await apply({}, { as: 'v2' });
});

compare('the step at which a conversion fails decides the refusal', async (api) => {
  let works = true;
  const same = converting((each) => each);
  const clientConfig = hooks.serve('steps', (request) =>
    works ? same(request) : { result: { status: 'Failure', message: 'no' } },
  );
  const conversion = { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions: ['v1'] } };
  const second = version('v2', { spec: object({ a: text }) }, { storage: false });
  const { apply, at } = await things(api, { a: text }, {}, [second], conversion);
  await apply({ metadata: { name: 'a', labels: { a: null } } }, { as: 'v2' });
  await apply({ spec: { a: '1' } }, { as: 'v2' });
  await api.until(`${at('v2')}?resourceVersion=0`, ({ items }) => items?.length);
  works = false;
  await api.patch(`${at('v2')}/a`, 'merge', { spec: { a: 1 } });
  await api.patch(`${at('v2')}/a?dryRun=All`, 'merge', { spec: { a: '2' } });
  works = true;
});

compare('a dry run that would take the last finalizer away answers with a blank object', async (api) => {
  const { apply, item } = await things(api, {});
  await apply({ metadata: { name: 'a', finalizers: ['orphan'] } });
  await api.delete(item, { propagationPolicy: 'Background', dryRun: ['All'] });
});

compare('odd values in embedded resources, keys and open objects', async (api) => {
  const keyed = {
    type: 'array',
    'x-kubernetes-list-type': 'map',
    'x-kubernetes-list-map-keys': ['name'],
    items: object({ name: text }, { required: ['name'] }),
  };
  const { apply, path, thing } = await things(api, {
    inner: { ...OPEN, 'x-kubernetes-embedded-resource': true },
    keyed,
    open: OPEN,
  });
  await apply({ spec: { inner: { apiVersion: 'v1', kind: 'A', metadata: null } } });
  await apply({ spec: { keyed: [{ name: {} }] } });
  await api.post(path, thing('b', { spec: { keyed: [null, {}], open: [{ a: 1 }] } }));
});

compare('a write to the scale drops the managers of a version that is gone', async (api) => {
  const subresources = { scale: { specReplicasPath: '.spec.n', statusReplicasPath: '.status.n' } };
  const fields = { spec: object({ n: { type: 'integer' } }) };
  const { apply, at, item, definition } = await things(api, fields.spec.properties, { subresources }, [
    version('v2', fields, { storage: false }),
  ]);
  await apply({ metadata: { name: 'a', labels: { a: 'b' } } }, { as: 'v2' });
  await api.quiet.patch(definition, 'json', [{ op: 'remove', path: '/spec/versions/1' }]);
  await api.until(at('v2'), (_, status) => status === 404);
  await api.put(`${item}/scale`, { metadata: { name: 'a' }, spec: { replicas: 1 } });
  await api.get(item);
});

compare('a default is pruned, but not checked for being an integer or a string', async (api) => {
  const group = `${api.ns}.example.com`;
  for (const additionalProperties of [true, { 'x-kubernetes-int-or-string': true }]) {
    const versions = [version('v1', { a: { type: 'object', additionalProperties, default: { q: { p: 1 }, p: [] } } })];
    const spec = { group, scope: 'Namespaced', names: { plural: 'things', kind: 'Thing' }, versions };
    await api.post(`${DEFINITIONS}?dryRun=All`, { metadata: { name: `things.${group}` }, spec });
  }
});

compare("an empty list says something about the root's metadata", async (api) => {
  const lists = ['required', 'enum', 'allOf', 'x-kubernetes-list-map-keys', 'x-kubernetes-validations'];
  for (const [field, empty] of [...lists.map((name) => [name, []]), ['properties', {}]]) {
    const versions = [version('v1', { metadata: { type: 'object', [field]: empty } })];
    const spec = { group: 'a.example.com', scope: 'Cluster', names: { plural: 'as', kind: 'A' }, versions };
    const { status, body } = await api.quiet.post(`${DEFINITIONS}?dryRun=All`, {
      metadata: { name: 'as.a.example.com' },
      spec,
    });
    api.note(field, [status, body.message]);
  }
});

compare('a CRD that an apply creates as deleted goes', async (api) => {
  const name = 'bs.a.example.com';
  const spec = {
    group: 'a.example.com',
    scope: 'Cluster',
    names: { plural: 'bs', kind: 'B' },
    versions: [version('v1', {})],
  };
  const metadata = { name, deletionTimestamp: '2020-01-01T00:00:00Z' };
  const body = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', metadata, spec };
  api.note('apply', (await api.quiet.patch(`${DEFINITIONS}/${name}?fieldManager=a`, 'apply', body)).status);
  await api.until(`${DEFINITIONS}/${name}`, (_, status) => status === 404, 10);
});
