import { afterAll, expect, test } from 'vitest';
import { grave, object, podSpec, reusedCluster, service, template, verdictOn, web } from './apps.ts';

const { cluster, holding } = await reusedCluster();
afterAll(() => cluster.stop());

const RBAC = 'rbac.authorization.k8s.io/v1';
const ADMISSION = 'admissionregistration.k8s.io/v1';
const HTTP = { ports: [{ name: 'http', containerPort: 8080 }] };
const needsSecret = { envFrom: [{ secretRef: { name: 'db' } }] };
const secret = object('v1', 'Secret', 'db', { stringData: { password: 'hunter22' } });
const mounted = (volume, mount = {}) =>
  web({ volumeMounts: [{ name: 'v', mountPath: '/v', ...mount }] }, { volumes: [{ name: 'v', ...volume }] });
const claimSpec = (more) => ({ accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, ...more });
const claim = (more) => object('v1', 'PersistentVolumeClaim', 'data', { spec: claimSpec(more) });
const ingress = (name, number, more, metadata) =>
  object(
    'networking.k8s.io/v1',
    'Ingress',
    'web',
    { spec: { defaultBackend: { service: { name, port: { number } } }, ...more } },
    metadata,
  );
const autoscaler = (name) =>
  object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', {
    spec: { maxReplicas: 5, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name } },
  });
const budget = (app, minAvailable) =>
  object('policy/v1', 'PodDisruptionBudget', 'web', { spec: { minAvailable, selector: { matchLabels: { app } } } });
const policy = (app) =>
  object('networking.k8s.io/v1', 'NetworkPolicy', 'p', { spec: { podSelector: { matchLabels: { app } } } });
const binding = (role, account) =>
  object(RBAC, 'RoleBinding', 'b', {
    roleRef: { kind: 'ClusterRole', name: role },
    subjects: [{ kind: 'ServiceAccount', name: account }],
  });
const jobSpec = (container, annotations) => ({
  backoffLimit: 0,
  template: template(container, { restartPolicy: 'Never' }, annotations),
});
const cronJob = (container, suspend) =>
  object('batch/v1', 'CronJob', 'c', {
    spec: { schedule: '0 0 1 1 *', suspend, jobTemplate: { spec: jobSpec(container) } },
  });
const webhook = object(ADMISSION, 'ValidatingWebhookConfiguration', 'w', {
  webhooks: [
    {
      name: 'a.example.com',
      sideEffects: 'None',
      admissionReviewVersions: ['v1'],
      clientConfig: { service: { namespace: 'default', name: 'hook' } },
      rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }],
    },
  ],
});
const definition = (kind) =>
  object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `${kind.toLowerCase()}s.example.com`, {
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind, plural: `${kind.toLowerCase()}s` },
      versions: [
        {
          name: 'v1',
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
        },
      ],
    },
  });
const custom = (kind, rest) => [definition(kind), object('example.com/v1', kind, 'x', rest)];
const aggregated = (port) =>
  object('apiregistration.k8s.io/v1', 'APIService', 'v1.shop.example.com', {
    spec: {
      group: 'shop.example.com',
      version: 'v1',
      groupPriorityMinimum: 100,
      versionPriority: 1,
      service: { namespace: 'default', name: 'hook', port },
    },
  });
function converted(port) {
  const clientConfig = { service: { namespace: 'default', name: 'hook', port } };
  const { spec, ...rest } = definition('Cart');
  const conversion = { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig } };
  return { ...rest, spec: { ...spec, conversion } };
}
const hook = service({ selector: undefined, ports: [{ port: 443 }] }, 'hook');
const withParams = (paramKind, parameterNotFoundAction = 'Deny') => [
  object(ADMISSION, 'ValidatingAdmissionPolicy', 'p', {
    spec: {
      paramKind,
      matchConstraints: {
        resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['podtemplates'] }],
      },
      validations: [{ expression: 'true' }],
    },
  }),
  object(ADMISSION, 'ValidatingAdmissionPolicyBinding', 'b', {
    spec: {
      policyName: 'p',
      validationActions: ['Deny'],
      paramRef: { namespace: 'default', name: 'limits', parameterNotFoundAction },
    },
  }),
];
const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
const restricted = object(
  'v1',
  'Namespace',
  'safe',
  {},
  { labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } },
);
const within = (namespace, each) => ({ ...each, metadata: { ...each.metadata, namespace } });

