// The nodes that a cluster runs itself, from one start or snapshot to the next.
import { SIMULATED_NODE } from '../api/node-api.ts';
import type { Client } from '../client/client.ts';
import { memberOf } from '../node/pool-member.ts';
import type { OwnNode, Pool } from '../rules/node-pools.ts';
import type { Image } from '../storage/image.ts';

/** Removes the nodes that an earlier run had and this one does not, with their pods, which no agent would look after. */
export async function retireNodes(client: Client, before: readonly OwnNode[], now: readonly OwnNode[]): Promise<void> {
  const nodes = client.resource('v1', 'Node');
  const pods = client.resource('v1', 'Pod');
  const kept = new Set(now.map(({ name }) => name));
  for (const { name } of before.filter((each) => !kept.has(each.name))) {
    if (await nodes.find({ name })) await nodes.delete({ name });
    const { items } = await pods.list({ fieldSelector: `spec.nodeName=${name}` });
    await Promise.all(items.map(({ metadata }) => pods.delete(metadata, { gracePeriodSeconds: 0 })));
  }
}

/** The nodes that the cluster of a snapshot ran itself. */
export function ownNodesIn({ contents }: Image): OwnNode[] {
  const nodes = contents.flatMap(({ collection, key: name, object }) =>
    collection === 'minions' && object && object.metadata.annotations?.[SIMULATED_NODE] !== 'true'
      ? { name, member: memberOf(object) }
      : [],
  );
  const pooled = nodes.filter(({ member }) => member);
  if (pooled.length > 0) return pooled;
  const names = new Set(nodes.map(({ name }) => name));
  const numbered: OwnNode[] = [];
  while (names.has(`node-${numbered.length + 1}`)) numbered.push({ name: `node-${numbered.length + 1}` });
  return numbered;
}

/** The `nodes` option that gives these again. */
export function optionFor(nodes: readonly OwnNode[]): number | Pool[] {
  const pools = new Map(nodes.flatMap(({ member }) => (member ? [[member.position, member.pool] as const] : [])));
  return pools.size > 0 ? [...pools].sort(([a], [b]) => a - b).map(([, pool]) => pool) : nodes.length;
}
