import { kindShape } from '../../src/api/schema.ts';
import { normalize } from '../../src/codec/normalize.ts';
import { decodeMessage, unwrapMessage } from '../../src/codec/protobuf/decode.ts';
import { encodeMessage, wrapMessage } from '../../src/codec/protobuf/encode.ts';
import { comparisons } from '../harness/compare.ts';

const compare = comparisons(import.meta.filename);
const YAML = { 'content-type': 'application/yaml' };
const PROTOBUF = 'application/vnd.kubernetes.protobuf';
const dry = (api, plural, query = '') => `${api.path('v1', plural)}?dryRun=All${query}`;
const pod = (container, spec = '') =>
  `{"metadata":{"name":"a"},"spec":{${spec}"containers":[{"name":"a","image":"a"${container}}]}}`;

compare('malformed JSON', async (api) => {
  const texts = [
    '',
    'null',
    '[1]',
    '"x"',
    '1',
    '{"metadata":',
    '{"a":x}',
    '{"a":1,}',
    '{"a" 1}',
    '{"a":1 "b":2}',
    '{"a":[1 2]}',
    '{} x',
  ];
  const tokens = ['01', '-', '1.', '1e', 'tru', 'nul', '"\\x"', '"\\u12"', '"\n"', "'a'", 'é'];
  for (const text of [...texts, ...tokens.map((token) => `{"a":${token}}`), '\ufeff{}'])
    await api.post(dry(api, 'configmaps'), text);
});

compare('the wrong kind or version', async (api) => {
  const types = [
    { kind: 1 },
    { apiVersion: true },
    { kind: 'Pod' },
    { kind: 'Foo' },
    { apiVersion: 'v2' },
    { apiVersion: 'a/b/c' },
  ];
  for (const type of [...types, { apiVersion: 'apps/v1', kind: 'Deployment' }])
    await api.post(dry(api, 'configmaps'), type);
  for (const apiVersion of ['apps/v1beta1', 'extensions/v1beta1']) {
    await api.post(api.path('apps/v1', 'deployments'), { apiVersion, kind: 'Deployment' });
  }
});

compare('values of the wrong type', async (api) => {
  const times = [
    'x',
    1,
    '',
    '2020-13-01T00:00:00Z',
    '2021-02-30T00:00:00Z',
    '2020-01-01',
    '2020-01-01T00:00:00',
    '2020-01-01T00:00:00Zx',
  ];
  const bodies = [
    ...[{ name: 1 }, { labels: [] }, { labels: { a: 1 } }, { finalizers: 'a' }, { generation: 'a' }, 1].map(
      (metadata) => ({ metadata }),
    ),
    ...times.map((creationTimestamp) => ({ metadata: { creationTimestamp } })),
    ...['!x', 'A', 'AA', 'AA=', 'AA==A', 'A===', 1].map((a) => ({ binaryData: { a } })),
    { immutable: 'true' },
    '{"metadata":{"generation":1.0}}',
    '{"metadata":{"generation":9223372036854775808}}',
  ];
  for (const body of bodies) await api.post(dry(api, 'configmaps'), body);
  const specs = [
    { volumes: [{ hostPath: { type: 1 } }] },
    { containers: {} },
    { containers: [1] },
    { priority: 3e9 },
    { containers: [{ securityContext: { capabilities: { add: [1] } } }] },
    ...[true, '1x', '1ee', ''].map((cpu) => ({ containers: [{ resources: { limits: { cpu } } }] })),
    ...[1.5, true].map((port) => ({ containers: [{ livenessProbe: { httpGet: { port } } }] })),
  ];
  for (const spec of specs) await api.post(dry(api, 'pods'), { spec });
});

compare('quantities become canonical', async (api) => {
  const spellings =
    '1000m 0.5 1.5Gi 1024Mi 1.500 +1 01Mi 1e3 1E3 12e-1 0.0001 100n 1000 1023Ki 0.5Ki 1.1Ki 9Ei 1. .5 000 1e18 12345678901234567890 1500M 0Mi';
  const values = [...spellings.split(' ').map((text) => `"${text}"`), '1.0', '0.25', '1e3', '2', '" 1 "', 'null'];
  for (const value of values) {
    const spec = `"volumes":[{"name":"v","emptyDir":{"sizeLimit":${value}}}],`;
    const { body } = await api.quiet.post(dry(api, 'pods'), pod(`,"resources":{"requests":{"cpu":${value}}}`, spec));
    api.note(value, [body.spec?.containers[0].resources, body.spec?.volumes[0].emptyDir, body.message]);
  }
});

