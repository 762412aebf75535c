import { comparisons } from '../harness/compare.ts';
import { ACCEPTED, REFUSED, SELF, VALUE } from './cel-cases.ts';

const compare = comparisons(import.meta.filename);
const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

const ruled = (schema, ...rules) => ({ ...schema, 'x-kubernetes-validations': rules });
const definition = (name, spec) => ({
  metadata: { name: `${name}s.example.com` },
  spec: {
    group: 'example.com',
    scope: 'Cluster',
    names: { plural: `${name}s`, kind: name.toUpperCase() },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', properties: { spec } } },
      },
    ],
  },
});
const object = (name, spec) => ({
  apiVersion: 'example.com/v1',
  kind: name.toUpperCase(),
  metadata: { name: 'a' },
  spec,
});

/** Without the parts that only repeat the request, or that upstream makes up at random. */
const causes = ({ body }) =>
  body.details?.causes.map(({ field, message }) =>
    `${field.replace(/.*\[spec]/, '')}: ${message}`
      .replace(/selfType\d+/g, 'self')
      .replace(/ \(try simplifying.*|\{"Rule".*?null\}: /g, ''),
  );

const check = async (api, spec) => causes(await api.quiet.post(`${CRDS}?dryRun=All`, definition('check', spec)));

async function install(api, name, spec) {
  const { status, body } = await api.quiet.post(CRDS, definition(name, spec));
  if (status !== 201) throw new Error(body.message);
  const path = `/apis/example.com/v1/${name}s`;
  await api.until(path, (_, code) => code === 200);
  return path;
}

compare('rules that do not compile', async (api) => {
  for (const rule of REFUSED) api.note(rule, await check(api, ruled(SELF, { rule })));
});

compare('the other fields of a rule', async (api) => {
  for (const rule of [
    { rule: ' ' },
    { message: ' ', messageExpression: ' ', reason: 'x', fieldPath: ' ' },
    { message: 'a\nb', fieldPath: '.a\n' },
    { rule: 'true\n&& true' },
    { optionalOldSelf: false },
    { messageExpression: '1' },
    { messageExpression: 'x' },
    { fieldPath: ".labels['a.b']" },
    { fieldPath: '.ports.k' },
    { rule: 'self == oldSelf' },
  ])
    api.note(JSON.stringify(rule), await check(api, { type: 'array', items: ruled(SELF, { rule: 'true', ...rule }) }));
});

compare('estimated costs', async (api) => {
  // The factor in the message gives the cost away, as long as it stays between 1 and 100.
  for (const expression of ACCEPTED) {
    const items = ruled(SELF, { rule: `[${expression}].size() == 0` });
    api.note(
      expression,
      (await check(api, { type: 'array', maxItems: 1_000_000, items }))?.[0].replace(/.*factor of /, ''),
    );
  }
  const words = { type: 'array', items: { type: 'string', maxLength: 60 } };
  const rules = [1, 2, 3, 4, 5].map((count) => ({
    rule: `self.all(word, word.contains('${'a'.repeat(count * 10)}'))`,
  }));
  api.note('total', await check(api, ruled(words, ...rules)));
});

compare('values and errors', async (api) => {
  const rules = ACCEPTED.map((expression) => ({
    rule: `[${expression}].size() == 0`,
    message: expression,
    messageExpression: `'%s'.format([dyn(${expression})])`,
  }));
  const affordable = [];
  for (const rule of rules) if (!(await check(api, ruled(SELF, rule)))) affordable.push(rule);
  const path = await install(api, 'value', ruled(SELF, ...affordable));
  for (const [index, cause] of causes(await api.quiet.post(path, object('value', VALUE))).entries())
    api.note(affordable[index].message, cause);
});

compare('transitions, reasons and field paths', async (api) => {
  const number = ruled({ type: 'integer' }, { rule: 'self >= oldSelf', reason: 'FieldValueForbidden' });
  const item = { type: 'object', required: ['k'], properties: { k: { type: 'string', maxLength: 5 }, v: number } };
  const properties = {
    ports: {
      type: 'array',
      maxItems: 5,
      items: item,
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['k'],
    },
    counts: { type: 'object', maxProperties: 5, additionalProperties: number },
    once: ruled({ type: 'integer' }, { rule: 'oldSelf.hasValue() || self == 0', optionalOldSelf: true }),
  };
  const failing = (reason, fieldPath) => ({ rule: '!has(self.once) || self.once < 9', reason, fieldPath });
  const spec = ruled(
    { type: 'object', properties },
    failing('FieldValueDuplicate', ".counts['a.b']"),
    failing('FieldValueRequired', '.once'),
  );
  const path = await install(api, 'step', spec);
  api.note('create', causes(await api.quiet.post(path, object('step', { once: 9 }))));
  await api.quiet.post(
    path,
    object('step', {
      once: 0,
      counts: { a: 2 },
      ports: [
        { k: 'a', v: 2 },
        { k: 'b', v: 1 },
      ],
    }),
  );
  const update = {
    once: 1,
    counts: { a: 1, b: 0 },
    ports: [
      { k: 'b', v: 1 },
      { k: 'a', v: 1 },
    ],
  };
  api.note('update', causes(await api.quiet.patch(`${path}/a`, 'merge', { spec: update })).sort());
});

compare('rules stop at their cost limits', async (api) => {
  const rule = { rule: 'sets.contains(self, self)' };
  const numbers = ruled({ type: 'array', maxItems: 1000, items: { type: 'integer' } }, rule, rule);
  const path = await install(api, 'cost', { type: 'array', maxItems: 9, items: numbers });
  for (const [lists, length] of [
    [1, 999],
    [1, 1000],
    [5, 999],
    [6, 999],
  ]) {
    const spec = Array(lists).fill(Array(length).fill(0));
    api.note(`${lists} of ${length}`, causes(await api.quiet.post(`${path}?dryRun=All`, object('cost', spec))));
  }
});

compare('a conversion webhook names its Service', async (api) => {
  const crd = definition('hook', { type: 'string' });
  const webhook = { conversionReviewVersions: ['v1'], clientConfig: { service: { name: 'a' } } };
  crd.spec.conversion = { strategy: 'Webhook', webhook };
  api.note('causes', causes(await api.quiet.post(`${CRDS}?dryRun=All`, crd)));
});

compare('device selectors', async (api) => {
  for (const expression of [
    'device.driver',
    'device.capacity',
    'device.nope',
    'device.allowMultipleAllocations',
    "cel.bind(a, device.attributes['a'], a.b && a.c.isLessThan(semver('1.0.0')))",
    'cel.bind(1, 2, true)',
    "device.capacity['a'].b.compareTo(quantity('1')) > 0",
    ...[3, 4].map((count) => `${'device.attributes.all(a, '.repeat(count)}true${')'.repeat(count)}`),
  ]) {
    const deviceClass = { metadata: { name: 'a' }, spec: { selectors: [{ cel: { expression } }] } };
    api.note(
      expression,
      causes(await api.quiet.post('/apis/resource.k8s.io/v1/deviceclasses?dryRun=All', deviceClass)),
    );
  }
});
