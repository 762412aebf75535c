import { expect, test } from 'vitest';
import { startCluster } from '../../src/cluster/index.ts';
import { add, annotate, patch } from '../compare/mutation-cases.ts';
import { claimant, DRIVER, GPU_CLASS } from '../harness/devices.ts';
import { scratchFolder } from '../harness/programs.ts';
import { runningCluster } from '../harness/running-cluster.ts';

const BETA = { runtimeConfig: { 'api/beta': true } };
const MUTATING = { ...BETA, featureGates: { MutatingAdmissionPolicy: true }, apiOnly: true };
const DEVICES = 'resource.k8s.io/v1beta1';
const claim = (name, metadata) => ({
  metadata: { name, ...metadata },
  spec: { devices: { requests: [{ name: 'r', deviceClassName: 'gpu' }] } },
});

test.each(['1.32', '1.33'])('%s allocates devices through its beta API, under the gate', async (kubernetesVersion) => {
  const { client, settled } = await runningCluster({
    ...BETA,
    kubernetesVersion,
    featureGates: { DynamicResourceAllocation: true },
    nodes: [{ count: 1, devices: [{ driver: DRIVER }] }],
  });
  await client.resource(DEVICES, 'DeviceClass').create(GPU_CLASS);
  await client
    .resource(DEVICES, 'ResourceClaimTemplate')
    .create({ metadata: { name: 't' }, spec: { spec: claim().spec } });
  const pods = client.resource('v1', 'Pod');
  await pods.create(claimant('a', [], { resourceClaims: [{ name: 'c', resourceClaimTemplateName: 't' }] }));
  await settled();
  expect((await pods.get({ name: 'a' })).status.phase).toBe('Running');
  const { items } = await client.resource(DEVICES, 'ResourceClaim').list();
  expect(items[0].status.allocation.devices.results).toMatchObject([{ request: 'r', device: 'gpu-0' }]);
  await expect(client.resource('resource.k8s.io/v1', 'ResourceClaim').list()).rejects.toThrow('no matches for kind');
  await pods.delete({ name: 'a' }, { gracePeriodSeconds: 0 });
  await settled();
  expect((await client.resource(DEVICES, 'ResourceClaim').list()).items).toEqual([]);
});

test('quota, owners and namespaces reach a kind that only a beta version serves', async () => {
  const { client, settled } = await runningCluster({ ...BETA, kubernetesVersion: '1.32' });
  const namespace = 'n';
  const used = 'gpu.deviceclass.resource.k8s.io/devices';
  const claims = client.resource(DEVICES, 'ResourceClaim');
  const names = async () => {
    await settled();
    return (await claims.list({ namespace })).items.map(({ metadata }) => metadata.name);
  };
  await client.resource('v1', 'Namespace').create({ metadata: { name: namespace } });
  const { metadata } = await client.resource('v1', 'ConfigMap').create({ metadata: { name: 'owner', namespace } });
  const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'owner', uid: metadata.uid }];
  await claims.create(claim('owned', { namespace, ownerReferences }));
  await claims.create(claim('free', { namespace }));
  await client
    .resource('v1', 'ResourceQuota')
    .create({ metadata: { name: 'q', namespace }, spec: { hard: { [used]: '2' } } });
  await settled();
  await expect(claims.create(claim('third', { namespace }))).rejects.toThrow(`used: ${used}=2`);
  await client.resource('v1', 'ConfigMap').delete(metadata);
  expect(await names()).toEqual(['free']);
  await client.resource('v1', 'Namespace').delete({ name: namespace });
  expect(await names()).toEqual([]);
});

test('what a beta API stored outlasts a start without it, and moves up to the stable version', async () => {
  const options = { dataDir: scratchFolder(), apiOnly: true };
  const candidates = ({ client }) => client.resource('coordination.k8s.io/v1beta1', 'LeaseCandidate');
  const first = await runningCluster({ ...options, ...BETA, kubernetesVersion: '1.33' });
  await first.client.resource(DEVICES, 'ResourceClaim').create(claim('a'));
  await candidates(first).create({
    metadata: { name: 'a' },
    spec: { leaseName: 'l', binaryVersion: '1.0.0', strategy: 'a.io/b' },
  });
  await first.stop();
  const second = await runningCluster({ ...options, kubernetesVersion: '1.34' });
  const { spec } = await second.client.resource('resource.k8s.io/v1', 'ResourceClaim').get({ name: 'a' });
  expect(spec.devices.requests).toEqual([
    { name: 'r', exactly: { deviceClassName: 'gpu', allocationMode: 'ExactCount', count: 1 } },
  ]);
  await second.stop();
  expect((await candidates(await runningCluster({ ...options, ...BETA })).list()).items).toHaveLength(1);
});

test('the gate of mutating policies needs their API', async () => {
  await expect(startCluster({ featureGates: MUTATING.featureGates })).rejects.toThrow(
    'needs --runtime-config=admissionregistration.k8s.io/v1beta1=true',
  );
});

async function createUnder(options, spec) {
  const { client } = await runningCluster(options);
  const resource = (kind) => client.resource('admissionregistration.k8s.io/v1beta1', kind);
  const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] }];
  const metadata = { name: 'p' };
  await resource('MutatingAdmissionPolicy').create({
    metadata,
    spec: { matchConstraints: { resourceRules }, reinvocationPolicy: 'Never', ...spec },
  });
  await resource('MutatingAdmissionPolicyBinding').create({ metadata, spec: { policyName: 'p' } });
  return client.resource('v1', 'ConfigMap').create({ metadata });
}

test('a mutating policy does nothing without its gate', async () => {
  const spec = { mutations: [annotate('a', "'b'")] };
  expect((await createUnder(MUTATING, spec)).metadata.annotations).toEqual({ a: 'b' });
  expect((await createUnder({ ...BETA, apiOnly: true }, spec)).metadata.annotations).toBeUndefined();
});

test('a patch on which upstream crashes is refused with advice, whatever the failure policy', async () => {
  const mutations = [patch(add('/metadata/ownerReferences', '[Object.metadata.ownerReferences{}]'))];
  await expect(createUnder(MUTATING, { mutations, failurePolicy: 'Ignore' })).rejects.toThrow('write it as a map');
});

test('a patch that is cheap to make and huge to write out is refused', { timeout: 60_000 }, async () => {
  const variables = Array.from({ length: 40 }, (_, index) => ({
    name: `v${index}`,
    expression: index ? `dyn([variables.v${index - 1}, variables.v${index - 1}])` : "'a'",
  }));
  const mutations = [patch(add('/data', 'variables.v39'))];
  await expect(createUnder(MUTATING, { variables, mutations })).rejects.toThrow('cost limit exceeded');
});