test.each([
  [
    'an account',
    [web({}, { serviceAccountName: 'absent' }), binding('view', 'absent')],
    /^Deployment default\/web .*ServiceAccount absent/,
  ],
  ['a Secret, behind a Service', [web(needsSecret), service()], /Secret db.*envFrom\[0\]/],
  [
    'a key',
    [secret, web({ env: [{ name: 'P', valueFrom: { secretKeyRef: { name: 'db', key: 'pasword' } } }] })],
    /Did you mean password/,
  ],
  ['a subPath', [secret, mounted({ secret: { secretName: 'db' } }, { subPath: 'user' })], /key user/],
  ['an item', [secret, mounted({ secret: { secretName: 'db', items: [{ key: 'user', path: 'u' }] } })], /key user/],
  ['a ConfigMap', [mounted({ configMap: { name: 'conf' } })], /ConfigMap conf/],
  ['a claim', [mounted({ persistentVolumeClaim: { claimName: 'data' } })], /PersistentVolumeClaim data/],
  [
    'a class',
    [claim({ storageClassName: 'gp3' }), mounted({ persistentVolumeClaim: { claimName: 'data' } })],
    /StorageClass gp3/,
  ],
  ['a volume', [claim({ storageClassName: '' })], /no free volume/],
  [
    "a template's class",
    [
      web(
        {},
        {},
        { volumeClaimTemplates: [{ metadata: { name: 'd' }, spec: claimSpec({ storageClassName: 'gp3' }) }] },
        undefined,
        'StatefulSet',
      ),
    ],
    /^StatefulSet.*gp3.*volumeClaimTemplates/,
  ],
  ['a serviceName', [web({}, {}, { serviceName: 'peers' }, undefined, 'StatefulSet')], /Service peers/],
  ['a pull secret', [web({}, { imagePullSecrets: [{ name: 'login' }] })], /Secret login/],
  ['a priority', [web({}, { priorityClassName: 'high' })], /PriorityClass high/],
  ['a runtime class', [web({}, { runtimeClassName: 'gvisor' })], /RuntimeClass gvisor/],
  ["a CronJob's Secret", [cronJob(needsSecret)], /^CronJob.*Secret db/],
  ["a probe's port", [web({ ...HTTP, readinessProbe: { httpGet: { port: 'htpp' } } })], /port htpp.*Did you mean http/],
  ['memory', [web({ resources: { limits: { memory: '512m' } } })], /512m.*512Mi/],
  ['cpu', [web({ resources: { requests: { cpu: '500M' } } })], /500M.*500m/],
  ['a selector', [web(), service({ selector: { app: 'wbe' } })], /app=wbe; Deployment default\/web has app=web/],
  ['a targetPort', [web(HTTP), service()], /port 80.*to 8080/],
  ['a named targetPort', [web(HTTP), service({ ports: [{ port: 80, targetPort: 'web' }] })], /port web/],
  ['a backend', [ingress('absent', 80)], /Service absent/],
  ["a backend's port", [web(), service(), ingress('web', 8080)], /port 8080/],
  ['a certificate', [web(), service(), ingress('web', 80, { tls: [{ secretName: 'tls' }] })], /Secret tls/],
  ['a scale target', [autoscaler('absent')], /Deployment absent/],
  ['requests', [web(), autoscaler('web')], /no cpu request/],
  ["a budget's selector", [web(), budget('webb', 1)], /app=webb/],
  ["a policy's selector", [web(), policy('webb')], /app=webb/],
  ['a role', [binding('veiw', 'default')], /ClusterRole veiw/],
  ['a subject', [binding('view', 'absent')], /ServiceAccount absent/],
  ['a webhook', [webhook, web()], /^ValidatingWebhookConfiguration w .*default\/hook/],
  [
    'a policy',
    [
      object(ADMISSION, 'ValidatingAdmissionPolicyBinding', 'b', {
        spec: { policyName: 'p', validationActions: ['Deny'] },
      }),
    ],
    /Policy p,/,
  ],
  [
    'an owner',
    [
      object(
        'v1',
        'ConfigMap',
        'c',
        {},
        { ownerReferences: [{ apiVersion: 'a.example/v1', kind: 'A', name: 'a', uid: '1' }] },
      ),
    ],
    /does not serve/,
  ],
  ["an APIService's Service", [aggregated(443)], /^APIService v1.shop.example.com .*default\/hook.*spec.service.name/],
  ["an APIService's port", [hook, aggregated(8443)], /^APIService .*port 8443.*spec.service.port/],
  ["a conversion's Service", [converted(443)], /^CustomResourceDefinition .*default\/hook.*spec.conversion/],
  ["a conversion's port", [hook, converted(9443)], /^CustomResourceDefinition .*port 9443/],
  ['a param', withParams(CONFIG_MAP), /^ValidatingAdmissionPolicyBinding b .*default\/limits.*spec.paramRef/],
  [
    'a kind of params',
    withParams({ apiVersion: 'example.com/v1', kind: 'Limit' }),
    /Limit of example.com\/v1.*spec.paramKind/,
  ],
  ['Pod Security', [restricted, within('safe', web())], /violates PodSecurity.*runAsNonRoot/],
  [
    'a quota',
    [object('v1', 'ResourceQuota', 'q', { spec: { hard: { pods: '1' } } }), web({}, {}, {}, undefined, 'StatefulSet')],
    /exceeded quota: q/,
  ],
  ['a nodeSelector', [web({}, { nodeSelector: { disk: 'ssd' } })], /fits on no node.*nodeSelector/],
  ['an image', [web({}, {}, {}, { 'coracle/reason': 'ErrImagePull' })], /Deployment default\/web could not start/],
  ['readiness', [web({}, {}, {}, { 'coracle/ready-after': 'never' })], /is not ready/],
  [
    'a Job',
    [object('batch/v1', 'Job', 'j', { spec: jobSpec({}, { 'coracle/exit-code': '3', 'coracle/exit-after': '0s' }) })],
    /^Job.*exit code 3/,
  ],
  [
    'a status',
    custom('Shop', {
      status: { conditions: [{ type: 'Ready', status: 'False', reason: 'SyncFailed', message: 'no db' }] },
    }),
    /^Shop.*no db/,
  ],
])('one finding for %s', async (_, objects, words) => {
  const roots = grave(await holding(objects)).filter(({ causedBy }) => causedBy.length === 0);
  expect(roots.map(({ seen, advice }) => `${seen} ${advice}`)).toEqual([expect.stringMatching(words)]);
  expect(roots[0].seen.length).toBeLessThan(200);
});

