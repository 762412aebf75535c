import { createAuthority, issueServingCertificate } from '../../src/pki/certificates.ts';
import { comparisons } from '../harness/compare.ts';
import { converting, patchOf, webhookServer } from '../harness/webhook-server.ts';
import { define, version } from './definitions.ts';

const compare = comparisons(import.meta.filename);
const hooks = await webhookServer();
const everything = (resources, apiGroups = [''], apiVersions = ['*']) => [
  { operations: ['*'], apiGroups, apiVersions, resources },
];
const outcome = ({ status, warnings, body }) =>
  JSON.parse(
    JSON.stringify({
      status,
      warnings,
      data: body.data,
      message: body.message,
      reason: body.reason,
      details: body.details,
    }).replaceAll(hooks.port, 'PORT'),
  );

/** Registers webhooks for the scenario's namespace, and waits until the server has seen them. */
async function register(api, type, webhooks) {
  const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': api.ns } };
  const probe = { clientConfig: hooks.serve('probe', () => ({ allowed: false })), rules: everything(['podtemplates']) };
  const common = {
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    namespaceSelector,
    rules: everything(['configmaps']),
  };
  const all = [...webhooks, probe].map((webhook, index) => ({
    name: `hook${index}.example.com`,
    ...common,
    ...webhook,
  }));
  const { status, body } = await api.quiet.post(`/apis/admissionregistration.k8s.io/v1/${type}webhookconfigurations`, {
    metadata: { name: api.ns },
    webhooks: all,
  });
  if (status !== 201) throw new Error(body.message);
  const template = { metadata: { name: 'a' }, template: { spec: { containers: [{ name: 'a', image: 'a' }] } } };
  for (
    let tries = 0;
    tries < 500 && (await api.quiet.post(`${api.path('v1', 'podtemplates')}?dryRun=All`, template)).status === 201;
    tries++
  );
}

/** Tries each webhook alone, on a ConfigMap with its name as a label. */
async function tryEach(api, type, cases) {
  await register(
    api,
    type,
    Object.entries(cases).map(([name, webhook]) => ({ objectSelector: { matchLabels: { case: name } }, ...webhook })),
  );
  for (const name of Object.keys(cases)) {
    api.note(
      name,
      outcome(
        await api.quiet.post(api.path('v1', 'configmaps'), {
          metadata: { name, labels: { case: name } },
          data: { a: '1' },
        }),
      ),
    );
  }
}

const answering = (cases, rest) =>
  Object.fromEntries(
    Object.entries(cases).map(([name, answer]) => [
      name,
      { clientConfig: hooks.serve(name, typeof answer === 'function' ? answer : () => answer), ...rest },
    ]),
  );

compare('what a webhook is sent', async (api) => {
  const seen = [];
  const record = (name) =>
    hooks.serve(
      name,
      ({ userInfo, ...request }, _, { url }) =>
        seen.push({ url, ...request, user: userInfo.username }) && { allowed: true },
    );
  await register(api, 'mutating', [{ clientConfig: record('mutate'), timeoutSeconds: 3 }]);
  await register(api, 'validating', [
    {
      clientConfig: record('validate'),
      admissionReviewVersions: ['v1beta1'],
      rules: everything(['configmaps', 'deployments/scale'], ['*']),
    },
  ]);
  const path = api.path('v1', 'configmaps');
  await api.quiet.post(`${path}?dryRun=All&fieldManager=m`, { metadata: { name: 'a' } });
  await api.quiet.post(path, { metadata: { name: 'a' } });
  await api.quiet.patch(`${path}/a`, 'merge', { data: { a: '1' } });
  await api.quiet.delete(`${path}/a`, { gracePeriodSeconds: 0 });
  const template = { metadata: { labels: { a: 'b' } }, spec: { containers: [{ name: 'a', image: 'a' }] } };
  await api.quiet.post(api.path('apps/v1', 'deployments'), {
    metadata: { name: 'a' },
    spec: { selector: { matchLabels: { a: 'b' } }, template },
  });
  await api.quiet.patch(api.path('apps/v1', 'deployments', 'a', 'scale'), 'merge', { spec: { replicas: 2 } });
  for (const request of seen) api.note('request', request);
});

compare('refusals and warnings', (api) =>
  tryEach(
    api,
    'validating',
    answering({
      warns: { allowed: true, warnings: ['one', '', 'two "quoted"'] },
      silent: { allowed: false },
      reasoned: { allowed: false, status: { reason: 'Because', code: 200 } },
      detailed: {
        allowed: false,
        warnings: ['w'],
        status: { code: 422, reason: 'Invalid', message: 'no', details: { causes: [{ field: 'a' }] } },
      },
      patches: patchOf({ op: 'add', path: '/data/b', value: '2' }),
    }),
  ),
);

