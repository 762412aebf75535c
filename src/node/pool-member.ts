// Gives a Node its pool's labels, taints and capacity. A kubelet may not, so this is done as another user.
import type { Node, Taint } from '../api/generated/core-v1.ts';
import type { KubeObject } from '../api/object.ts';
import { hasReason } from '../api/status.ts';
import type { Collection } from '../client/collection.ts';
import { type PoolMember, readPools } from '../rules/node-pools.ts';
import { ZONE_LABEL } from '../rules/zones.ts';

const POOL = 'coracle/pool';

/** Anyone may have edited the annotation, and then it counts for nothing. */
export function memberOf({ metadata }: KubeObject): PoolMember | undefined {
  const text = metadata.annotations?.[POOL];
  if (!text) return undefined;
  try {
    const { position, pool, zone } = JSON.parse(text);
    return Number.isInteger(position)
      ? readPools([pool]).map((each) => ({ position, pool: each, zone }))[0]
      : undefined;
  } catch {
    return undefined;
  }
}

export const labelsOf = (member: PoolMember | undefined): Record<string, string> => ({
  ...member?.pool.labels,
  ...(member?.zone && { [ZONE_LABEL]: member.zone }),
});

const without = (map: Record<string, string> = {}, unwanted: object = {}): Record<string, string> =>
  Object.fromEntries(Object.entries(map).filter(([key]) => !Object.hasOwn(unwanted, key)));

/** What the Node's earlier pool gave it goes, and what others added stays. */
export function inPool(node: Node, member: PoolMember | undefined): Node {
  const { metadata, spec, status } = node;
  const old = memberOf(node);
  const given = member?.pool.taints ?? [];
  const isPools = ({ key, effect }: Taint): boolean =>
    [...given, ...(old?.pool.taints ?? [])].some((each) => each.key === key && each.effect === effect);
  const capacity = { ...without(status.capacity, old?.pool.capacity), ...member?.pool.capacity };
  return {
    ...node,
    metadata: {
      ...metadata,
      labels: { ...without(metadata.labels, labelsOf(old)), ...labelsOf(member) },
      annotations: {
        ...without(metadata.annotations, { [POOL]: '' }),
        ...(member && { [POOL]: JSON.stringify(member) }),
      },
    },
    spec: { ...spec, taints: [...given, ...(spec.taints ?? []).filter((taint) => !isPools(taint))] },
    status: { ...status, capacity, allocatable: capacity },
  };
}

export const isInPool = ({ metadata }: Node, member: PoolMember | undefined): boolean =>
  metadata.annotations?.[POOL] === JSON.stringify(member);

/** The annotation is written last, so a start that is cut short is made good by the next. */
export async function moveToPool(nodes: Collection<Node>, name: string, member: PoolMember | undefined): Promise<void> {
  for (;;) {
    const node = await nodes.api.get({ name });
    try {
      const resized = await nodes.update({ ...node, status: inPool(node, member).status }, 'status');
      await nodes.update(inPool(resized, member));
      return;
    } catch (error) {
      // Controllers that have just started write to Nodes too.
      if (!hasReason(error, 'Conflict')) throw error;
    }
  }
}
