import type { Node, Pod, PodSpec } from '../api/generated/core-v1.ts';
import { perObject } from '../base/lazy.ts';
import { hostPortsOf, portsClash, selectsNode } from '../rules/node-fit.ts';
import { amountsOf, podRequests } from '../rules/pod-requests.ts';

const requestsOf = perObject((spec: PodSpec) => podRequests(spec).set('pods', 1));
const allocatableOf = perObject((node: Node) => amountsOf(node.status.allocatable));

/** Why a node will not take a pod that names it, and so never met the scheduler. `others` are the pods that it has. */
export function refusalOf(
  { spec }: Pod,
  node: Node,
  others: readonly Pod[],
): { reason: string; message: string } | undefined {
  const rejected = (reason: string, why: string) => ({ reason, message: `Pod was rejected: ${why}` });
  for (const [name, requested] of requestsOf(spec)) {
    const used = others.reduce((sum, other) => sum + (requestsOf(other.spec).get(name) ?? 0), 0);
    const capacity = allocatableOf(node).get(name);
    if (requested > 0 && capacity !== undefined && used + requested > capacity)
      return rejected(
        `OutOf${name}`,
        `Node didn't have enough resource: ${name}, requested: ${requested}, used: ${used}, capacity: ${capacity}`,
      );
  }
  if (!selectsNode(spec, node))
    return rejected('NodeAffinity', "Predicate NodeAffinity failed: node(s) didn't match Pod's node affinity/selector");
  const clashes = hostPortsOf(spec).some((port) =>
    others.some((other) => hostPortsOf(other.spec).some((held) => portsClash(port, held))),
  );
  return clashes
    ? rejected('NodePorts', "Predicate NodePorts failed: node(s) didn't have free ports for the requested pod ports")
    : undefined;
}
