// Topology-aware routing: which zone each endpoint is to serve, so that each zone gets as many as its CPU calls for.
import type { Node } from '../../api/generated/core-v1.ts';
import { milliValue } from '../../api/quantity.ts';
import { isConditionTrue } from '../../rules/conditions.ts';
import { zoneOf } from '../../rules/zones.ts';

/** An endpoint may get a fifth more than an even share of the traffic. */
const TOLERATED_LOAD = 1.2;
const CONTROL_PLANE = ['node-role.kubernetes.io/control-plane', 'node-role.kubernetes.io/master'];

/** What a node adds to its zone. Undefined for one that is not expected to send traffic. */
export function capacityOf(node: Node | undefined): { zone?: string; cpu: number } | undefined {
  if (!node || CONTROL_PLANE.some((label) => node.metadata.labels?.[label] !== undefined)) return undefined;
  if (!isConditionTrue(node.status.conditions, 'Ready')) return undefined;
  return { zone: zoneOf(node), cpu: milliValue(node.status.allocatable?.cpu) };
}

/** Each zone's part of all CPU. Undefined if there are not two zones, or any node leaves it in doubt. */
export function zoneShares(nodes: readonly Node[]): Map<string, number> | undefined {
  const cpus = new Map<string, number>();
  let total = 0;
  for (const { zone, cpu } of nodes.flatMap((node) => capacityOf(node) ?? [])) {
    if (!zone || !cpu) return undefined;
    cpus.set(zone, (cpus.get(zone) ?? 0) + cpu);
    total += cpu;
  }
  return cpus.size < 2
    ? undefined
    : new Map([...cpus.keys()].sort().map((zone) => [zone, (cpus.get(zone) ?? 0) / total]));
}

/** Given the zone that each ready endpoint is in, the zone that each is to serve; or why there are to be no hints. */
export function servedZones(
  homes: readonly (string | undefined)[],
  shares: ReadonlyMap<string, number> | undefined,
): string[] | string {
  if (!shares) return 'Insufficient Node information: allocatable CPU or zone not specified on one or more nodes';
  const counts = `(${homes.length} endpoints, ${shares.size} zones)`;
  if (homes.length < shares.size) return `Insufficient number of endpoints ${counts}`;
  const zones = [...shares].map(([name, share]) => {
    const fair = share * homes.length;
    const least = Math.ceil(fair * (1 / TOLERATED_LOAD));
    const members = homes.flatMap((home, index) => (home === name ? index : []));
    return { name, least, members, surplus: members.length - Math.max(fair, least) };
  });
  if (zones.reduce((sum, { least }) => sum + least, 0) > homes.length)
    return `Unable to allocate minimum required endpoints to each zone without exceeding overload threshold ${counts}`;
  if (!homes.every((home): home is string => !!home)) return 'One or more endpoints do not have a zone specified';

  const served = [...homes];
  for (;;) {
    const richest = zones.reduce((a, b) => (b.surplus > a.surplus ? b : a));
    const poorest = zones.reduce((a, b) => (b.surplus < a.surplus ? b : a));
    // A move must bring both zones nearer their shares, and one of them by a whole endpoint.
    const gaps = [richest.surplus, -poorest.surplus];
    const lent = Math.min(...gaps) >= 0.5 && Math.max(...gaps) >= 1 ? richest.members.pop() : undefined;
    if (lent === undefined) return served;
    served[lent] = poorest.name;
    richest.surplus--;
    poorest.surplus++;
  }
}
