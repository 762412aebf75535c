import path from 'node:path';
import Ajv from 'ajv';
import { expect, test } from 'vitest';
import schema from '../../config.schema.json' with { type: 'json' };
import { DEFAULT_RELEASE } from '../../src/api/releases/index.ts';
import { checkOptions } from '../../src/cluster/check-options.ts';
import { startCluster } from '../../src/cluster/index.ts';
import { checkDevicesServed, readPools } from '../../src/rules/node-pools.ts';
import { claimant, DRIVER, exactly, GPU_CLASS, RESOURCE, selectors } from '../harness/devices.ts';
import { scratchFolder } from '../harness/programs.ts';
import { runningCluster } from '../harness/running-cluster.ts';
import { linuxTest } from '../harness/systems.ts';
import { condition, pod } from '../harness/workloads.ts';

const OWN = `device.attributes['${DRIVER}']`;
const poolOf = (count, fields, nodes = 1) => [{ count: nodes, devices: [{ driver: DRIVER, count, ...fields }] }];
const listed = async ({ client }, kind) => (await client.resource(RESOURCE, kind).list()).items;

async function devicesInUse(cluster) {
  await cluster.settled();
  const results = (await listed(cluster, 'ResourceClaim')).flatMap(
    ({ status }) => status.allocation?.devices.results ?? [],
  );
  return results.map(({ pool, device }) => `${pool}/${device}`).sort();
}

async function published(cluster) {
  await cluster.settled();
  const slices = await listed(cluster, 'ResourceSlice');
  return slices.map(({ spec: { pool, devices } }) => `${pool.name}@${pool.generation} ${devices.length}`).sort();
}

async function withGpuClass(options) {
  const cluster = await runningCluster(options);
  await cluster.client.resource(RESOURCE, 'DeviceClass').create(GPU_CLASS);
  return cluster;
}

/** Makes a claim and a pod of one name, and resolves to the pod once all has settled. */
async function run(cluster, name, devices = { requests: [exactly('r')] }, fields = {}) {
  await cluster.client.resource(RESOURCE, 'ResourceClaim').create({ metadata: { name }, spec: { devices } });
  const pods = cluster.client.resource('v1', 'Pod');
  await pods.create(claimant(name, [name], fields));
  await cluster.settled();
  return pods.get({ name });
}

async function warningsOf({ client }, reason) {
  const { items } = await client.resource('v1', 'Event').list({ fieldSelector: `reason=${reason}` });
  return items.map(({ message }) => message);
}

test("a pool's nodes publish its devices, and put back a slice that is deleted", async () => {
  const attributes = { numa: [0, 1], model: 'a', fast: true, 'example.org/firmware': { version: '1.2.3' } };
  const devices = [
    { driver: DRIVER, count: 2, attributes, capacity: { memory: '1024Mi' } },
    { driver: DRIVER },
    { driver: 'net.example.com', name: 'vf', count: 130 },
  ];
  expect(new Ajv({ allowUnionTypes: true }).validate(schema, { nodes: [{ devices }] })).toBe(true);
  const cluster = await runningCluster({ nodes: [{}, { name: 'gpu', devices }] });
  expect(await published(cluster)).toEqual(['gpu-1@1 128', 'gpu-1@1 2', 'gpu-1@1 3']);
  const [gpus, functions] = await listed(cluster, 'ResourceSlice');
  const gpu = (int) => ({
    name: `gpu-${int}`,
    attributes: {
      numa: { int },
      model: { string: 'a' },
      fast: { bool: true },
      'example.org/firmware': { version: '1.2.3' },
    },
    capacity: { memory: { value: '1Gi' } },
  });
  expect(gpus.metadata.ownerReferences).toMatchObject([{ kind: 'Node', name: 'gpu-1', controller: true }]);
  expect(gpus.spec).toEqual({
    driver: DRIVER,
    nodeName: 'gpu-1',
    pool: { name: 'gpu-1', generation: 1, resourceSliceCount: 1 },
    devices: [gpu(0), gpu(1), { name: 'gpu-2' }],
  });
  await cluster.client.resource(RESOURCE, 'ResourceSlice').delete(functions.metadata);
  expect(await published(cluster)).toEqual(['gpu-1@1 3', 'gpu-1@2 128', 'gpu-1@2 2']);
  await cluster.client.resource('v1', 'Node').delete({ name: 'gpu-1' });
  expect(await published(cluster)).toEqual([]);
});

