// What findings tell a user to do, where the obvious advice is wrong.
import { afterAll, expect, test } from 'vitest';
import { startCluster } from '../../src/cluster/index.ts';
import { headline, textReport } from '../../src/diagnose/report/plain.ts';
import { grave, object, podSpec, service, template, verdictOn, web } from './apps.ts';

const gpu = {
  name: 'gpu',
  labels: { pool: 'gpu' },
  capacity: { 'nvidia.com/gpu': 1 },
  taints: [{ key: 'gpu', effect: 'NoSchedule' }],
  devices: [{ driver: 'gpu.example.com', count: 1, attributes: { model: 't4' } }],
};
const cluster = await startCluster({ nodes: [{ count: 1 }, gpu] });
afterAll(() => cluster.stop());
const empty = await cluster.snapshot();

async function holding(objects, age) {
  await cluster.restore(empty);
  for (const each of objects) await cluster.client.resource(each.apiVersion, each.kind).create(each);
  await cluster.settled();
  if (age) await cluster.clock.advance(age);
  return verdictOn(cluster);
}

const DEVICES = 'resource.k8s.io/v1';
const tolerations = [{ operator: 'Exists' }];
const asking = (name, count = 1) => ({ resources: { limits: { [name]: count } } });
const having = (key, value = 't4') => [
  { cel: { expression: `device.attributes['gpu.example.com'].${key} == '${value}'` } },
];
const deviceClass = (selectors) => object(DEVICES, 'DeviceClass', 'gpu', { spec: { selectors } });
const requests = (exactly) => ({
  devices: { requests: [{ name: 'g', exactly: { deviceClassName: 'gpu', ...exactly } }] },
});
const templated = (exactly, spec = { tolerations }) => [
  object(DEVICES, 'ResourceClaimTemplate', 't', { spec: { spec: requests(exactly) } }),
  web({}, { ...spec, resourceClaims: [{ name: 'g', resourceClaimTemplateName: 't' }] }),
];
const claimed = (exactly) => [
  object(DEVICES, 'ResourceClaim', 'c', { spec: requests(exactly) }),
  web({}, { tolerations, resourceClaims: [{ name: 'g', resourceClaimName: 'c' }] }),
];

test.each([
  [
    "a claim's class",
    [deviceClass(), ...claimed({ deviceClassName: 'gpus' })],
    'ResourceClaim default/c',
    /^spec.devices.*deviceClassName$/,
    /mean gpu\?/,
  ],
  [
    "a template's class",
    templated(),
    'ResourceClaimTemplate default/t',
    /^spec.spec.*deviceClassName$/,
    /Create the DeviceClass/,
  ],
  [
    "a template's selector",
    [deviceClass(), ...templated({ selectors: having('modle') })],
    'ResourceClaimTemplate default/t',
    /exactly.selectors\[0\].cel/,
    /mean model\?/,
  ],
  [
    "a class's selector",
    [deviceClass(having('modle')), ...claimed()],
    'DeviceClass gpu',
    /^spec.selectors\[0\]/,
    /mean model\?/,
  ],
  [
    'no such device',
    [deviceClass(), ...claimed({ selectors: having('model', 'h100') })],
    'Deployment default/web',
    /resourceClaims$/,
    /No free devices/,
  ],
  [
    'a device behind a taint',
    [deviceClass(), ...templated({}, {})],
    'Deployment default/web',
    /tolerations$/,
    /taint gpu:NoSchedule/,
  ],
  [
    'a GPU behind a taint',
    [web(asking('nvidia.com/gpu'))],
    'Deployment default/web',
    /tolerations$/,
    /taint gpu:NoSchedule/,
  ],
  [
    'a selected node with a taint',
    [web({}, { nodeSelector: { pool: 'gpu' } })],
    'Deployment default/web',
    /tolerations$/,
    /node gpu-1/,
  ],
  [
    'too many GPUs',
    [web(asking('nvidia.com/gpu', 2))],
    'Deployment default/web',
    /limits.nvidia.com\/gpu$/,
    /enough nvidia.com\/gpu free/,
  ],
  [
    'a misspelt resource',
    [web(asking('nvdia.com/gpu'))],
    'Deployment default/web',
    /limits.nvdia/,
    /mean nvidia.com\/gpu\?/,
  ],
])('a pod that fits nowhere: %s', async (_, objects, subject, field, advice) => {
  const findings = grave(await holding(objects));
  expect(findings).toMatchObject([{ field: expect.stringMatching(field), advice: expect.stringMatching(advice) }]);
  expect(findings[0].subjects[0]).toBe(subject);
  expect(findings[0].subjects).toContain('Deployment default/web');
});