compare('integers are exact and times lose their excess precision', async (api) => {
  const spec = '"terminationGracePeriodSeconds":9007199254740993,';
  await api.quiet.post(api.path('v1', 'pods'), pod('', spec));
  await api.quiet.patch(api.path('v1', 'pods', 'a'), 'strategic', { metadata: { labels: { a: 'b' } } });
  api.note('int64', (await api.quiet.get(api.path('v1', 'pods', 'a'))).body.spec.terminationGracePeriodSeconds);

  const event = { metadata: { name: 'a' }, involvedObject: { namespace: api.ns } };
  await api.post(dry(api, 'events'), {
    ...event,
    firstTimestamp: '2020-01-31T23:30:00.987+02:00',
    lastTimestamp: '0001-01-01T00:00:00Z',
  });
  for (const renewTime of ['2020-01-01T00:00:00.123456-07:00', '2020-01-01T00:00:00.123Z', '2020-01-01T00:00:00Z']) {
    await api.post(`${api.path('coordination.k8s.io/v1', 'leases')}?dryRun=All`, {
      metadata: { name: 'a' },
      spec: { renewTime },
    });
  }
});

compare('keys that mean something to JavaScript', async (api) => {
  const path = api.path('v1', 'configmaps', 'a');
  await api.post(
    api.path('v1', 'configmaps'),
    '{"metadata":{"name":"a"},"data":{"__proto__":"1","constructor":"2","10":"3","9":"😀"}}',
  );
  await api.patch(path, 'merge', '{"data":{"__proto__":"x","constructor":null,"toString":"y"}}');
  await api.get(`${api.path('v1', 'configmaps')}?labelSelector=constructor`);
  await api.post(dry(api, 'configmaps'), '{"metadata":{"name":"b"},"__proto__":{"data":{"a":"b"}},"constructor":1}');
});

compare('unknown and duplicate fields', async (api) => {
  const json =
    '{"metadata":{"name":"a","name":"b","x":1,"labels":{"a":"b","a":null}},"Data":1,"data":{"a":"1"},"data":{"b":"2"}}';
  await api.quiet.post(api.path('v1', 'configmaps'), { metadata: { name: 'c' } });
  for (const level of ['', 'Ignore', 'Warn', 'Strict', 'strict']) {
    await api.post(dry(api, 'configmaps', `&fieldValidation=${level}`), json);
    await api.post(
      dry(api, 'configmaps', `&fieldValidation=${level}`),
      'metadata:\n  name: a\n  name: b\n  x: 1\ndata: {a: b}',
      YAML,
    );
  }
  await api.post(dry(api, 'pods'), pod(',"ports":[{"containerPort":1,"x":1}],"é\\"":1'));
  const many = Object.fromEntries(Array.from({ length: 150 }, (_, index) => [`f${index}`, 1]));
  await api.post(dry(api, 'configmaps'), { metadata: { name: 'a' }, ...many });
});

compare('YAML is read as kubectl reads it', async (api) => {
  const scalars = [
    '1:30',
    '2001-01-01',
    '0o644',
    '0644',
    '0x1F',
    '1_000',
    '1e3',
    '08',
    'yes',
    'n',
    'Off',
    '~',
    '"1"',
    '!!str 1',
    '1.0',
    '.5',
    '0b11',
    '+1',
    '1.2.3',
    '|\n    a\n    b',
  ];
  for (const scalar of scalars) {
    const asText = await api.quiet.post(dry(api, 'configmaps'), `metadata: {name: a}\ndata:\n  a: ${scalar}\n`, YAML);
    const asNumber = await api.quiet.post(
      dry(api, 'events'),
      `metadata: {name: a}\ninvolvedObject: {namespace: ${api.ns}}\ncount: ${scalar}\n`,
      YAML,
    );
    api.note(scalar, [asText.body.data ?? asText.body.message, asNumber.body.count ?? asNumber.body.message]);
  }
  const merged =
    'metadata:\n  name: a\n  labels: &l {a: b, 1: c, yes: d}\ndata:\n  <<: [*l, {a: z, e: f}]\n  g: h\n---\nignored: 1';
  await api.post(dry(api, 'configmaps', '&fieldValidation=Ignore'), merged, YAML);
  for (const text of ['x', '', 'a: *b']) await api.post(dry(api, 'configmaps'), text, YAML);
  api.note('syntax', (await api.quiet.post(dry(api, 'configmaps'), 'a: [', YAML)).status);
});

