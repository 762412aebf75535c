import { isTolerated, matchesTerm } from '../rules/node-fit.ts';
import type { Demand, Host } from './cluster-state.ts';

interface Scorer {
  weight: number;
  /** From 0 to 1 for each of the nodes that fit, or nothing if it has no preference among them. */
  score(demand: Demand, hosts: readonly Host[]): number[] | undefined;
}

function relativeToBest(values: number[]): number[] | undefined {
  const best = Math.max(...values);
  return best > 0 ? values.map((value) => value / best) : undefined;
}

const leastAllocated: Scorer['score'] = (demand, hosts) => {
  const free = ({ allocatable, nominal }: Host, name: string): number => {
    const used = (nominal.get(name) ?? 0) + (demand.nominal.get(name) ?? 0);
    return Math.max(0, 1 - used / (allocatable.get(name) || 1));
  };
  return hosts.map((host) => (free(host, 'cpu') + free(host, 'memory')) / 2);
};

const preferredNodes: Scorer['score'] = ({ spec }, hosts) => {
  const terms = spec.affinity?.nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution;
  if (!terms) return undefined;
  const liking = ({ node }: Host): number =>
    terms.reduce((sum, { weight, preference }) => sum + (matchesTerm(preference, node) ? weight : 0), 0);
  return relativeToBest(hosts.map(liking));
};

const fewestTaints: Scorer['score'] = ({ spec }, hosts) => {
  const discouraging = ({ node }: Host): number =>
    node.spec.taints?.filter((taint) => taint.effect === 'PreferNoSchedule' && !isTolerated(taint, spec)).length ?? 0;
  return relativeToBest(hosts.map(discouraging))?.map((share) => 1 - share);
};

export const SCORERS: readonly Scorer[] = [
  { weight: 3, score: fewestTaints },
  { weight: 2, score: preferredNodes },
  { weight: 1, score: leastAllocated },
];
