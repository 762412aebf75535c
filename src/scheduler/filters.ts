import { isTolerated, portsClash, repellingTaint, selectsNode } from '../rules/node-fit.ts';
import type { Demand, Host } from './cluster-state.ts';

export interface Refusal {
  reasons: string[];
  /** Whether it would help if other pods left the node. */
  curable: boolean;
}

/** Prepares for one pod and returns a test of a node, or nothing if it has no bearing on that pod. */
type Filter = (demand: Demand, hosts: readonly Host[]) => ((host: Host) => Refusal | undefined) | undefined;

const never = (reason: string): Refusal => ({ reasons: [reason], curable: false });

/** A pod that names its nodes, as a DaemonSet's does, is not weighed against the rest at all. */
const namedNodes: Filter = ({ spec }) => {
  const terms = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  const named = terms?.map(({ matchFields }) => matchFields?.find(({ operator }) => operator === 'In')?.values);
  if (!named?.every(Boolean)) return undefined;
  const names = new Set(named.flat());
  return ({ node }) =>
    names.has(node.metadata.name) ? undefined : never("node(s) didn't satisfy plugin(s) [NodeAffinity]");
};

const cordon: Filter = ({ spec }) => {
  if (isTolerated({ key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' }, spec)) return undefined;
  return ({ node }) => (node.spec.unschedulable ? never('node(s) were unschedulable') : undefined);
};

const taints: Filter =
  ({ spec }) =>
  ({ node }) =>
    repellingTaint(spec, node) && never('node(s) had untolerated taint(s)');

const nodeAffinity: Filter = ({ spec }) => {
  if (!spec.nodeSelector && !spec.affinity?.nodeAffinity) return undefined;
  return ({ node }) =>
    selectsNode(spec, node) ? undefined : never("node(s) didn't match Pod's node affinity/selector");
};

const hostPorts: Filter = ({ hostPorts: wanted }) => {
  if (wanted.length === 0) return undefined;
  const clashes = (other: Demand): boolean => other.hostPorts.some((a) => wanted.some((b) => portsClash(a, b)));
  const refusal = { reasons: ["node(s) didn't have free ports for the requested pod ports"], curable: true };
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
export const FILTERS: readonly Filter[] = [namedNodes, cordon, taints, nodeAffinity, hostPorts, resources];
