import { setTimeout as sleep } from 'node:timers/promises';
import { comparisons } from '../harness/compare.ts';
import { TABLE } from '../harness/session.ts';

const compare = comparisons(import.meta.filename);
const GROUP = '/apis/admissionregistration.k8s.io/v1';
const POLICIES = `${GROUP}/validatingadmissionpolicies`;
const BINDINGS = `${GROUP}/validatingadmissionpolicybindings`;

const rule = (more) => ({
  apiGroups: [''],
  apiVersions: ['v1'],
  operations: ['*'],
  resources: ['configmaps'],
  ...more,
});
const checks = (...expressions) => ({ validations: expressions.map((expression) => ({ expression })) });
const showing = (values) => ({ validations: [{ expression: 'false', messageExpression: `'%s'.format([${values}])` }] });
const outcome = ({ status, warnings, body }) => ({ status, warnings, ...(status >= 400 && { body }) });

/** Installs policies, each of which applies to the objects that have its name as their `case` label. */
async function install(api, cases) {
  const sentinel = `ready-${api.ns}`;
  for (const [name, [spec, binding]] of Object.entries({ ...cases, [sentinel]: [checks('false')] })) {
    const matchConstraints = {
      resourceRules: [rule()],
      objectSelector: { matchLabels: { case: name } },
      ...spec.matchConstraints,
    };
    const policy = await api.quiet.post(POLICIES, { metadata: { name }, spec: { ...spec, matchConstraints } });
    const bound = await api.quiet.post(BINDINGS, {
      metadata: { name },
      spec: { policyName: name, validationActions: ['Deny'], ...binding },
    });
    if (policy.status !== 201 || bound.status !== 201)
      throw new Error(`${name}: ${policy.body.message ?? bound.body.message}`);
  }
  // Upstream loads policies in the background.
  while ((await api.quiet.post(`${api.path('v1', 'configmaps')}?dryRun=All`, labelled(sentinel))).status !== 422)
    await sleep(100);
}

const labelled = (name, more) => ({ metadata: { name, labels: { case: name } }, ...more });

async function tryEach(api, cases) {
  await install(api, cases);
  for (const name of Object.keys(cases)) {
    api.note(name, outcome(await api.quiet.post(api.path('v1', 'configmaps'), labelled(name, { data: { a: '1' } }))));
  }
}

compare('expressions are compiled when a policy is written', async (api) => {
  const specs = [
    checks('object.a', '1', 'params.a == 1', 'request.nope', 'variables.a', "int('x') > 0", 'a b c', 'null'),
    checks("namespaceObject.metadata.uid == ''", "request.uid == ''", "authorizer.group('').check('get')"),
    { validations: [{ expression: 'true', messageExpression: "authorizer.path('/').check('get').reason()" }] },
    {
      validations: [
        { expression: 'true\n&& true', messageExpression: '[1]' },
        { expression: 'true', message: 'a\nb' },
      ],
    },
    { validations: [{ expression: ' ', messageExpression: ' ', message: ' ', reason: 'Unauthorized' }] },
    {
      auditAnnotations: [
        { key: 'a', valueExpression: ' 1 ' },
        { key: 'a', valueExpression: 'null' },
      ],
    },
    { auditAnnotations: Array.from({ length: 21 }, (_, index) => ({ key: `k${index}`, valueExpression: "''" })) },
    {
      variables: [
        { name: 'a', expression: 'variables.b' },
        { name: 'b', expression: '[1]' },
        { name: 'if', expression: "url('/')" },
        { name: 'b', expression: "'again'" },
      ],
      matchConditions: [
        { name: 'a', expression: ' variables.a ' },
        { name: 'a', expression: 'params == null' },
      ],
      ...checks('variables.a', 'variables.b'),
    },
    { paramKind: { apiVersion: 'a/b/c', kind: 'A_' }, ...checks('params == null') },
    { paramKind: { apiVersion: 'A/', kind: 'A' }, ...checks('true') },
    {
      matchConstraints: {
        resourceRules: [
          ['*', 'a'],
          ['a', '*'],
          ['a/*', '*/b', 'a/b'],
          ['*/*', ''],
        ].map((resources) => rule({ resources })),
      },
      ...checks('true'),
    },
  ];
  for (const spec of specs) {
    const policy = { metadata: { name: 'a' }, spec: { matchConstraints: { resourceRules: [rule()] }, ...spec } };
    api.note('policy', (await api.quiet.post(`${POLICIES}?dryRun=All`, policy)).body.details?.causes);
  }
});

compare('a webhook needs a sound address', async (api) => {
  const urls = [
    '',
    'http://u:p@127.0.0.1/?a#b',
    'https://127.0.0.1:x',
    'https://a b',
    ':',
    'https://[::1',
    'https:///%zz',
    'a:b',
  ];
  const paths = ['', '//', 'a', '/a//B/', '/a/'];
  const configs = [
    ...urls.map((url) => ({ url })),
    ...paths.map((path) => ({ service: { namespace: 'a', name: 'a', path } })),
    { service: { port: 0 } },
  ];
  const webhooks = configs.map((clientConfig, index) => ({
    name: `a.b.c${index}`,
    clientConfig,
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  }));
  const { body } = await api.quiet.post(`${GROUP}/validatingwebhookconfigurations`, {
    metadata: { name: 'a' },
    webhooks,
  });
  api.note('causes', body.details.causes);
});

