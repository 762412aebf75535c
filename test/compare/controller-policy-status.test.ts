import { comparisons } from '../harness/compare.ts';
import { define, version } from './definitions.ts';

const compare = comparisons(import.meta.filename, { controllers: true });
const POLICIES = '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies';

const rule = (group, versions, ...resources) => ({
  apiGroups: [group],
  apiVersions: [versions].flat(),
  resources,
  operations: ['CREATE'],
});

/** Upstream ends the name of an object's type with the nanosecond at which it was made. */
const unnumbered = (status) => JSON.parse(JSON.stringify(status).replace(/\b([A-Z][A-Za-z]+)\d+\b/g, '$1N'));

async function check(api, name, resourceRules, expressions, rest) {
  const validations = expressions.map((each) => (typeof each === 'string' ? { expression: each } : each));
  const spec = { matchConstraints: { resourceRules }, validations, ...rest };
  const { status, body } = await api.quiet.post(POLICIES, { metadata: { name }, spec });
  if (status !== 201) throw new Error(body.message);
  api.note(name, unnumbered((await api.until(`${POLICIES}/${name}`, (each) => each.status.typeChecking)).status));
}

compare('built-in kinds', async (api) => {
  const deployments = [rule('apps', 'v1', 'deployments')];
  await check(api, 'fields', deployments, [
    'object.spec.replicas > 1',
    'object.replicas > 1',
    "oldObject.spec.replicas > '1' && object.spec.nothing",
    { expression: 'true', messageExpression: "'has ' + object.spec.replicas" },
    { expression: 'true', messageExpression: 'string(object.spec.replicas)' },
    'object.spec == 1',
    'object.spec.template.spec.containers == 1',
    'object.metadata.labels == 1',
    "object.metadata.namespace == 'a' && object.metadata.__namespace__ == object.kind",
    'object.metadata.creationTimestamp == 1',
    'object.spec.strategy.rollingUpdate.maxSurge == 1',
    'object.spec.template.spec.containers.all(c, has(c.resources.limits))',
    'object.spec.template.spec.volumes.all(v, v.emptyDir.sizeLimit == 1)',
    'object.spec.template.spec.volumes.all(v, v.configMap.name == 1)',
    'object.metadata.managedFields.all(m, m.fieldsV1 == 1)',
    'object.?spec.?paused.orValue(1) == 1',
    'object == oldObject && object != null && oldObject.spec != null',
    "authorizer.requestResource.check('get').allowed()",
    "authorizer.group('').resource('pods').check('get').allowed() && request.name == namespaceObject.metadata.name",
    '[object.spec.replicas, object.spec.paused].size() == 2',
  ]);
  await check(api, 'bytes', [rule('', 'v1', 'secrets')], ["object.data.a == 'b'", 'object.type == 1']);
  await check(api, 'micro', [rule('coordination.k8s.io', 'v1', 'leases')], ['object.spec.renewTime == 1']);
  await check(api, 'raw', [rule('apps', 'v1', 'controllerrevisions')], ['object.data == 1', 'object.data.a == 1']);
  await check(
    api,
    'recursive',
    [rule('apiextensions.k8s.io', 'v1', 'customresourcedefinitions')],
    ['', '.not', '.not.type', '.properties', '.items', '.default', '.maximum'].map(
      (rest) => `object.spec.versions[0].schema.openAPIV3Schema${rest} == true`,
    ),
  );
  await check(
    api,
    'variables',
    deployments,
    ["variables.count == 'a'", 'variables.bad == 1', 'variables.spec.a'].map((each) => `(${each}) == true`),
    {
      variables: [
        { name: 'count', expression: 'object.spec.replicas' },
        { name: 'bad', expression: 'object.nothing' },
        { name: 'spec', expression: 'object.spec' },
      ],
      matchConditions: [{ name: 'a', expression: 'object.nothing == 1' }],
      auditAnnotations: [{ key: 'a', valueExpression: 'string(object.nothing)' }],
    },
  );
  const withParams = ['params.data.a == 1', 'params.nothing == 1', 'params == object'];
  await check(api, 'params', [rule('', 'v1', 'configmaps')], withParams, {
    paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
  });
  await check(api, 'no-params', deployments, ['params.a == 1'], { paramKind: { apiVersion: 'a.b/v1', kind: 'C' } });

  await api.quiet.patch(`${POLICIES}/bytes`, 'merge', { spec: { validations: [{ expression: 'true' }] } });
  const { status, metadata } = await api.until(`${POLICIES}/bytes`, (each) => each.status.observedGeneration === 2);
  api.note('corrected', [status, metadata.managedFields.filter(({ subresource }) => subresource)]);
});

