import { comparisons } from '../harness/compare.ts';
import { TABLE } from '../harness/session.ts';

const compare = comparisons(import.meta.filename);
const names = ({ status, body }) => ({
  status,
  names: body.items?.map(({ metadata }) => metadata.name),
  metadata: body.metadata,
  message: body.message,
});
const brief = (events) =>
  events.map(({ type, object }) => [type, object.metadata?.name, object.metadata?.labels, object.code]);

async function fill(api, labelsByName) {
  const path = api.path('v1', 'configmaps');
  for (const [name, labels] of Object.entries(labelsByName)) await api.quiet.post(path, { metadata: { name, labels } });
  return path;
}

compare('label selectors', async (api) => {
  const path = await fill(api, { a: { k: '1', in: 'in' }, b: { k: '20' }, c: { k: '' }, d: {} });
  const valid = [
    'k',
    '!k',
    'k=1',
    'k==1',
    'k!=1',
    'k=',
    'k in (1,20)',
    'k notin (1)',
    'k in ()',
    'k in (1,)',
    'k in (,1)',
    'k>1',
    'k<20',
    ' k = 1 , in in (in) ',
    'k,!in',
  ];
  const invalid = [
    'k in',
    'k b',
    '=k',
    'k>b',
    'k!=-',
    '-k',
    'k,',
    'k=1 2',
    'k in (1',
    'k in (1 2)',
    'k in (=)',
    'k in (1,=)',
    '!',
    '!k=1',
    'k==(',
    'A_/-=b',
    'k in (-,_)',
  ];
  for (const selector of [...valid, ...invalid])
    api.note(selector, names(await api.quiet.get(`${path}?labelSelector=${encodeURIComponent(selector)}`)));
});

compare('field selectors', async (api) => {
  const path = await fill(api, { a: {}, ab: {}, b: {} });
  const selectors = [
    'metadata.name=a',
    'metadata.name==a',
    'metadata.name!=a',
    'metadata.name!=a,metadata.name!=b,',
    'metadata.namespace=x',
    'a',
    'a=b',
    'metadata.name=a=b',
    'metadata.name=a\\,b',
    'metadata.name=\\x',
    '=',
  ];
  for (const selector of selectors)
    api.note(selector, names(await api.quiet.get(`${path}?fieldSelector=${encodeURIComponent(selector)}`)));
});

compare('pages come from one snapshot', async (api) => {
  const path = await fill(api, { a: { k: '1' }, b: {}, c: { k: '1' }, d: {}, e: { k: '1' } });
  const page = async (query) => {
    const answer = await api.quiet.get(`${path}?${query}`);
    api.note(query, names(answer));
    return answer.body.metadata;
  };
  const first = await page('limit=2');
  await api.quiet.delete(`${path}/c`);
  await api.quiet.post(path, { metadata: { name: 'cc' } });
  const second = await page(`limit=2&continue=${first.continue}`);
  api.note('same version', second.resourceVersion === first.resourceVersion);
  await page(`limit=2&continue=${second.continue}`);
  await page(`resourceVersion=${first.resourceVersion}&resourceVersionMatch=Exact`);
  await page(`resourceVersion=${first.resourceVersion}&limit=10`);
  await page(`continue=${first.continue}&resourceVersion=${first.resourceVersion}`);
  await page('limit=1&labelSelector=k');
  await page('limit=1&fieldSelector=metadata.name=c');
  await page('limit=-1');
});

compare('list options are checked', async (api) => {
  const path = api.path('v1', 'configmaps');
  const token = (content) => Buffer.from(JSON.stringify(content)).toString('base64url');
  const queries = [
    ...[
      '',
      'limit=x',
      'resourceVersion=x',
      'resourceVersion=-1',
      'resourceVersionMatch=x',
      'resourceVersionMatch=Exact&resourceVersion=0',
      'sendInitialEvents=true',
      'timeout=x',
      'timeout=5',
    ],
    ...['x', '!!!!', 'eA', token({}), token({ v: 'meta.k8s.io/v1' }), token({ v: 'meta.k8s.io/v1', rv: 1 })].map(
      (each) => `continue=${each}`,
    ),
    ...['resourceVersion=x', 'sendInitialEvents=true', 'resourceVersionMatch=Exact', 'labelSelector=%3D'].map(
      (each) => `watch=1&${each}`,
    ),
  ];
  for (const query of queries) await api.get(`${path}?${query}`);
  await api.get(`${path}/a?resourceVersion=x`);
  const { body, headers } = await api.quiet.get(`${path}?resourceVersion=99999999`);
  api.note('future', { ...body, message: body.message.replace(/\d+$/, 'N'), retry: headers['retry-after'] });
});

compare('a watch resumes after a list without a gap', async (api) => {
  const path = await fill(api, { a: {} });
  const { resourceVersion } = (await api.quiet.get(path)).body.metadata;
  await api.quiet.post(path, { metadata: { name: 'b' } });
  await api.quiet.patch(`${path}/a`, 'merge', {});
  await api.quiet.patch(`${path}/a`, 'merge', { data: { a: '1' } });
  const events = await api.watch(`${path}?watch=true&resourceVersion=${resourceVersion}`);
  await api.quiet.delete(`${path}/a`);
  await events.next(3);
});

compare('entering and leaving a selector', async (api) => {
  const path = await fill(api, { a: { k: '1' }, b: {} });
  const selected = await api.watch(`${path}?watch=1&resourceVersion=0&labelSelector=k`);
  const single = await api.watch(`/api/v1/watch/namespaces/${api.ns}/configmaps/b?resourceVersion=0`);
  for (const [name, k] of [
    ['b', '1'],
    ['b', '2'],
    ['a', null],
    ['b', null],
  ])
    await api.quiet.patch(`${path}/${name}`, 'merge', { metadata: { labels: { k } } });
  api.note('selected', brief(await selected.quiet.next(5)));
  api.note('single', brief(await single.quiet.next(4)));
});

compare('a watch of Tables sends the columns once, and a watch ends on time', async (api) => {
  const path = await fill(api, { a: {}, b: {} });
  await (await api.watch(`${path}?watch=1&resourceVersion=0&timeoutSeconds=1`, TABLE)).next(3);
  const metadata = { accept: 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1' };
  await (await api.watch(`${path}?watch=1&resourceVersion=0`, metadata)).next(2);
});

compare('paths that do not exist and methods that are not allowed', async (api) => {
  const pods = api.path('v1', 'pods');
  const missing = [
    '/x',
    '/api/v2',
    '/api/v1/x',
    '/apis/x',
    '/apis/x/v1/y',
    '/apis/apps/v2',
    '/apis/apps/v1/x',
    '/healthz/x',
    `${pods}/a/x`,
    `${pods}/a/status/x`,
    '/api/v1/pods/a',
    api.path('v1', 'nodes'),
  ];
  for (const path of [
    ...missing,
    `${pods}/%25`,
    `${pods}/`,
    `${pods}/a/status`,
    `${pods}/a/binding`,
    api.path('v1', 'bindings'),
  ])
    await api.get(path);
  for (const path of ['/api/v1/pods', `${pods}/a`, '/api/v1', '/apis/apps/v1']) await api.post(path, {});
  await api.put(pods, {});
  await api.delete(`${pods}/a/status`);
  for (const path of ['/healthz', '/livez', '/readyz', '/livez/ping', '/readyz?exclude=etcd']) await api.get(path);
});
