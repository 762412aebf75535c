// The scheduler counts the nodes that each rule ruled out, and does not say that one was ruled out by a taint alone.
import type { Node, Pod } from '../../../api/generated/core-v1.ts';
import { perObject } from '../../../base/lazy.ts';
import { selectsNode, untoleratedTaint } from '../../../rules/node-fit.ts';
import { type Amounts, addAmounts, amountsOf, podRequests } from '../../../rules/pod-requests.ts';
import { isPodTerminal } from '../../../rules/pod-status.ts';
import { RESOURCE_API } from '../../../rules/resource-claims.ts';
import type { Inventory } from '../inventory.ts';

/** The nodes that someone has set apart. Kubernetes' own taints tell of a state, which is not to be tolerated. */
const setApart = perObject((inventory: Inventory) => {
  const rooms = new Map<string | undefined, { node: Node; room: Amounts }>();
  for (const { object: node } of inventory.all('v1', 'Node')) {
    if (node.spec.taints?.length && !node.spec.taints.some(({ key }) => key.startsWith('node.kubernetes.io/')))
      rooms.set(node.metadata.name, { node, room: new Map(amountsOf(node.status.allocatable)) });
  }
  for (const { object } of inventory.all('v1', 'Pod')) {
    const room = isPodTerminal(object) ? undefined : rooms.get(object.spec.nodeName)?.room;
    if (room) addAmounts(room, podRequests(object.spec), -1);
  }
  return [...rooms.values()];
});

const withDevices = perObject(
  (inventory: Inventory) =>
    new Set(inventory.all(RESOURCE_API, 'ResourceSlice').map(({ object }) => object.spec.nodeName)),
);

/** A sentence on a node that the pod selects and that has room for it, but whose taint it does not tolerate. */
export function taintInTheWay(inventory: Inventory, { spec }: Pod): string | undefined {
  const requests = [...podRequests(spec)];
  for (const { node, room } of setApart(inventory)) {
    const taint = untoleratedTaint(spec, node);
    if (!taint || !selectsNode(spec, node) || requests.some(([name, amount]) => amount > (room.get(name) ?? 0)))
      continue;
    if (spec.resourceClaims && !withDevices(inventory).has(node.metadata.name)) continue;
    const { key, value, effect } = taint;
    return `Tolerate the taint ${key}${value ? `=${value}` : ''}:${effect} of the node ${node.metadata.name}, which has ${spec.resourceClaims ? 'devices' : 'room for it'}.`;
  }
  return undefined;
}
