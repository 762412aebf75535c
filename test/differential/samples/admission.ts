// The rules name a group that does not exist, so nothing here ever applies to a request.
const apiVersion = 'admissionregistration.k8s.io/v1';
const rule = {
  operations: ['CREATE', 'UPDATE'],
  apiGroups: ['nothing.example.com'],
  apiVersions: ['v1'],
  resources: ['nothings', 'nothings/status'],
  scope: 'Namespaced',
};
const selectors = {
  matchPolicy: 'Exact',
  namespaceSelector: { matchLabels: { never: 'set' } },
  objectSelector: { matchExpressions: [{ key: 'never', operator: 'In', values: ['set'] }] },
};
const matchConditions = [{ name: 'example.com/named', expression: "request.name != 'x'" }];
const match = {
  ...selectors,
  resourceRules: [{ ...rule, resourceNames: ['one'] }],
  excludeResourceRules: [{ ...rule, resourceNames: ['two'] }],
};
const hook = { ...selectors, rules: [rule], failurePolicy: 'Ignore', sideEffects: 'None', timeoutSeconds: 5 };
const webhooks = (more) => [
  {
    ...hook,
    ...more,
    name: 'url.example.com',
    clientConfig: { url: 'https://127.0.0.1:1/hook', caBundle: 'AA==' },
    admissionReviewVersions: ['v1', 'v1beta1'],
    matchConditions,
  },
  {
    name: 'service.example.com',
    clientConfig: { service: { namespace: 'none', name: 'none', path: '/a/b', port: 8443 } },
    sideEffects: 'NoneOnDryRun',
    admissionReviewVersions: ['v1'],
  },
];
const binding = (name, spec) => ({
  apiVersion,
  kind: 'ValidatingAdmissionPolicyBinding',
  metadata: { name },
  spec: { policyName: 'absent', validationActions: ['Warn', 'Audit'], ...spec },
});

export const samples = [
  {
    apiVersion,
    kind: 'MutatingWebhookConfiguration',
    metadata: { name: 'hooks' },
    webhooks: webhooks({ reinvocationPolicy: 'IfNeeded' }),
  },
  { apiVersion, kind: 'ValidatingWebhookConfiguration', metadata: { name: 'hooks' }, webhooks: webhooks() },
  {
    apiVersion,
    kind: 'ValidatingAdmissionPolicy',
    metadata: { name: 'policy' },
    spec: {
      failurePolicy: 'Ignore',
      paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
      matchConstraints: match,
      matchConditions,
      variables: [{ name: 'most', expression: 'int(params.data.most)' }],
      validations: [
        {
          expression: 'object.spec.count <= variables.most',
          message: 'too many',
          messageExpression: "'over ' + string(variables.most)",
          reason: 'Forbidden',
        },
      ],
      auditAnnotations: [{ key: 'count', valueExpression: 'string(object.spec.count)' }],
    },
    status: {
      observedGeneration: 1,
      typeChecking: { expressionWarnings: [{ fieldRef: 'spec.validations[0].expression', warning: 'odd' }] },
      conditions: [
        { type: 'Ready', status: 'True', reason: 'Fine', message: 'fine', lastTransitionTime: '2024-01-01T00:00:00Z' },
      ],
    },
  },
  binding('by-name', {
    paramRef: { name: 'limits', namespace: 'none', parameterNotFoundAction: 'Allow' },
    matchResources: match,
  }),
  binding('by-label', { paramRef: { selector: { matchLabels: { a: 'b' } }, parameterNotFoundAction: 'Deny' } }),
];