const job = (restartPolicy, annotations, backoffLimit = 1) =>
  object('batch/v1', 'Job', 'j', { spec: { backoffLimit, template: template({}, { restartPolicy }, annotations) } });

test('the log to read is one that there is', async () => {
  const failing = { 'coracle/exit-code': '1' };
  const pod = (restartPolicy) =>
    object('v1', 'Pod', 'p', { spec: podSpec({}, { restartPolicy }) }, { annotations: failing });
  const adviceOn = async (each) =>
    grave(await holding([each], '20s'))
      .map(({ advice }) => advice)
      .join();
  expect(await adviceOn(pod('Never'))).toMatch(/simulate rule.* kubectl logs -n default p -c app$/);
  expect(await adviceOn(pod('Always'))).toMatch(/ kubectl logs --previous -n default p -c app$/);
  expect(await adviceOn(job('Never', failing, 0))).toMatch(/ kubectl logs -n default j-\w{5} -c app$/);
});

test('a Job whose pod has gone keeps its cause, and a simulated kill does not blame the node', async () => {
  const killed = { 'coracle/reason': 'OOMKilled' };
  const [failed, ...others] = grave(await holding([job('OnFailure', killed, 2)], '3m'));
  expect([failed.seen, others]).toEqual([expect.stringContaining('exit code 137 (OOMKilled)'), []]);
  expect(failed.advice).toMatch(/^It is simulated.*restartPolicy: Never they stay\.$/);
  const report = textReport(await holding([job('Never', killed)], '2s')).join('\n');
  expect(report).toMatch(/oom-killed.*Evidence +the cluster: .*simulate rule/s);
  expect(report).not.toMatch(/node/i);
});

test('a young autoscaler is no finding, and young pods are not called well', async () => {
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
  const autoscaler = object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', {
    spec: { maxReplicas: 5, scaleTargetRef },
  });
  const app = (annotations) => [
    web({ resources: { requests: { cpu: '100m' } } }, {}, {}, annotations),
    service(),
    autoscaler,
  ];
  expect(headline(await holding(app()))).toMatch(/^Nothing wrong/);
  const slow = await holding(app({ 'coracle/ready-after': '1m' }));
  expect(headline(slow)).toMatch(/^It is too early.*: Deployment default\/web\. /);
});

test.each([
  [
    'a volume',
    { volumeMounts: [{ name: 'v', mountPath: '/v' }] },
    { volumes: [{ name: 'v', secret: { secretName: 's' } }] },
  ],
  ['a variable', { envFrom: [{ secretRef: { name: 's' } }] }, {}],
])('the fix for the missing Secret of %s names the option that makes one', async (_, container, spec) => {
  await holding([web(container, spec)]);
  const explanation = await cluster.explain();
  expect(explanation).toMatch(/Fix: Create the Secret.* a simulate rule with tlsSecrets or create\.\n/);
  expect(explanation.match(/tlsSecrets/g)).toHaveLength(1);
});

test('the refusal by a webhook that nothing serves names the options', async () => {
  const name = 'a-webhook-with-a-name-as-long-as-charts-give';
  const webhook = {
    name: `${name}.example.com`,
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    clientConfig: { service: { namespace: 'default', name } },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['secrets'] }],
  };
  const configuration = object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'w', {
    webhooks: [webhook],
  });
  await holding([web(), service({ ports: [{ port: 443 }] }, name), configuration]);
  await expect(cluster.client.resource('v1', 'Secret').create({ metadata: { name: 's' } })).rejects.toThrow();
  expect(await cluster.explain()).toMatch(/Refused:\n.*\n +Fix: .*mapServices option.*allowWebhooks option\.\n/);
});

test('an explanation has dates across days, and no note on a rule that has been removed', async () => {
  cluster.simulate([{ image: 'app', log: 'hello' }, { image: 'absent' }]);
  await holding([web()], '24h');
  await cluster.client.resource('v1', 'ConfigMap').create({ metadata: { name: 'late' } });
  expect(await cluster.explain()).toMatch(/\n +\d{4}-\d\d-\d\d [\d:.]+ admin.*late\n.*"absent" matched no pod/s);
  cluster.simulate([]);
  expect(await cluster.explain()).not.toContain('matched no pod');
});
