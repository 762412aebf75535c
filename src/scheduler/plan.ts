import type { Host } from './cluster-state.ts';
import type { Demand } from './demand.ts';
import { FILTERS, nodesNamedBy } from './filters.ts';
import { never, type Refusal, type Test, type World } from './plugin.ts';
import { clearRoom, type Eviction, leastHarmful } from './preemption.ts';
import { SCORERS } from './scorers.ts';

/** In a large cluster, the search ends once this many nodes fit. */
const ENOUGH_CANDIDATES = 100;
const NO_USE = 'Preemption is not helpful for scheduling';

export interface Rejection {
  unschedulable: string;
  eviction?: Eviction;
  /** The pod keeps the node that it was promised, whose victims are still leaving. */
  isWaiting?: boolean;
}

/** `examined` is how many nodes were tried: the next search starts after them, so that every node gets its turn. */
export type Placement = { host: Host; examined: number } | Rejection;

function summarize(hostCount: number, reasons: string[]): string {
  const counts = new Map<string, number>();
  for (const reason of reasons) counts.set(reason, (counts.get(reason) ?? 0) + 1);
  const parts = [...counts].map(([reason, count]) => `${count} ${reason}`).sort();
  return `0/${hostCount} nodes are available: ${parts.join(', ')}.`;
}

/** All the filters as one test, or why no node will do. */
function prepare(demand: Demand, world: World): Test | string {
  const tests: Test[] = [];
  for (const filter of FILTERS) {
    const test = filter(demand, world);
    if (typeof test === 'string') return test;
    if (test) tests.push(test);
  }
  return (host) => {
    let refusal: Refusal | undefined;
    for (const test of tests) refusal ??= test(host);
    return refusal;
  };
}

function preempt(
  demand: Demand,
  world: World,
  refusals: Map<Host, Refusal>,
): Omit<Rejection, 'unschedulable'> & { why?: string } {
  if (demand.spec.preemptionPolicy === 'Never')
    return { why: 'not eligible due to preemptionPolicy=Never.', isWaiting: true };
  const promised = world.state.host(demand.pod.status.nominatedNodeName);
  const isLeaving = ({ pod, priority }: Demand): boolean =>
    priority < demand.priority && !!pod.metadata.deletionTimestamp;
  if (promised && refusals.get(promised)?.curable && [...promised.pods.values()].some(isLeaving))
    return { why: 'not eligible due to a terminating pod on the nominated node.', isWaiting: true };

  // Prepared afresh each time, since some filters count the pods of the whole cluster.
  const retest: Test = (host) => {
    const test = prepare(demand, world);
    return typeof test === 'string' ? never(test) : test(host);
  };
  const reasons: string[] = [];
  const evictions: Eviction[] = [];
  for (const [host, { curable }] of refusals) {
    const outcome = curable ? clearRoom(demand, host, world, retest) : [NO_USE];
    if (Array.isArray(outcome)) reasons.push(...outcome);
    else if (evictions.push(outcome) >= ENOUGH_CANDIDATES) break;
  }
  return evictions.length > 0 ? { eviction: leastHarmful(evictions) } : { why: summarize(refusals.size, reasons) };
}

function best(demand: Demand, candidates: Host[], world: World): Host | undefined {
  if (candidates.length < 2) return candidates[0];
  const totals = candidates.map(() => 0);
  for (const [weight, score] of SCORERS) {
    score(demand, candidates, world)?.forEach((value, index) => {
      totals[index] = (totals[index] ?? 0) + weight * value;
    });
  }
  return candidates[totals.indexOf(Math.max(...totals))];
}

/** Chooses a node for the pod, searching from the `start`th. */
export function plan(demand: Demand, world: World, start = 0): Placement {
  const { hosts } = world.state;
  if (hosts.length === 0) return { unschedulable: 'no nodes available to schedule pods' };
  const test = prepare(demand, world);
  // The last two words are upstream's too: its step for devices fails to find what it would have prepared.
  if (typeof test === 'string') return { unschedulable: `0/${hosts.length} nodes are available: ${test}. not found` };
  const promised = world.state.host(demand.pod.status.nominatedNodeName);
  if (promised && !test(promised)) return { host: promised, examined: 0 };
  const [name, ...others] = nodesNamedBy(demand) ?? [];
  const only = others.length === 0 ? world.state.host(name) : undefined;
  if (only && !test(only)) return { host: only, examined: 0 };

  const candidates: Host[] = [];
  const refusals = new Map<Host, Refusal>();
  let examined = 0;
  for (; examined < hosts.length && candidates.length < ENOUGH_CANDIDATES; examined++) {
    const host = hosts[(start + examined) % hosts.length] as Host;
    const refusal = test(host);
    if (refusal) refusals.set(host, refusal);
    else candidates.push(host);
  }
  const host = best(demand, candidates, world);
  if (host) return { host, examined };
  const summary = summarize(
    hosts.length,
    [...refusals.values()].flatMap(({ reasons }) => reasons),
  );
  const { why, ...outlook } = preempt(demand, world, refusals);
  return { ...outlook, unschedulable: why ? `${summary} no new claims to deallocate, preemption: ${why}` : summary };
}