compare('bodies that are too large, too deep or a bomb', async (api) => {
  const path = dry(api, 'configmaps');
  await api.post(path, { data: { a: 'x'.repeat(3 * 1024 * 1024) } });
  await api.post(path, `{"a":${'['.repeat(10_001)}${']'.repeat(10_001)}}`);
  api.note('deep YAML', (await api.quiet.post(path, `a: ${'['.repeat(20_000)}`, YAML)).status);
  const levels = Array.from(
    { length: 9 },
    (_, level) => `l${level + 1}: &l${level + 1} [${Array(9).fill(`*l${level}`)}]`,
  );
  await api.post(path, `l0: &l0 x\n${levels.join('\n')}`, YAML);
  await api.patch(`${api.path('v1', 'configmaps', 'a')}?fieldManager=a`, 'apply', `l0: &l0 x\n${levels.join('\n')}`);
  await api.post(path, { metadata: { name: 'still-serving' } });
});

compare('protobuf in and out', async (api) => {
  const shape = kindShape('v1', 'Pod');
  const body = wrapMessage(
    'v1',
    'Pod',
    encodeMessage(shape, normalize(shape, JSON.parse(pod(',"args":["é",""]', '"priority":0,')))),
  );
  const read = ({ bytes, headers }) => {
    const { apiVersion, kind, bare } = unwrapMessage(bytes);
    const type = kindShape(apiVersion, kind);
    const object = normalize(type, decodeMessage(type, bare));
    return { type: headers['content-type'], kind, object, canonical: encodeMessage(type, object).equals(bare) };
  };
  const headers = { 'content-type': PROTOBUF, accept: PROTOBUF };
  api.note('create', read(await api.quiet.post(api.path('v1', 'pods'), body, headers)));
  api.note('list', read(await api.quiet.get(api.path('v1', 'pods'), headers)));
  api.note('error', read(await api.quiet.get(api.path('v1', 'pods', 'b'), headers)));
  const broken = [
    'x',
    'k8s\0',
    body.subarray(0, 40),
    wrapMessage('v1', 'Pod', Buffer.of(8, 1)),
    wrapMessage('v1', 'Pod', Buffer.of(10, 9)),
  ];
  for (const bytes of broken) await api.post(dry(api, 'pods'), bytes, { 'content-type': PROTOBUF });
});

compare('media types', async (api) => {
  const path = api.path('v1', 'configmaps');
  await api.post(path, 'x', { 'content-type': 'text/plain' });
  await api.post(
    path,
    { metadata: { name: 'a' }, data: { a: 'yes', b: '1:30', c: 'x\ny\n' } },
    { 'content-type': 'application/json; charset=utf-8' },
  );
  const stable = ({ headers, bytes }) => [
    headers['content-type'],
    bytes.toString().replace(/(resourceVersion"?: ?)"\d+"/g, '$1'),
  ];
  for (const accept of ['application/yaml', '*/*', 'text/html, application/yaml;q=0.5, application/json;q=0.9']) {
    api.note(accept, stable(await api.quiet.get(`${path}/a`, { accept })));
    api.note(accept, stable(await api.quiet.get(path, { accept })));
  }
  api.note('pretty', stable(await api.quiet.get(`${path}?pretty=true`)));
  api.note('unacceptable', (await api.quiet.get(path, { accept: 'text/html' })).status);
  for (const as of ['PartialObjectMetadata', 'PartialObjectMetadataList', 'Table', 'Other']) {
    for (const target of [path, `${path}/a`])
      await api.get(target, { accept: `application/json;as=${as};g=meta.k8s.io;v=v1` });
  }
  for (const include of ['None', 'Object', 'x']) {
    await api.get(`${path}?includeObject=${include}`, { accept: 'application/json;as=Table;g=meta.k8s.io;v=v1beta1' });
  }
  await api.quiet.post(path, { metadata: { name: 'large' }, data: { a: 'x'.repeat(200_000) } });
  for (const name of ['a', 'large']) {
    api.note(
      'gzip',
      (await api.quiet.get(`${path}/${name}`, { 'accept-encoding': 'gzip' })).headers['content-encoding'],
    );
  }
});
