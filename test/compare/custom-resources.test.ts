import { comparisons } from '../harness/compare.ts';
import { TABLE } from '../harness/session.ts';
import { DEFINITIONS, define, established, version } from './definitions.ts';

const compare = comparisons(import.meta.filename);
const text = { type: 'string' };
const integer = { type: 'integer' };
const object = (properties, rest) => ({ type: 'object', properties, ...rest });
const brief = ({ status, warnings, body }) => ({
  status,
  warnings,
  causes: body.details?.causes ?? body.message,
  spec: body.spec,
});

compare('a CRD is established, discovered and removed with its objects', async (api) => {
  const { definition, path, thing, group } = await define(api, [version('v1', { spec: object({ a: text }) })], {
    shortNames: ['th'],
    categories: ['all'],
  });
  await api.get(definition);
  await api.get(definition, TABLE);
  await api.get(`/apis/${group}`);
  await api.get(`/apis/${group}/v1`);
  const aggregated = await api
    .until('/apis', ({ groups }) => groups.some(({ name }) => name === group))
    .then(() =>
      api.quiet.get('/apis', { accept: 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList' }),
    );
  api.note(
    'aggregated',
    aggregated.body.items.find(({ metadata }) => metadata.name === group),
  );
  await api.get(path);
  await api.post(path, thing('a', { spec: { a: 'x' } }));
  await api.post(path, thing('held', { metadata: { name: 'held', finalizers: ['plain', 'a.io'] } }));
  await api.get(path);
  await api.get(path, TABLE);

  const events = await api.watch(`${path}?watch=1&resourceVersion=0`);
  await api.delete(definition);
  await api.until(`${path}/held`, ({ metadata }) => metadata.deletionTimestamp);
  await api.post(path, thing('late'));
  await api.quiet.patch(`${path}/held`, 'merge', { metadata: { finalizers: null } });
  await api.until(definition, (_, status) => status === 404);
  api.note('events', (await events.quiet.next(10)).map(({ type, object }) => `${type} ${object.metadata.name}`).sort());
  await api.until(`/apis/${group}/v1`, (_, status) => status === 404);
  await api.get(path);
});

compare('names that are taken keep a CRD from being established', async (api) => {
  const { definition, group, spec } = await define(api, [version('v1', {})]);
  const rival = `${DEFINITIONS}/others.${group}`;
  await api.quiet.post(DEFINITIONS, {
    metadata: { name: `others.${group}` },
    spec: { ...spec, names: { plural: 'others', kind: 'Thing' } },
  });
  api.note('refused', (await api.until(rival, ({ status }) => status.conditions?.length === 2)).status);
  await api.quiet.delete(definition);
  api.note('accepted', (await api.until(rival, established)).status);
});

compare('pruning, defaults and nulls', async (api) => {
  const spec = object({
    plain: text,
    nullable: { ...text, nullable: true },
    size: { ...integer, default: 1 },
    nested: object({ deep: { ...text, default: 'd' } }, { default: {} }),
    open: object({ closed: object({ a: text }) }, { 'x-kubernetes-preserve-unknown-fields': true }),
    map: { type: 'object', additionalProperties: object({ a: { ...text, default: 'a' } }) },
    list: { type: 'array', items: object({ a: text }) },
    inner: { type: 'object', 'x-kubernetes-embedded-resource': true, 'x-kubernetes-preserve-unknown-fields': true },
  });
  const { path, thing, definition } = await define(api, [version('v1', { spec })]);
  const inner = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a', junk: 1 }, any: 1 };
  const full = thing('a', {
    junk: 1,
    metadata: { name: 'a', junk: 1, labels: {} },
    spec: {
      plain: null,
      nullable: null,
      size: null,
      junk: 1,
      open: { any: [{ a: 1.5 }], closed: { junk: 1 } },
      map: { k: { junk: 1 } },
      list: [{ junk: 1 }],
      inner,
    },
  });
  await api.post(`${path}?dryRun=All&fieldValidation=Strict`, full);
  await api.post(path, full);
  await api.patch(`${path}/a`, 'merge', { spec: { junk: 1, size: null } });
  for (const broken of [
    {},
    { apiVersion: 'a/b/c', kind: 'a b' },
    { ...inner, metadata: { name: 'a/b', labels: { 'a b': '' } } },
  ]) {
    api.note('embedded', brief(await api.quiet.post(path, thing('b', { spec: { inner: broken } }))));
  }

  const changed = '/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties';
  await api.quiet.patch(definition, 'json', [
    { op: 'remove', path: `${changed}/open` },
    { op: 'add', path: `${changed}/plain/default`, value: 'new' },
  ]);
  api.note('read with the new schema', (await api.until(`${path}/a`, ({ spec }) => spec.plain)).spec);
});

compare('values are held to the schema', async (api) => {
  const formats = 'date-time date duration ipv4 ipv6 cidr mac uuid byte uri email hostname k8s-short-name'.split(' ');
  const cases = {
    text: [{ ...text, minLength: 2, maxLength: 3, pattern: '^[a😀]+$' }, ['a', 'aaaa', 'bb', '😀😀', 1, [], true]],
    choice: [{ ...text, enum: ['a', 'b'] }, ['c', 1]],
    count: [
      { ...integer, format: 'int32', minimum: 1, maximum: 10, exclusiveMaximum: true, multipleOf: 2 },
      [0, 10, 3, 1.5, 3e9, '1', true],
    ],
    ratio: [{ type: 'number', minimum: 0.5, maximum: 1e6 }, [0.25, 0, 2e6, 1e6 + 0.5, 'x']],
    port: [{ 'x-kubernetes-int-or-string': true }, [1, 'a', 1.5, {}]],
    list: [
      { type: 'array', minItems: 1, maxItems: 2, items: text, 'x-kubernetes-list-type': 'set' },
      [[], ['a', 'b', 'c'], ['a', 'a'], [1], [null], {}],
    ],
    keyed: [
      {
        type: 'array',
        'x-kubernetes-list-type': 'map',
        'x-kubernetes-list-map-keys': ['k'],
        items: object({ k: text, v: text }, { required: ['k'] }),
      },
      [[{}], [{ k: 'a' }, { k: 'a', v: 'b' }], [1]],
    ],
    map: [
      { type: 'object', minProperties: 1, maxProperties: 1, additionalProperties: integer },
      [{}, { a: 1, b: 'x' }, { 'a.b': 'x' }],
    ],
    either: [
      object({ a: text, b: text }, { oneOf: [{ required: ['a'] }, { required: ['b'] }] }),
      [{}, { a: '', b: '' }, { a: '' }],
    ],
    any: [
      { ...text, anyOf: [{ format: 'ipv4' }, { format: 'ipv6' }], allOf: [{ minLength: 2 }], not: { enum: ['::1'] } },
      ['x', '::1'],
    ],
    ...Object.fromEntries(
      formats.map((format) => [
        format,
        [{ ...text, format }, ['a b', '', 1, '2020-01-01T00:00:00Z', '1h', '127.0.0.1', 'a@b.c', 'eA==', 'a']],
      ]),
    ),
  };
  const spec = object(Object.fromEntries(Object.entries(cases).map(([name, [schema]]) => [name, schema])));
  const { path, thing } = await define(api, [version('v1', { spec })]);
  for (const [name, [, values]] of Object.entries(cases)) {
    for (const value of values)
      api.note(
        `${name} ${JSON.stringify(value)}`,
        brief(await api.quiet.post(`${path}?dryRun=All`, thing('a', { spec: { [name]: value } }))).causes,
      );
  }
});

compare('what has not changed is excused from a stricter schema', async (api) => {
  const { path, thing, definition } = await define(api, [version('v1', { spec: object({ a: text, b: text }) })]);
  await api.quiet.post(path, thing('a', { spec: { a: 'long', b: 'long' } }));
  const stricter = object({
    a: { ...text, maxLength: 1 },
    b: { ...text, 'x-kubernetes-validations': [{ rule: 'size(self) < 2' }] },
    c: { ...text, default: 'c' },
  });
  await api.quiet.patch(definition, 'json', [
    { op: 'replace', path: '/spec/versions/0/schema/openAPIV3Schema/properties/spec', value: stricter },
  ]);
  await api.until(`${path}/a`, ({ spec }) => spec.c);
  for (const spec of [{ c: 'd' }, { a: 'longer' }, { b: 'longer' }])
    api.note('patch', brief(await api.quiet.patch(`${path}/a`, 'merge', { spec })));
});

compare('status, scale, generation and ownership', async (api) => {
  const scale = { specReplicasPath: '.spec.n', statusReplicasPath: '.status.n', labelSelectorPath: '.status.selector' };
  const properties = { spec: object({ n: integer, a: text }), status: object({ n: integer, selector: text }) };
  const { path, thing } = await define(api, [version('v1', properties, { subresources: { status: {}, scale } })]);
  const item = `${path}/a`;
  await api.patch(`${item}?fieldManager=one`, 'apply', thing('a', { spec: { a: 'x' }, status: { n: 1 } }));
  await api.get(`${item}/scale`);
  await api.patch(
    `${item}/status?fieldManager=two`,
    'apply',
    thing('a', { spec: { a: 'y' }, status: { n: 1, selector: 'a=b' } }),
  );
  await api.patch(`${item}/status`, 'merge', { metadata: { labels: { a: 'b' } }, status: { n: 'x' } });
  await api.patch(item, 'merge', { metadata: { labels: { a: 'b' } }, status: { n: 5 } });
  await api.patch(`${item}/scale`, 'merge', { spec: { replicas: 3 } });
  await api.patch(`${item}/scale`, 'merge', { spec: { replicas: -1 } });
  await api.get(`${item}/scale`, TABLE);
  await api.patch(`${item}?fieldManager=one`, 'apply', thing('a', { spec: { n: 4 } }));
  await api.patch(`${item}?fieldManager=one`, 'apply', thing('a', { spec: { junk: 4 } }));
  await api.put(item, thing('a'));
  await api.get(item);
  await api.delete(item);
});

compare('bodies and formats', async (api) => {
  const { path, thing } = await define(api, [version('v1', {})]);
  for (const change of [
    { kind: undefined },
    { apiVersion: undefined },
    { kind: 'Other' },
    { apiVersion: 'v1' },
    { metadata: { name: 'A' } },
    { metadata: undefined },
    { metadata: { name: 'a', labels: { a: 1 } } },
  ]) {
    await api.post(path, thing('a', change));
  }
  await api.post(path, thing('a'));
  await api.patch(`${path}/a`, 'strategic', {});
  for (const accept of [
    'application/vnd.kubernetes.protobuf, application/json',
    'application/vnd.kubernetes.protobuf;as=PartialObjectMetadata;g=meta.k8s.io;v=v1',
  ]) {
    api.note(accept, (await api.quiet.get(`${path}/a`, { accept })).headers['content-type']);
  }
  await api.get(`${path}/a/status`);
});

compare('columns and selectable fields', async (api) => {
  const paths = {
    string: [
      '.spec.a',
      '.spec.list',
      '.spec.list[?(@.type=="B")].status',
      '.spec.list[-1].type',
      '.metadata.labels.a\\.b/c',
      '.spec.n',
    ],
    integer: ['.spec.n', '.spec.a'],
    boolean: ['.spec.on'],
    date: ['.spec.a', '.spec.none'],
  };
  const additionalPrinterColumns = Object.entries(paths).flatMap(([type, each]) =>
    each.map((jsonPath) => ({ name: jsonPath, type, jsonPath, priority: 1 })),
  );
  const spec = object({
    a: text,
    n: integer,
    on: { type: 'boolean' },
    list: { type: 'array', items: object({ type: text, status: text }) },
  });
  const selectableFields = ['.spec.a', '.spec.n', '.spec.on'].map((jsonPath) => ({ jsonPath }));
  const { path, thing } = await define(api, [version('v1', { spec }, { additionalPrinterColumns, selectableFields })]);
  const list = ['A', 'B'].map((type) => ({ type, status: `is ${type}` }));
  await api.quiet.post(
    path,
    thing('a', { metadata: { name: 'a', labels: { 'a.b/c': 'd' } }, spec: { a: 'x', n: 1, on: true, list } }),
  );
  await api.quiet.post(path, thing('b'));
  await api.get(`${path}?includeObject=None`, TABLE);
  for (const selector of ['spec.a=x', 'spec.n!=1', 'spec.on=true', 'spec.a=', 'spec.list=x']) {
    const { body } = await api.quiet.get(`${path}?fieldSelector=${selector}`);
    api.note(selector, body.items?.map(({ metadata }) => metadata.name) ?? body.message);
  }
});

compare('several versions', async (api) => {
  const versions = [
    version('v1beta1', { spec: object({ a: text, old: text, fresh: text }) }, { storage: false, deprecated: true }),
    version('v1', { spec: object({ a: text, old: text, fresh: { ...text, default: 'f' } }) }),
    version('v1alpha1', {}, { storage: false, served: false }),
  ];
  const { path, thing, group } = await define(api, versions);
  const at = (name) => path.replace('/v1/', `/${name}/`);
  await api.get(`/apis/${group}`);
  const events = await api.watch(`${at('v1beta1')}?watch=1&resourceVersion=0`);
  await api.post(at('v1beta1'), thing('a', { apiVersion: `${group}/v1beta1`, spec: { a: '1', old: 'o' } }));
  await api.patch(`${path}/a?fieldManager=other`, 'apply', thing('a', { spec: { a: '2' } }));
  await api.patch(`${path}/a?fieldManager=other&force=true`, 'apply', thing('a', { spec: { a: '2' } }));
  await events.next(2);
  await api.get(at('v1alpha1'));
});

compare('an object may be no larger than etcd takes', async (api) => {
  const { path, thing } = await define(api, [
    version('v1', { spec: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } }),
  ]);
  await api.quiet.post(path, thing('a', { spec: { a: 'x'.repeat(1_000_000) } }));
  await api.patch(`${path}/a`, 'merge', { spec: { b: 'x'.repeat(700_000) } });
});