compare("fields of the libraries' types", async (api) => {
  const values = [
    "url('https://a')",
    "quantity('1')",
    "semver('1.0.0')",
    "ip('::1')",
    'format.uri()',
    "authorizer.group('')",
  ];
  const validations = values.map((value) => ({ expression: `${value}.a == 1` }));
  const matchConstraints = { resourceRules: [rule('', 'v1', 'pods')] };
  await api.post(POLICIES, { metadata: { name: 'opaque' }, spec: { matchConstraints, validations } });
});

compare('which kinds are checked', async (api) => {
  const many = 'services secrets pods nodes namespaces limitranges endpoints configmaps serviceaccounts';
  const cases = {
    several: [rule('apps', 'v1', 'replicasets', 'deployments'), rule('', 'v1', 'pods', 'pods/status')],
    versions: [rule('autoscaling', ['v2', 'v1', 'v2beta2'], 'horizontalpodautoscalers')],
    wildcards: [rule('*', 'v1', 'pods'), rule('', '*', 'pods'), rule('', 'v1', '*')],
    unknown: [rule('apps', 'v1', 'nothings'), rule('apps', 'v1beta1', 'deployments'), rule('a.b', 'v1', 'c')],
    groupless: [rule('', 'v1', 'deployments', 'events')],
    singular: [rule('apps', 'v1', 'deployment')],
    many: [rule('', 'v1', ...many.split(' '), 'podtemplates', 'resourcequotas'), rule('batch', 'v1', 'jobs')],
  };
  for (const [name, rules] of Object.entries(cases)) await check(api, name, rules, ['object.a == 1']);
});

compare('custom resources', async (api) => {
  const properties = {
    size: { type: 'integer' },
    'max-age': { type: 'string', format: 'duration' },
    port: { 'x-kubernetes-int-or-string': true },
    open: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
    any: { 'x-kubernetes-preserve-unknown-fields': true },
    inner: { type: 'object', 'x-kubernetes-embedded-resource': true, 'x-kubernetes-preserve-unknown-fields': true },
    maybe: { type: 'string', nullable: true },
  };
  const versions = [
    version('v1', { spec: { type: 'object', properties } }),
    version('v2', { size: { type: 'string' } }, { storage: false }),
    version('v3', {}, { storage: false, served: false }),
  ];
  const { group } = await define(api, versions);
  await api.until('/openapi/v3', (index) =>
    ['v1', 'v2'].every((each) => JSON.stringify(index).includes(`${group}/${each}`)),
  );
  await api.elapse(2000);
  const fields = 'size max__dash__age port open.a any inner.kind inner.metadata.labels maybe'.split(' ');
  const expressions = fields.map((field) => `object.spec.${field} == true`);
  await check(api, 'custom', [rule(group, 'v1', 'things')], [...expressions, 'object.metadata.labels == true']);
  await check(
    api,
    'custom-versions',
    [rule(group, ['v1', 'v2', 'v3'], 'things')],
    ['object.size == params.spec.size'],
    {
      paramKind: { apiVersion: `${group}/v1`, kind: 'Thing' },
    },
  );
});
