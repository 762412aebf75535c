// Custom resources whose CRD has several versions, or changes under them.
import { comparisons } from '../harness/compare.ts';
import { converting, webhookServer } from '../harness/webhook-server.ts';
import { define, version } from './definitions.ts';

const compare = comparisons(import.meta.filename);
const hooks = await webhookServer();
const text = { type: 'string' };
const object = (properties) => ({ type: 'object', properties });
const FIELDS = {
  spec: object({ a: text, nested: object({ a: text }), map: { type: 'object', additionalProperties: text } }),
  status: object({ a: text }),
};
const twoVersions = [version('v1', FIELDS), version('v2', FIELDS, { storage: false })];
const byWebhook = (clientConfig) => ({
  conversion: { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions: ['v1'] } },
});
const same = converting((each) => each);

compare('an object with a label is applied in one version and then in another', async (api) => {
  const { path, thing, group } = await define(api, twoVersions, {}, byWebhook(hooks.serve('labelled', same)));
  const labelled = { ...thing('a'), metadata: { name: 'a', labels: { a: 'b' } } };
  await api.patch(`${path}/a?fieldManager=m`, 'apply', labelled);
  await api.patch(`${path.replace('/v1/', '/v2/')}/a?fieldManager=m`, 'apply', {
    ...labelled,
    apiVersion: `${group}/v2`,
  });
});

compare('an apply that empties an object leaves a null, which is refused', async (api) => {
  const { path, thing } = await define(api, [version('v1', FIELDS, { subresources: { status: {} } })]);
  const apply = (name, fields, sub = '') =>
    api.patch(`${path}/${name}${sub}?fieldManager=m`, 'apply', thing(name, fields));
  for (const [name, full, empty] of [
    ['spec', { a: '1' }, {}],
    ['nested', { nested: { a: '1' } }, { nested: {} }],
    ['map', { map: { a: '1' } }, { map: {} }],
  ]) {
    await apply(name, { spec: full });
    await apply(name, { spec: empty });
  }
  await apply('spec', { status: { a: '1' } }, '/status');
  await apply('spec', { status: {} }, '/status');
  await apply('null', { spec: { a: null } });
});

compare('managers of a version that has been removed stop an apply, until an update drops them', async (api) => {
  const { path, thing, group, definition } = await define(api, twoVersions);
  const second = path.replace('/v1/', '/v2/');
  await api.patch(`${second}/a?fieldManager=old`, 'apply', thing('a', { apiVersion: `${group}/v2`, spec: { a: '1' } }));
  await api.quiet.patch(definition, 'merge', { spec: { versions: [twoVersions[0]] } });
  await api.until(second, (_, status) => status === 404);
  await api.patch(`${path}/a?fieldManager=new`, 'apply', thing('a', { spec: { nested: { a: '1' } } }));
  await api.patch(`${path}/a?fieldManager=new`, 'merge', { spec: { a: '2' } });
  await api.patch(`${path}/a?fieldManager=new`, 'apply', thing('a', { spec: { nested: { a: '1' } } }));
});

compare('a conversion is asked for again at each read', async (api) => {
  let works = true;
  const handler = (request) => (works ? same(request) : { result: { status: 'Failure', message: 'broken' } });
  const { path, thing } = await define(api, twoVersions, {}, byWebhook(hooks.serve('failing', handler)));
  const second = path.replace('/v1/', '/v2/');
  await api.post(path, thing('a', { spec: { a: '1' } }));
  await api.get(`${second}/a`);
  works = false;
  await api.get(`${second}/a`);
  await api.delete(`${second}/a`);
  await api.get(`${path}/a`);
});

compare('a watch cannot be resumed from before a change of schema', async (api) => {
  const { path, thing, definition } = await define(api, [version('v1', FIELDS)]);
  const { body } = await api.quiet.post(path, thing('a', { spec: { a: '1' } }));
  await api.quiet.post(path, thing('b', { spec: { a: '1' } }));
  await api.quiet.patch(definition, 'merge', { spec: { versions: [version('v1', { spec: object({ b: text }) })] } });
  await api.until(`${path}/a`, ({ spec }) => !spec.a);
  await api.until(`${path}?labelSelector=a`, (_, status) => status === 200);
  const watch = await api.watch(`${path}?watch=true&resourceVersion=${body.metadata.resourceVersion}`);
  const [{ type, object: status }] = await watch.quiet.next(1);
  api.note('the first event', [type, status.code, status.reason, status.message?.replace(/\d+/g, 'N')]);
});

compare('a body that does not name its type is refused', async (api) => {
  const { path, thing } = await define(api, [version('v1', FIELDS)]);
  for (const missing of [{ kind: undefined }, { apiVersion: undefined }, { kind: undefined, apiVersion: undefined }]) {
    await api.post(path, thing('a', missing));
    await api.put(`${path}/a`, thing('a', missing));
  }
});