compare('patches', (api) =>
  tryEach(
    api,
    'mutating',
    answering({
      adds: patchOf({ op: 'add', path: '/data/b', value: '2' }, { op: 'add', path: '/junk', value: 1 }),
      empty: patchOf(),
      invalid: patchOf({ op: 'add', path: '/data/a b', value: '2' }),
      mistyped: patchOf({ op: 'add', path: '/data/b', value: 2 }),
      misses: patchOf({ op: 'add', path: '/x/y', value: 2 }),
      replaces: patchOf({ op: 'replace', path: '/x/y', value: 2 }),
      untyped: { ...patchOf({}), patchType: undefined },
    }),
  ),
);

const FAILURES = {
  hangs: () => undefined,
  crashes: (_, response) => void response.writeHead(500, { 'content-type': 'text/plain' }).end('oops'),
  missing: (_, response) => void response.writeHead(404).end(),
  rubbish: (_, response) => void response.writeHead(200, { 'content-type': 'application/json' }).end('{x'),
  absent: (_, response) => void response.writeHead(200, { 'content-type': 'application/json' }).end('{}'),
  stranger: { allowed: true, uid: 'other' },
};

compare('failing closed', (api) => {
  const { url, caBundle } = hooks.serve('fine', () => ({ allowed: true }));
  return tryEach(api, 'validating', {
    ...answering(FAILURES, { timeoutSeconds: 1 }),
    refused: { clientConfig: { url: 'https://127.0.0.1:1/', caBundle } },
    untrusted: {
      clientConfig: {
        url,
        caBundle: Buffer.from(issueServingCertificate(createAuthority(), 'other', []).cert).toString('base64'),
      },
    },
    leaf: { clientConfig: { url: url.replace('/fine', '//fine'), caBundle: hooks.leaf } },
    serviceless: { clientConfig: { service: { namespace: 'default', name: 'none', path: '/a' }, caBundle } },
  });
});

compare('failing open', (api) =>
  tryEach(api, 'mutating', answering(FAILURES, { timeoutSeconds: 1, failurePolicy: 'Ignore' })),
);

compare('match conditions', (api) => {
  const when = (expression, rest) => ({
    clientConfig: hooks.serve('no', () => ({ allowed: false })),
    matchConditions: [{ name: 'c', expression }],
    ...rest,
  });
  return tryEach(api, 'validating', {
    holds: when("object.data.a == '1'"),
    fails: when("request.operation == 'DELETE'"),
    errs: when("object.data.b == '1'"),
    ignored: when("object.data.b == '1'", { failurePolicy: 'Ignore' }),
  });
});

compare('reinvocation, after which built-in plugins run again', async (api) => {
  const calls = [];
  const hook = (name, operation, reinvocationPolicy) => ({
    rules: everything(['pods']),
    reinvocationPolicy,
    clientConfig: hooks.serve(name, () => calls.push(name) && (operation ? patchOf(operation) : { allowed: true })),
  });
  const sidecar = { op: 'add', path: '/spec/containers/-', value: { name: 'sidecar', image: 'b' } };
  await register(api, 'mutating', [
    hook('early', undefined, 'IfNeeded'),
    hook('once'),
    hook('injects', sidecar),
    hook('late', undefined, 'IfNeeded'),
  ]);
  const { body } = await api.quiet.post(api.path('v1', 'pods'), {
    metadata: { name: 'a' },
    spec: { containers: [{ name: 'a', image: 'a' }] },
  });
  api.note('pod', [calls, body.spec.containers, body.metadata.managedFields]);
});

compare('conversion, and webhooks for an equivalent version', async (api) => {
  const convert = ({ spec, ...object }) => {
    const name = spec.name ?? spec.title;
    const metadata = {
      ...object.metadata,
      ...(name === 'renames' && { name: 'other' }),
      labels: { converted: 'yes' },
      finalizers: ['a.io/x'],
    };
    return { ...object, metadata, spec: { [object.apiVersion.endsWith('v1') ? 'name' : 'title']: name } };
  };
  const clientConfig = hooks.serve('convert', (request) =>
    request.objects[0].spec.title === 'fails'
      ? { result: { status: 'Failure', message: 'cannot' } }
      : converting(convert)(request),
  );
  const spec = (field) => ({ spec: { type: 'object', properties: { [field]: { type: 'string' } } } });
  const conversion = { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions: ['v1'] } };
  const { path, thing, group } = await define(
    api,
    [version('v1', spec('name')), version('v2', spec('title'), { storage: false })],
    {},
    { conversion },
  );
  const rules = everything(['things'], [group], ['v1']);
  await register(api, 'validating', [
    {
      rules,
      clientConfig: hooks.serve('v1', ({ object, kind, requestKind }) => ({
        allowed: true,
        warnings: [`${object.spec.name} ${kind.version} ${requestKind.version}`],
      })),
    },
  ]);
  const second = path.replace('/v1/', '/v2/');
  for (const title of ['a', 'fails', 'renames'])
    await api.post(second, thing(title, { apiVersion: `${group}/v2`, spec: { title } }));
  await api.patch(`${path}/a`, 'merge', { spec: { name: 'b' } });
  await api.get(second);
});