test.each([
  ['nothing', []],
  ['optional references', [web({ envFrom: [{ secretRef: { name: 'db', optional: true } }] })]],
  [
    'Services without pods',
    [service({ selector: undefined }), service({ type: 'ExternalName', externalName: 'a.example' }, 'far')],
  ],
  ['no replicas', [web(needsSecret, {}, { replicas: 0 }), service(), budget('web', 1)]],
  ['undeclared ports', [web({ livenessProbe: { httpGet: { port: 9 } } }), service()]],
  ["a CronJob's pods", [cronJob({}, true), service()]],
  ["an operator's pods", [...custom('Database'), service({ selector: { app: 'db' } }, 'db')]],
  ["a Certificate's Secret", [...custom('Certificate', { spec: { secretName: 'db' } }), web(needsSecret)]],
  [
    "a Job's Secret",
    [
      object('batch/v1', 'Job', 'j', { spec: jobSpec({ args: ['--secret-name=db'] }) }),
      mounted({ secret: { secretName: 'db' } }),
    ],
  ],
  [
    'an issued certificate',
    [
      web(),
      service(),
      ingress(
        'web',
        80,
        { ingressClassName: 'nginx', tls: [{ secretName: 'tls' }] },
        { annotations: { 'cert-manager.io/issuer': 'i' } },
      ),
    ],
  ],
  ['a slow start', [web({ readinessProbe: { httpGet: { port: 80 } } }, {}, {}, { 'coracle/ready-after': '30s' })]],
  ['a conversion that has its Service', [hook, converted(443)]],
  ['a param that exists', [object('v1', 'ConfigMap', 'limits'), ...withParams(CONFIG_MAP)]],
  ['a param that may be absent', withParams(CONFIG_MAP, 'Allow')],
  ['a claim that waits for a pod', [claim()]],
])('no warning for %s', async (_, objects) => {
  expect(grave(await holding(objects))).toEqual([]);
});

test('an APIService that is down is given two minutes to start', async () => {
  expect(grave(await holding([hook, aggregated(443)]))).toEqual([]);
  await cluster.clock.advance('3m');
  expect(grave(await verdictOn(cluster))).toMatchObject([
    { kind: 'api-unavailable', subjects: ['APIService v1.shop.example.com'] },
  ]);
});

test('a fresh cluster has no finding at all', async () => {
  expect((await holding([])).findings).toEqual([]);
});

test('a finalizer that nobody removes is one finding, with its namespace', async () => {
  await holding([
    object('v1', 'Namespace', 'n'),
    object('v1', 'ConfigMap', 'c', {}, { namespace: 'n', finalizers: ['example.com/never'] }),
  ]);
  await cluster.client.resource('v1', 'Namespace').delete({ name: 'n' });
  await cluster.settled();
  expect(grave(await verdictOn(cluster))).toMatchObject([
    { kind: 'deletion-stuck', subjects: ['ConfigMap n/c', 'Namespace n'] },
  ]);
});

test('replicas that crash before their probe are never ready, and are one finding', async () => {
  const probed = { readinessProbe: { httpGet: { port: 80 }, initialDelaySeconds: 30 } };
  await holding([web(probed, {}, { progressDeadlineSeconds: 5 }, { 'coracle/reason': 'CrashLoopBackOff' })]);
  expect(
    (await cluster.client.resource('apps/v1', 'Deployment').get({ name: 'web' })).status.readyReplicas,
  ).toBeUndefined();
  await cluster.clock.advance('7s');
  expect(grave(await verdictOn(cluster))).toMatchObject([
    { kind: 'crash-loop', subjects: { length: 4, 0: 'Deployment default/web' } },
  ]);
});

test.each([
  ['startupProbe', 'False'],
  ['readinessProbe', 'False'],
  ['livenessProbe', 'True'],
])('a %s that names no port leaves Ready %s', async (probe, status) => {
  await holding([object('v1', 'Pod', 'p', { spec: podSpec({ ...HTTP, [probe]: { tcpSocket: { port: 'htpp' } } }) })]);
  const pod = await cluster.client.resource('v1', 'Pod').get({ name: 'p' });
  expect(pod.status.conditions).toContainEqual(expect.objectContaining({ type: 'Ready', status }));
  const { items } = await cluster.client.resource('v1', 'Event').list({ fieldSelector: 'reason=Unhealthy' });
  expect(items).toMatchObject([{ message: expect.stringContaining('parsing "htpp"') }]);
});
