import fs from 'node:fs';
import path from 'node:path';
import Ajv from 'ajv';
import { expect, test } from 'vitest';
import schema from '../../config.schema.json' with { type: 'json' };
import { partsOf } from '../../src/cluster/assemble.ts';
import { checkOptions } from '../../src/cluster/check-options.ts';
import { startCluster } from '../../src/cluster/index.ts';
import { scratchFolder } from '../harness/programs.ts';
import { runningCluster } from '../harness/running-cluster.ts';
import { condition, pod } from '../harness/workloads.ts';

const ZONE = 'topology.kubernetes.io/zone';
const ROLE = 'node-role.kubernetes.io/gpu';
const GPU = 'nvidia.com/gpu';
const TAINT = { key: GPU, effect: 'NoSchedule' };
const POOLS = [
  { count: 3, zones: ['a', 'b'], capacity: { cpu: 2 } },
  { name: 'gpu', capacity: { [GPU]: 2 }, labels: { [ROLE]: '', 'kubernetes.io/arch': 'arm64' }, taints: [TAINT] },
];

async function shapesOf(cluster) {
  await cluster.settled();
  const { items } = await cluster.client.resource('v1', 'Node').list();
  expect(new Set(items.map(({ spec }) => spec.podCIDR)).size).toBe(items.length);
  const shapeOf = ({ metadata: { labels }, spec, status }) => ({
    zone: labels[ZONE],
    role: labels[ROLE],
    arch: `${labels['kubernetes.io/arch']} ${status.nodeInfo.architecture}`,
    taints: spec.taints,
    cpu: status.allocatable.cpu,
    gpu: status.allocatable[GPU],
  });
  return Object.fromEntries(items.map((node) => [node.metadata.name, shapeOf(node)]));
}

const PLAIN = { arch: 'amd64 amd64', cpu: '32' };
const SHAPES = {
  'node-1': { ...PLAIN, zone: 'a', cpu: '2' },
  'node-2': { ...PLAIN, zone: 'b', cpu: '2' },
  'node-3': { ...PLAIN, zone: 'a', cpu: '2' },
  'gpu-1': { role: '', arch: 'arm64 arm64', taints: [TAINT], cpu: '32', gpu: '2' },
};

test("a pool's extended resources are scheduled and admitted", async () => {
  expect(new Ajv({ allowUnionTypes: true }).validate(schema, { nodes: POOLS })).toBe(true);
  const cluster = await runningCluster({ nodes: POOLS });
  expect(await shapesOf(cluster)).toEqual(SHAPES);
  const pods = cluster.client.resource('v1', 'Pod');
  const statusOf = async (name, spec) => {
    await pods.create(pod(name, spec, { resources: { limits: { [GPU]: '2' } } }));
    await cluster.settled();
    return (await pods.get({ name })).status;
  };
  const tolerations = [{ key: GPU, operator: 'Exists' }];
  expect((await statusOf('intolerant', {})).conditions[0].message).toContain('untolerated taint');
  expect((await statusOf('first', { tolerations })).phase).toBe('Running');
  expect((await statusOf('second', { tolerations })).conditions[0].message).toContain(`4 Insufficient ${GPU}`);
  expect((await statusOf('bound', { nodeName: 'gpu-1' })).reason).toBe(`OutOf${GPU}`);
});

