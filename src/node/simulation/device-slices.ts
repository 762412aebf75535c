// Publishes the devices of pools of nodes, as a DRA driver on each node would.
import type { Node } from '../../api/generated/core-v1.ts';
import type { Device, ResourceSlice } from '../../api/generated/resource-v1.ts';
import { SIMULATED_NODE } from '../../api/node-api.ts';
import { deepEqual } from '../../base/json.ts';
import { perObject } from '../../base/lazy.ts';
import type { Indexer } from '../../client/cache.ts';
import type { Collection } from '../../client/collection.ts';
import { type ControllerContext, on, type Reconciler, runController } from '../../client/controller.ts';
import type { Environment } from '../../client/environment.ts';
import { SIMULATOR } from '../../client/identity.ts';
import type { OwnNode, Pool } from '../../rules/node-pools.ts';
import { controllerOf } from '../../rules/ownership.ts';
import { devicesByDriver } from '../../rules/pool-devices.ts';
import { RESOURCE_API, servesDevices } from '../../rules/resource-claims.ts';

const DEVICES_PER_SLICE = 128;

/** Only the slices that were published here. */
const byPublisher: Indexer<ResourceSlice> = ({ metadata, spec }) =>
  spec.nodeName && metadata.annotations?.[SIMULATED_NODE] === 'true' ? [spec.nodeName] : [];

/** By driver, the devices of each slice. The nodes of a pool share them. */
const chunksOf = perObject(({ devices = [] }: Pool) => {
  const split = (all: Device[]): Device[][] =>
    Array.from({ length: Math.ceil(all.length / DEVICES_PER_SLICE) }, (_, index) =>
      all.slice(index * DEVICES_PER_SLICE, (index + 1) * DEVICES_PER_SLICE),
    );
  return new Map([...devicesByDriver(devices)].map(([driver, all]) => [driver, split(all)]));
});

/** If one driver's slices are not as they should be, a new generation takes their place. */
async function publish(
  slices: Collection<ResourceSlice>,
  node: Node,
  driver: string,
  chunks: Device[][],
): Promise<void> {
  const { name = '', uid = '' } = node.metadata;
  const old = slices.cache.by(byPublisher, name).filter(({ spec }) => spec.driver === driver);
  const latest = Math.max(0, ...old.map(({ spec }) => Number(spec.pool.generation)));
  const specOf = (devices: Device[], generation: number) => ({
    driver,
    pool: { name, generation, resourceSliceCount: chunks.length },
    nodeName: name,
    devices,
  });
  const isPublished = (devices: Device[]): boolean =>
    old.some((slice) => controllerOf(slice)?.uid === uid && deepEqual(slice.spec, specOf(devices, latest)));
  if (old.length === chunks.length && chunks.every(isPublished)) return;
  const metadata = {
    generateName: `${name}-${driver}-`,
    annotations: { [SIMULATED_NODE]: 'true' },
    ownerReferences: [{ apiVersion: 'v1', kind: 'Node', name, uid, controller: true }],
  };
  for (const devices of chunks) await slices.create({ metadata, spec: specOf(devices, latest + 1) });
  for (const slice of old) await slices.delete(slice);
}

function setUp({ collection }: ControllerContext, pools: ReadonlyMap<string, Pool>): Reconciler {
  const nodes = collection('v1', 'Node');
  const slices = collection(RESOURCE_API, 'ResourceSlice');
  return {
    triggers: [
      on(nodes, ({ object: { metadata }, old, current }) => (old && current ? [] : [metadata.name ?? ''])),
      on(slices, ({ object, old = object }) => [object, old].flatMap(byPublisher)),
    ],
    async reconcile(name) {
      const node = nodes.cache.get(name);
      const pool = pools.get(name);
      const wanted = node && pool && chunksOf(pool);
      for (const slice of slices.cache.by(byPublisher, name))
        if (!wanted?.has(slice.spec.driver)) await slices.delete(slice);
      if (node && wanted) for (const [driver, chunks] of wanted) await publish(slices, node, driver, chunks);
    },
  };
}

/** It runs only if a pool has devices, or had them in an earlier run or a snapshot. */
export async function publishDevices(environment: Environment, nodes: readonly OwnNode[]): Promise<void> {
  if (!servesDevices(environment.release)) return;
  const pools = new Map(
    nodes.flatMap(({ name, member }) => (member?.pool.devices ? [[name, member.pool] as const] : [])),
  );
  const slices = environment.informers.of(RESOURCE_API, 'ResourceSlice');
  await slices.synced();
  if (pools.size === 0 && slices.list().flatMap(byPublisher).length === 0) return;
  await runController(environment, SIMULATOR, { name: 'device-publisher', setUp: (context) => setUp(context, pools) });
}
