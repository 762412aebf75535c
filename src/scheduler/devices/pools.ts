// The devices that a node can reach.
import type { Node } from '../../api/generated/core-v1.ts';
import type { Device, ResourceSlice } from '../../api/generated/resource-v1.ts';
import type { Cache, Indexer } from '../../client/cache.ts';
import { matchesNodeSelector } from '../../rules/node-fit.ts';

export interface Pool {
  /** `DRIVER/POOL` */
  id: string;
  name: string;
  /** Its driver has not yet published all the slices of its latest generation. */
  isIncomplete: boolean;
  /** The name of a device that it has twice, which makes it invalid. */
  duplicate?: string;
}

export interface Offer {
  id: string;
  pool: Pool;
  slice: ResourceSlice;
  device: Device;
  /** Of the device, in its slice. */
  index: number;
}

export interface Inventory {
  pools: Pool[];
  offers: Offer[];
}

export const deviceId = ({ driver, pool, device }: Record<'driver' | 'pool' | 'device', string>): string =>
  `${driver}/${pool}/${device}`;

/** Slices that are not one node's are under the empty name. */
const byNodeName: Indexer<ResourceSlice> = ({ spec }) => [spec.nodeName ?? ''];
const byName = (a: ResourceSlice, b: ResourceSlice): number =>
  (a.metadata.name ?? '') < (b.metadata.name ?? '') ? -1 : 1;

function latestByPool(slices: readonly ResourceSlice[]): Map<string, ResourceSlice[]> {
  const pools = new Map<string, ResourceSlice[]>();
  for (const slice of slices) {
    const { driver, pool } = slice.spec;
    const id = `${driver}/${pool.name}`;
    const known = pools.get(id);
    const generation = known?.[0]?.spec.pool.generation ?? -1;
    if (pool.generation > generation) pools.set(id, [slice]);
    else if (pool.generation === generation) known?.push(slice);
  }
  return pools;
}

/** Upstream takes slices in no fixed order. Here the node's own come first, and then they go by name. */
export function inventoryOf(node: Node, slices: Cache<ResourceSlice>): Inventory {
  const shared = slices
    .by(byNodeName, '')
    .filter(
      ({ spec }) =>
        spec.allNodes ||
        spec.perDeviceNodeSelection ||
        (spec.nodeSelector && matchesNodeSelector(spec.nodeSelector, node)),
    );
  const reachable = [...slices.by(byNodeName, node.metadata.name).sort(byName), ...shared.sort(byName)];
  const inventory: Inventory = { pools: [], offers: [] };
  for (const [id, members] of latestByPool(reachable)) {
    const { name, resourceSliceCount } = (members[0] as ResourceSlice).spec.pool;
    const pool: Pool = { id, name, isIncomplete: members.length !== resourceSliceCount };
    const names = new Set<string>();
    inventory.pools.push(pool);
    for (const slice of members) {
      for (const [index, device] of (slice.spec.devices ?? []).entries()) {
        if (names.has(device.name)) pool.duplicate ??= device.name;
        names.add(device.name);
        const offerId = deviceId({ driver: slice.spec.driver, pool: name, device: device.name });
        inventory.offers.push({ id: offerId, pool, slice, device, index });
      }
    }
  }
  return inventory;
}
