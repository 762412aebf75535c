import type { Demand, Host } from './cluster-state.ts';
import { FILTERS, type Refusal } from './filters.ts';
import { SCORERS } from './scorers.ts';

/** In a large cluster, the search ends once this many nodes fit. */
const ENOUGH_CANDIDATES = 100;

/** `examined` is how many nodes were tried: the next search starts after them, so that every node gets its turn. */
export type Placement = { nodeName: string; examined: number } | { unschedulable: string };

function summarize(hostCount: number, reasons: string[]): string {
  const counts = new Map<string, number>();
  for (const reason of reasons) counts.set(reason, (counts.get(reason) ?? 0) + 1);
  const parts = [...counts].map(([reason, count]) => `${count} ${reason}`).sort();
  return `0/${hostCount} nodes are available: ${parts.join(', ')}.`;
}

function explain({ spec }: Demand, refusals: Refusal[]): string {
  const outlook = refusals.map(({ curable }) =>
    curable ? 'No preemption victims found for incoming pod' : 'Preemption is not helpful for scheduling',
  );
  const preemption =
    spec.preemptionPolicy === 'Never'
      ? 'not eligible due to preemptionPolicy=Never.'
      : summarize(refusals.length, outlook);
  const reasons = refusals.flatMap((refusal) => refusal.reasons);
  return `${summarize(refusals.length, reasons)} no new claims to deallocate, preemption: ${preemption}`;
}

function best(demand: Demand, candidates: Host[]): Host | undefined {
  const totals = candidates.map(() => 0);
  for (const { weight, score } of SCORERS) {
    score(demand, candidates)?.forEach((value, index) => {
      totals[index] = (totals[index] ?? 0) + weight * value;
    });
  }
  return candidates[totals.indexOf(Math.max(...totals))];
}

/** Chooses a node for the pod, searching from the `start`th. */
export function plan(demand: Demand, hosts: readonly Host[], start = 0): Placement {
  if (hosts.length === 0) return { unschedulable: 'no nodes available to schedule pods' };
  const tests = FILTERS.flatMap((filter) => filter(demand, hosts) ?? []);
  const candidates: Host[] = [];
  const refusals: Refusal[] = [];
  let examined = 0;
  for (; examined < hosts.length && candidates.length < ENOUGH_CANDIDATES; examined++) {
    const host = hosts[(start + examined) % hosts.length] as Host;
    let refusal: Refusal | undefined;
    for (const test of tests) refusal ??= test(host);
    if (refusal) refusals.push(refusal);
    else candidates.push(host);
  }
  const nodeName = best(demand, candidates)?.node.metadata.name;
  return nodeName ? { nodeName, examined } : { unschedulable: explain(demand, refusals) };
}