test('no device is given twice to pods that come at once, and each is handed on', async () => {
  const cluster = await withGpuClass({ nodes: poolOf(8, {}, 3) });
  const { client } = cluster;
  const spec = { spec: { devices: { requests: [exactly('r', { count: 2 })] } } };
  await client.resource(RESOURCE, 'ResourceClaimTemplate').create({ metadata: { name: 'two' }, spec });
  const pods = client.resource('v1', 'Pod');
  const resourceClaims = [{ name: 'gpus', resourceClaimTemplateName: 'two' }];
  await Promise.all(Array.from({ length: 30 }, (_, index) => pods.create(pod(`p${index}`, { resourceClaims }))));
  for (const expected of [12, 12, 6]) {
    await cluster.clock.advance('20s');
    const used = await devicesInUse(cluster);
    expect([used.length, new Set(used).size]).toEqual([expected * 2, expected * 2]);
    const { items } = await pods.list({ fieldSelector: 'status.phase=Running' });
    expect(items).toHaveLength(expected);
    await Promise.all(items.map(({ metadata }) => pods.delete(metadata)));
  }
  await cluster.clock.advance('20s');
  expect(await listed(cluster, 'ResourceClaim')).toEqual([]);
});

test('pods that come at once to share a claim all go to its node', async () => {
  const cluster = await withGpuClass({ nodes: poolOf(2, {}, 2) });
  const pods = cluster.client.resource('v1', 'Pod');
  await Promise.all(Array.from({ length: 20 }, (_, index) => pods.create(claimant(`p${index}`, ['shared', 'shared']))));
  const { spec } = await run(cluster, 'shared');
  expect(await devicesInUse(cluster)).toEqual([`${spec.nodeName}/gpu-0`]);
  const { items } = await pods.list({ fieldSelector: `status.phase=Running,spec.nodeName=${spec.nodeName}` });
  expect(items).toHaveLength(21);
});

test('allocations and slices last through restarts, forks and restores', async () => {
  const dataDir = path.join(scratchFolder(), 'data');
  const first = await withGpuClass({ dataDir, nodes: poolOf(2) });
  await run(first, 'a');
  await first.stop();

  await using again = await startCluster({ dataDir });
  const snapshot = await again.snapshot();
  await using fork = await again.fork();
  for (const cluster of [again, fork]) {
    await run(cluster, 'b');
    expect(await devicesInUse(cluster)).toEqual(['node-1/gpu-0', 'node-1/gpu-1']);
    expect(await published(cluster)).toEqual(['node-1@1 2']);
  }
  await again.restore(snapshot);
  expect((await run(again, 'c')).status.phase).toBe('Running');
  expect(await devicesInUse(again)).toEqual(['node-1/gpu-0', 'node-1/gpu-1']);

  expect(await published(await runningCluster({ from: snapshot, nodes: poolOf(3) }))).toEqual(['node-1@2 3']);
  expect(await published(await runningCluster({ from: snapshot, nodes: 1 }))).toEqual([]);
});

test('a search among like devices ends with an answer, and any other within its budget', async () => {
  const cluster = await withGpuClass({
    nodes: poolOf(31, { attributes: { id: Array.from({ length: 31 }, (_, id) => id) } }),
  });
  const requests = [exactly('r', { count: 16 }), exactly('s', { count: 15 }), exactly('t')];
  const messageOf = async (...claim) => condition(await run(cluster, ...claim), 'PodScheduled').message;
  expect(await messageOf('alike', { requests })).toContain('1 cannot allocate all claims');
  const constraints = [{ requests: ['t'], matchAttribute: `${DRIVER}/id` }];
  expect(await messageOf('unlike', { requests, constraints })).toContain('1 timed out trying to allocate devices');
});

test('a costly selector is evaluated on a thread, while other pods are placed', { timeout: 60_000 }, async () => {
  const cluster = await withGpuClass({ nodes: poolOf(8, { attributes: { numa: [0, 1] } }) });
  const range = JSON.stringify(Array.from({ length: 25 }, (_, index) => index));
  const costly = `${range}.all(a, ${range}.all(b, ${range}.all(c, a + b + c >= 0))) && ${OWN}.numa == 1`;
  const spec = { devices: { requests: [exactly('r', { selectors: selectors(costly) })] } };
  await cluster.client.resource(RESOURCE, 'ResourceClaim').create({ metadata: { name: 'slow' }, spec });
  const pods = cluster.client.resource('v1', 'Pod');
  await pods.create(claimant('slow', ['slow']));
  await pods.create(pod('plain'));
  expect(await devicesInUse(cluster)).toEqual(['node-1/gpu-1']);
  const [slow, plain] = await Promise.all(['slow', 'plain'].map((name) => pods.get({ name })));
  expect(Number(plain.metadata.resourceVersion)).toBeLessThan(Number(slow.metadata.resourceVersion));
});