test('pools outlast forks, snapshots and restarts, and a start with others takes away only what they gave', async () => {
  const dataDir = scratchFolder();
  const file = path.join(scratchFolder(), 'snapshot');
  const base = await runningCluster({ nodes: POOLS });
  const snapshot = await base.snapshot();
  await snapshot.save(file);
  await base.restore(snapshot);
  expect(await shapesOf(base)).toEqual(SHAPES);
  const first = await runningCluster({ from: file, dataDir });
  await first.client.resource('v1', 'Node').patch({ name: 'node-1' }, { metadata: { labels: { [ROLE]: 'mine' } } });
  await first.stop();

  const second = await runningCluster({ dataDir });
  await using fork = await second.fork();
  const edited = { ...SHAPES, 'node-1': { ...SHAPES['node-1'], role: 'mine' } };
  expect([await shapesOf(second), await shapesOf(fork)]).toEqual([edited, edited]);
  expect([...partsOf(fork).components.workers.nodes.keys()]).toEqual(Object.keys(SHAPES));
  await second.stop();

  const third = await runningCluster({ dataDir, nodes: [{ name: 'new' }, { name: 'gpu' }, { taints: [TAINT] }] });
  const tainted = { ...PLAIN, role: 'mine', taints: [TAINT] };
  expect(await shapesOf(third)).toEqual({ 'new-1': PLAIN, 'gpu-1': PLAIN, 'node-1': tainted });
  await third.stop();
  expect(await shapesOf(await runningCluster({ dataDir, nodes: 1 }))).toEqual({ 'node-1': { ...PLAIN, role: 'mine' } });
});

test('a Node that asks to be simulated runs pods until it is deleted', async () => {
  const manifest = path.join(scratchFolder(), 'node.json');
  const node = {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name: 'node-2', annotations: { 'coracle/simulated': 'true' }, labels: { [ROLE]: '' } },
    status: { capacity: { cpu: '4', [GPU]: '1' }, allocatable: { cpu: '3' } },
  };
  fs.writeFileSync(manifest, JSON.stringify(node));
  await using base = await startCluster({ manifests: [manifest] });
  const shapes = { 'node-1': PLAIN, 'node-2': { ...PLAIN, role: '', cpu: '3', gpu: '1' } };
  expect(await shapesOf(base)).toEqual(shapes);

  const cluster = await runningCluster({ from: await base.snapshot() });
  const nodes = cluster.client.resource('v1', 'Node');
  const pods = cluster.client.resource('v1', 'Pod');
  await pods.create(pod('a', {}, { resources: { limits: { [GPU]: '1' } } }));
  await cluster.clock.advance('10m');
  expect(condition(await pods.get({ name: 'a' }), 'Ready').status).toBe('True');
  await nodes.delete({ name: 'node-2' });
  await cluster.clock.advance('2m');
  expect(await shapesOf(cluster)).toEqual({ 'node-1': PLAIN });
  expect(await pods.find({ name: 'a' })).toBeUndefined();
  await expect(cluster.faults.add({ type: 'lose-node', node: 'node-2' })).rejects.toThrow('not a node that');

  await nodes.create(node);
  expect(await shapesOf(cluster)).toEqual(shapes);
  await nodes.patch({ name: 'node-2' }, { metadata: { annotations: { 'coracle/simulated': null } } });
  await cluster.clock.advance('2m');
  expect(condition(await nodes.get({ name: 'node-2' }), 'Ready').status).toBe('Unknown');
});

test.each([
  [[{ cont: 2 }], 'nodes[0] has no field cont; did you mean count?'],
  [[{ count: 1.5 }], 'nodes[0].count must be a whole number'],
  [[{ count: 5000 }, {}], '5000 nodes in all'],
  [[{ name: 'GPU' }], 'nodes[0].name cannot be "GPU"'],
  [[{ capacity: { gpu: 1 } }], 'have a domain'],
  [[{ capacity: { [GPU]: 0.5 } }], 'must be a whole number'],
  [[{ capacity: { memory: '4GB' } }], 'nodes[0].capacity.memory must be a quantity'],
  [[{ labels: { a: true } }], 'nodes[0].labels.a must be text'],
  [[{ taints: ['a:NoSchedule'] }], 'nodes[0].taints[0] must be a mapping of key, value, effect'],
  [[{ zones: ['a'], labels: { [ZONE]: 'b' } }], 'cannot have both'],
])('a bad pool is refused: %j', (nodes, message) => {
  expect(() => checkOptions({ nodes })).toThrow(message);
});
