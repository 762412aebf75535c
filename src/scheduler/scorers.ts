import { isTolerated, matchesTerm } from '../rules/node-fit.ts';
import type { Host } from './cluster-state.ts';
import type { Scorer } from './plugin.ts';
import { preferredCompany } from './pod-affinity.ts';
import { evenSpread } from './topology-spread.ts';

const MIB = 2 ** 20;

function relativeToBest(values: number[]): number[] | undefined {
  const best = Math.max(...values);
  return best > 0 ? values.map((value) => value / best) : undefined;
}

const leastAllocated: Scorer = (demand, hosts) => {
  const free = ({ allocatable, nominal }: Host, name: string): number => {
    const used = (nominal.get(name) ?? 0) + (demand.nominal.get(name) ?? 0);
    return Math.max(0, 1 - used / (allocatable.get(name) || 1));
  };
  return hosts.map((host) => (free(host, 'cpu') + free(host, 'memory')) / 2);
};

const preferredNodes: Scorer = ({ spec }, hosts) => {
  const terms = spec.affinity?.nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution;
  if (!terms) return undefined;
  const liking = ({ node }: Host): number =>
    terms.reduce((sum, { weight, preference }) => sum + (matchesTerm(preference, node) ? weight : 0), 0);
  return relativeToBest(hosts.map(liking));
};

const fewestTaints: Scorer = ({ spec }, hosts) => {
  const discouraging = ({ node }: Host): number =>
    node.spec.taints?.filter((taint) => taint.effect === 'PreferNoSchedule' && !isTolerated(taint, spec)).length ?? 0;
  return relativeToBest(hosts.map(discouraging))?.map((share) => 1 - share);
};

const balanced: Scorer = ({ requests }, hosts) => {
  if (!requests.get('cpu') && !requests.get('memory')) return undefined;
  const share = ({ allocatable, requested }: Host, name: string): number =>
    Math.min(1, ((requested.get(name) ?? 0) + (requests.get(name) ?? 0)) / (allocatable.get(name) || 1));
  return hosts.map((host) => 1 - Math.abs(share(host, 'cpu') - share(host, 'memory')) / 2);
};

/** An image counts by its size, and by how common it is, so that the first node to have one does not get every pod. */
const presentImages: Scorer = ({ spec }, hosts) => {
  if (!hosts.some(({ node }) => node.status.images)) return undefined;
  const containers = [...(spec.initContainers ?? []), ...(spec.containers ?? [])];
  const sizes = containers.map(({ image = '' }) => {
    const name = /:[^/]*$/.test(image) ? image : `${image}:latest`;
    const each = hosts.map(({ node }) =>
      Number(node.status.images?.find(({ names }) => names?.includes(name))?.sizeBytes ?? 0),
    );
    const share = each.filter(Boolean).length / hosts.length;
    return each.map((size) => size * share);
  });
  const least = 23 * MIB;
  const most = 1000 * MIB * containers.length;
  const totals = hosts.map((_, index) => sizes.reduce((sum, each) => sum + (each[index] ?? 0), 0));
  return totals.map((total) => (Math.min(most, Math.max(least, total)) - least) / (most - least));
};

export const SCORERS: readonly [weight: number, Scorer][] = [
  [3, fewestTaints],
  [2, preferredNodes],
  [2, evenSpread],
  [2, preferredCompany],
  [1, leastAllocated],
  [1, balanced],
  [1, presentImages],
];
