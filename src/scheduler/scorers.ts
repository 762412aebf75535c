import { isTolerated, matchesTerm } from '../rules/node-fit.ts';
import type { NodeInfo } from './cluster-state.ts';
import type { Scorer } from './plugin.ts';
import { preferredPodAffinity } from './pod-affinity.ts';
import { preferredTopologySpread } from './topology-spread.ts';

const MIB = 2 ** 20;

function relativeToBest(values: number[]): number[] | undefined {
  const best = Math.max(...values);
  return best > 0 ? values.map((value) => value / best) : undefined;
}

const leastAllocated: Scorer = (podInfo, nodeInfos) => {
  const free = ({ allocatable, nominal }: NodeInfo, name: string): number => {
    const used = (nominal.get(name) ?? 0) + (podInfo.nominal.get(name) ?? 0);
    return Math.max(0, 1 - used / (allocatable.get(name) || 1));
  };
  return nodeInfos.map((nodeInfo) => (free(nodeInfo, 'cpu') + free(nodeInfo, 'memory')) / 2);
};

const preferredNodes: Scorer = ({ spec }, nodeInfos) => {
  const terms = spec.affinity?.nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution;
  if (!terms) return undefined;
  const liking = ({ node }: NodeInfo): number =>
    terms.reduce((sum, { weight, preference }) => sum + (matchesTerm(preference, node) ? weight : 0), 0);
  return relativeToBest(nodeInfos.map(liking));
};

const fewestTaints: Scorer = ({ spec }, nodeInfos) => {
  const discouraging = ({ node }: NodeInfo): number =>
    node.spec.taints?.filter((taint) => taint.effect === 'PreferNoSchedule' && !isTolerated(taint, spec)).length ?? 0;
  return relativeToBest(nodeInfos.map(discouraging))?.map((share) => 1 - share);
};

const balanced: Scorer = ({ requests }, nodeInfos) => {
  if (!requests.get('cpu') && !requests.get('memory')) return undefined;
  const share = ({ allocatable, requested }: NodeInfo, name: string): number =>
    Math.min(1, ((requested.get(name) ?? 0) + (requests.get(name) ?? 0)) / (allocatable.get(name) || 1));
  return nodeInfos.map((nodeInfo) => 1 - Math.abs(share(nodeInfo, 'cpu') - share(nodeInfo, 'memory')) / 2);
};

/** An image counts by its size, and by how common it is, so that the first node to have one does not get every pod. */
const presentImages: Scorer = ({ spec }, nodeInfos) => {
  if (!nodeInfos.some(({ node }) => node.status.images)) return undefined;
  const containers = [...(spec.initContainers ?? []), ...(spec.containers ?? [])];
  const sizes = containers.map(({ image = '' }) => {
    const name = /:[^/]*$/.test(image) ? image : `${image}:latest`;
    const each = nodeInfos.map(({ node }) =>
      Number(node.status.images?.find(({ names }) => names?.includes(name))?.sizeBytes ?? 0),
    );
    const share = each.filter(Boolean).length / nodeInfos.length;
    return each.map((size) => size * share);
  });
  const least = 23 * MIB;
  const most = 1000 * MIB * containers.length;
  const totals = nodeInfos.map((_, index) => sizes.reduce((sum, each) => sum + (each[index] ?? 0), 0));
  return totals.map((total) => (Math.min(most, Math.max(least, total)) - least) / (most - least));
};

export const SCORERS: readonly [weight: number, Scorer][] = [
  [3, fewestTaints],
  [2, preferredNodes],
  [2, preferredTopologySpread],
  [2, preferredPodAffinity],
  [1, leastAllocated],
  [1, balanced],
  [1, presentImages],
];