compare('policies deny, warn and fail', async (api) => {
  const broken = checks("object.data.b == ''");
  const thrice = "['a', 'b', 'c'].all(verb, authorizer.requestResource.check(verb).allowed())";
  const once = "authorizer.group('').resource('pods').namespace('a').check('get').allowed()";
  await tryEach(api, {
    allowed: [checks("object.data.a == '1'", 'oldObject == null', once)],
    denied: [checks(" object.data.a == '2' ", 'false')],
    worded: [{ validations: [{ expression: 'false', message: 'no', messageExpression: "''", reason: 'Forbidden' }] }],
    warned: [checks('false', '1 > 2', "object.data.b == ''"), { validationActions: ['Warn', 'Audit'] }],
    audited: [checks('false'), { validationActions: ['Audit'] }],
    broken: [broken],
    ignored: [{ ...broken, failurePolicy: 'Ignore' }],
    annotation: [
      { auditAnnotations: [{ key: 'a', valueExpression: 'string(object.b)' }] },
      { validationActions: ['Audit'] },
    ],
    variable: [
      {
        variables: [
          { name: 'a', expression: 'object.b' },
          { name: 'b', expression: 'variables.a' },
        ],
        ...checks('variables.b == 1'),
      },
    ],
    unused: [{ variables: [{ name: 'a', expression: 'object.b' }], ...checks('true') }],
    skipped: [
      {
        matchConditions: [
          { name: 'a', expression: 'object.a == 1' },
          { name: 'b', expression: 'false' },
        ],
        ...checks('false'),
      },
    ],
    unsure: [
      {
        matchConditions: [
          { name: 'a', expression: 'object.a == 1' },
          { name: 'b', expression: 'object.b == 1' },
        ],
        ...checks('true'),
      },
    ],
    costly: [checks(thrice)],
    overdrawn: [checks(...Array(30).fill(once))],
    account: [checks("authorizer.serviceAccount('a', 'b').path('/metrics').check('get').allowed()")],
    namespace: [
      showing(
        '[dyn(namespaceObject.metadata.labels), dyn(namespaceObject.spec), dyn(namespaceObject.status), has(dyn(namespaceObject).kind)]',
      ),
    ],
    object: [showing('[object.kind, object.apiVersion, has(object.metadata.uid), has(object.metadata.managedFields)]')],
    excluded: [
      { matchConstraints: { excludeResourceRules: [rule({ resourceNames: ['excluded'] })] }, ...checks('false') },
    ],
    elsewhere: [checks('false'), { matchResources: { namespaceSelector: { matchLabels: { a: 'b' } } } }],
    scoped: [{ matchConstraints: { resourceRules: [rule({ scope: 'Cluster' })] }, ...checks('false') }],
  });
});

compare('policies read parameters', async (api) => {
  for (const name of ['one', 'two'])
    await api.quiet.post(api.path('v1', 'secrets'), { metadata: { name, labels: { name } } });
  const spec = {
    paramKind: { apiVersion: 'v1', kind: 'Secret' },
    ...showing('params == null ? "none" : params.metadata.name'),
  };
  const ref = (more, parameterNotFoundAction = 'Deny') => ({ paramRef: { parameterNotFoundAction, ...more } });
  await tryEach(api, {
    'by-name': [spec, ref({ name: 'one' })],
    'by-label': [spec, ref({ namespace: api.ns, selector: { matchLabels: { name: 'two' } } })],
    missing: [spec, ref({ name: 'three' })],
    optional: [spec, ref({ name: 'three' }, 'Allow')],
    unbound: [spec],
    unknown: [{ ...spec, paramKind: { apiVersion: 'a.example.com/v1', kind: 'A' } }, ref({ name: 'one' })],
    misplaced: [{ ...spec, paramKind: { apiVersion: 'v1', kind: 'Namespace' } }, ref({ name: 'a', namespace: 'a' })],
  });
  for (const path of [POLICIES, BINDINGS]) {
    for (const name of ['by-name', 'by-label', 'unbound'])
      api.note(name, (await api.quiet.get(`${path}/${name}`, TABLE)).body.rows[0].cells.slice(0, 3));
  }
});

compare('policies see the request', async (api) => {
  const fields = "dyn(request).transformMap(key, value, key != 'userInfo' && key != 'uid', value)";
  const resourceRules = [rule({ resources: ['configmaps', 'namespaces', 'events'] })];
  const spec = {
    matchConstraints: { resourceRules },
    ...showing(`[dyn(${fields}), object == null ? '' : object.apiVersion, oldObject == null, namespaceObject == null]`),
  };
  await install(api, { request: [spec, { validationActions: ['Warn'] }] });
  const path = api.path('v1', 'configmaps', 'request');
  const event = {
    eventTime: '2024-01-01T00:00:00.000000Z',
    action: 'a',
    reason: 'a',
    type: 'Normal',
    reportingController: 'a',
    reportingInstance: 'a',
    regarding: { namespace: api.ns },
  };
  for (const send of [
    () => api.quiet.post(`${api.path('v1', 'configmaps')}?fieldManager=me`, labelled('request')),
    () => api.quiet.patch(`${path}?dryRun=All&fieldValidation=Strict`, 'merge', { data: { a: '1' } }),
    () => api.quiet.delete(path, { propagationPolicy: 'Background' }),
    () => api.quiet.post('/api/v1/namespaces', labelled('request')),
    () => api.quiet.patch('/api/v1/namespaces/request', 'merge', { metadata: { labels: { a: 'b' } } }),
    () => api.quiet.post(api.path('events.k8s.io/v1', 'events'), labelled('request', event)),
  ])
    api.note('request', outcome(await send()));
});
