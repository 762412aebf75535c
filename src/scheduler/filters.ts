import { isTolerated, portsClash, selectsNode, untoleratedTaint } from '../rules/node-fit.ts';
import { type Filter, unresolvable, unschedulable } from './plugin.ts';
import { podAffinity } from './pod-affinity.ts';
import type { PodInfo } from './pod-info.ts';
import { topologySpread } from './topology-spread.ts';
import { volumeBinding } from './volume-binding.ts';
import { attachLimits, readWriteOncePod, volumeZones } from './volume-limits.ts';

/** The only nodes that the pod may have, if it names them as a DaemonSet's does. */
export function nodesNamedBy({ spec }: PodInfo): Set<string | undefined> | undefined {
  const terms = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  const named = terms?.map(({ matchFields }) => matchFields?.find(({ operator }) => operator === 'In')?.values);
  return named?.every(Boolean) ? new Set(named.flat()) : undefined;
}

/** A pod that names its nodes is not weighed against the rest at all. */
const namedNodes: Filter = (podInfo) => {
  const names = nodesNamedBy(podInfo);
  if (!names) return undefined;
  return ({ node }) =>
    names.has(node.metadata.name) ? undefined : unresolvable("node(s) didn't satisfy plugin(s) [NodeAffinity]");
};

const cordon: Filter = ({ spec }) => {
  if (isTolerated({ key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' }, spec)) return undefined;
  return ({ node }) => (node.spec.unschedulable ? unresolvable('node(s) were unschedulable') : undefined);
};

const taints: Filter =
  ({ spec }) =>
  ({ node }) =>
    untoleratedTaint(spec, node) && unresolvable('node(s) had untolerated taint(s)');

const nodeAffinity: Filter = ({ spec }) => {
  if (!spec.nodeSelector && !spec.affinity?.nodeAffinity) return undefined;
  return ({ node }) =>
    selectsNode(spec, node) ? undefined : unresolvable("node(s) didn't match Pod's node affinity/selector");
};

const hostPorts: Filter = ({ hostPorts: wanted }) => {
  if (wanted.length === 0) return undefined;
  const clashes = (other: PodInfo): boolean => other.hostPorts.some((a) => wanted.some((b) => portsClash(a, b)));
  const refusal = unschedulable("node(s) didn't have free ports for the requested pod ports");
  return ({ pods }) => ([...pods.values()].some(clashes) ? refusal : undefined);
};

const resources: Filter = ({ requests }) => {
  const wanted = [...requests].filter(([, amount]) => amount > 0);
  return ({ allocatable, requested, pods }) => {
    const reasons = pods.size < (allocatable.get('pods') ?? 0) ? [] : ['Too many pods'];
    let curable = true;
    for (const [name, amount] of wanted) {
      const capacity = allocatable.get(name) ?? 0;
      if (amount > capacity - (requested.get(name) ?? 0)) reasons.push(`Insufficient ${name}`);
      curable &&= amount <= capacity;
    }
    return reasons.length > 0 ? { reasons, curable } : undefined;
  };
};

/** In order: only the first refusal of a node is reported. */
export const FILTERS: readonly Filter[] = [
  namedNodes,
  cordon,
  taints,
  nodeAffinity,
  hostPorts,
  resources,
  readWriteOncePod,
  attachLimits,
  volumeBinding,
  volumeZones,
  topologySpread,
  podAffinity,
];