test('a node does not start a pod whose claim is not reserved for it', async () => {
  const cluster = await withGpuClass({ nodes: poolOf(1) });
  expect((await run(cluster, 'bound', undefined, { nodeName: 'node-1' })).status.phase).toBe('Pending');
  expect(await warningsOf(cluster, 'FailedPrepareDynamicResources')).toEqual([
    expect.stringContaining('is not allowed to use ResourceClaim bound'),
  ]);
  const pods = cluster.client.resource('v1', 'Pod');
  await pods.create(claimant('scheduled', ['bound']));
  await cluster.clock.advance('10s');
  expect((await pods.get({ name: 'bound' })).status.phase).toBe('Running');
  expect(await warningsOf(cluster, 'DevicesNotAttached')).toEqual([]);
});

linuxTest('a host process runs, and is told that it has no device', async () => {
  const cluster = await withGpuClass({ nodes: poolOf(1), images: { app: ['true'] } });
  await run(cluster, 'real', undefined, { restartPolicy: 'Never' });
  await cluster.waitFor({ apiVersion: 'v1', kind: 'Pod', name: 'real' }, ({ status }) => status.phase === 'Succeeded');
  expect(await devicesInUse(cluster)).toEqual([]);
  expect(await warningsOf(cluster, 'DevicesNotAttached')).toEqual([expect.stringContaining('call no DRA driver')]);
});

test('without the claim controller, nothing is released', async () => {
  const cluster = await withGpuClass({ nodes: poolOf(1), controllers: ['*', '-resourceclaim'] });
  await run(cluster, 'a');
  await cluster.client.resource('v1', 'Pod').delete({ name: 'a' }, { gracePeriodSeconds: 0 });
  expect(await devicesInUse(cluster)).toEqual(['node-1/gpu-0']);
});

test('devices are refused where their API is not served', () => {
  const release = { ...DEFAULT_RELEASE, apis: {}, apiVersions: [] };
  expect(() => checkDevicesServed(readPools(poolOf(1)), release)).toThrow(
    'nodes[0].devices needs the API resource.k8s.io',
  );
});

test.each([
  [{ driver: undefined }, 'nodes[0].devices[0] needs a driver'],
  [{ driver: 'nvidia.com/gpu' }, 'devices[0].driver cannot be "nvidia.com/gpu"'],
  [{ atributes: {} }, 'did you mean attributes?'],
  [{ count: '2' }, 'count must be a whole number'],
  [{ count: 1025 }, '1024 devices in all'],
  [{ attributes: { 'pci-id': 1 } }, 'cannot be "pci-id"'],
  [{ attributes: { a: 1.5 } }, 'attributes.a must be text, a whole number'],
  [{ attributes: { a: [] } }, 'cannot be an empty list'],
  [{ attributes: { a: { version: 'v1' } } }, 'a version such as 1.2.3'],
  [{ attributes: { a: 'é'.repeat(33) } }, 'no more than 64 bytes'],
  [{ capacity: { memory: '80GB' } }, 'capacity.memory must be a quantity'],
])('bad devices are refused: %j', (fields, message) => {
  expect(() => checkOptions({ nodes: poolOf(1, fields) })).toThrow(message);
});

test('a claim or a device with a field of an alpha feature is refused, and not allocated as if it had none', async () => {
  const featureGates = { DRAConsumableCapacity: true, DRADeviceTaints: true, DRAPartitionableDevices: true };
  const cluster = await withGpuClass({ featureGates });
  const slices = cluster.client.resource(RESOURCE, 'ResourceSlice');
  const pool = { name: 'pool', generation: 1, resourceSliceCount: 1 };
  const publish = (spec) => slices.create({ metadata: { name: 'slice' }, spec: { driver: DRIVER, pool, ...spec } });
  async function refusalOf(name, devices) {
    const { status } = await run(cluster, name, devices);
    await cluster.client.resource('v1', 'Pod').delete({ name });
    return status.conditions[0].message;
  }

  await publish({ nodeName: 'node-1', devices: [{ name: 'a', taints: [{ key: 'broken', effect: 'NoSchedule' }] }] });
  expect(await refusalOf('tainted')).toContain(
    `device ${DRIVER}/pool/a has taints, which Coracle's scheduler does not support`,
  );
  await slices.delete({ name: 'slice' });
  await publish({ perDeviceNodeSelection: true, devices: [{ name: 'a', nodeName: 'node-2' }] });
  expect(await refusalOf('elsewhere')).toContain('has nodeName');
  await slices.delete({ name: 'slice' });
  await publish({ nodeName: 'node-1', devices: [{ name: 'a' }] });
  const constraints = [{ distinctAttribute: `${DRIVER}/numa` }];
  expect(await refusalOf('distinct', { requests: [exactly('r')], constraints })).toContain('has distinctAttribute');
  const capacity = { requests: { memory: '1Gi' } };
  expect(await refusalOf('shared', { requests: [exactly('r', { capacity })] })).toContain('has capacity');
  expect(await devicesInUse(cluster)).toEqual([]);
  expect((await run(cluster, 'plain')).status.phase).toBe('Running');
});
