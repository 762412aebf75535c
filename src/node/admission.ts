// What a node refuses, whatever the scheduler thought of it.

import type { Node, Pod, PodSpec } from '../api/generated/core-v1.ts';
import { quote } from '../api/go-format.ts';
import { perObject } from '../base/lazy.ts';
import { containersOf } from '../rules/containers.ts';
import { hostPortsOf, isTolerated, portsClash, selectsNode } from '../rules/node-fit.ts';
import { amountsOf, podRequests } from '../rules/pod-requests.ts';
import type { NodeRuntime } from '../runtime/runtime.ts';

export interface Refusal {
  reason: string;
  message: string;
}

const OS_LABEL = 'kubernetes.io/os';

/** Those that a kubelet allows unless it is told of more. */
const SAFE_SYSCTLS = [
  'kernel.shm_rmid_forced',
  'net.ipv4.ip_local_port_range',
  'net.ipv4.ip_local_reserved_ports',
  'net.ipv4.ip_unprivileged_port_start',
  'net.ipv4.ping_group_range',
  'net.ipv4.tcp_fin_timeout',
  'net.ipv4.tcp_keepalive_intvl',
  'net.ipv4.tcp_keepalive_probes',
  'net.ipv4.tcp_keepalive_time',
  'net.ipv4.tcp_rmem',
  'net.ipv4.tcp_syncookies',
  'net.ipv4.tcp_wmem',
];

export const requestsOf = perObject((spec: PodSpec) => podRequests(spec).set('pods', 1));
export const allocatableOf = perObject((node: Node) => amountsOf(node.status.allocatable));

/** A name whose first separator is a slash has slashes and dots the other way round. */
const dotted = (name: string): string =>
  /^[^./]*\//.test(name) ? name.replace(/[./]/g, (separator) => (separator === '/' ? '.' : '/')) : name;

function forbiddenSysctl({ securityContext }: PodSpec): Refusal | undefined {
  const name = securityContext?.sysctls?.map((each) => dotted(each.name)).find((each) => !SAFE_SYSCTLS.includes(each));
  return name ? { reason: 'SysctlForbidden', message: `forbidden sysctl: ${quote(name)} not allowlisted` } : undefined;
}

function wrongSystem({ metadata, spec }: Pod, { status }: Node): Refusal | undefined {
  const isOther = (name: string | undefined): boolean => name !== undefined && name !== status.nodeInfo.operatingSystem;
  if (isOther(metadata.labels?.[OS_LABEL])) {
    const message = `Failed to admit pod as the \`${OS_LABEL}\` label doesn't match node label`;
    return { reason: 'PodOSSelectorNodeLabelDoesNotMatch', message };
  }
  if (!isOther(spec.os?.name)) return undefined;
  return { reason: 'PodOSNotSupported', message: "Failed to admit pod as the OS field doesn't match node OS" };
}

/** The first resource of which the node has too little left, beside the `others` that it runs. */
export function shortageOf(spec: PodSpec, node: Node, others: readonly PodSpec[]): Refusal | undefined {
  for (const [name, requested] of requestsOf(spec)) {
    const used = others.reduce((sum, other) => sum + (requestsOf(other).get(name) ?? 0), 0);
    // An extended resource that the node does not list may be one that the cluster as a whole has.
    const capacity = allocatableOf(node).get(name) ?? (name.startsWith('hugepages-') ? 0 : undefined);
    if (requested > 0 && capacity !== undefined && used + requested > capacity) {
      const amounts = `requested: ${requested}, used: ${used}, capacity: ${capacity}`;
      return { reason: `OutOf${name}`, message: `Node didn't have enough resource: ${name}, ${amounts}` };
    }
  }
  return undefined;
}

function misfit(spec: PodSpec, node: Node, others: readonly PodSpec[]): Refusal | undefined {
  const failed = (reason: string, why: string): Refusal => ({ reason, message: `Predicate ${reason} failed: ${why}` });
  if (!selectsNode(spec, node)) return failed('NodeAffinity', "node(s) didn't match Pod's node affinity/selector");
  if (hostPortsOf(spec).some((port) => others.flatMap(hostPortsOf).some((held) => portsClash(port, held))))
    return failed('NodePorts', "node(s) didn't have free ports for the requested pod ports");
  if (node.spec.taints?.some((taint) => taint.effect === 'NoExecute' && !isTolerated(taint, spec)))
    return failed('TaintToleration', "node(s) had taints that the pod didn't tolerate");
  return undefined;
}

/** The first of the gated fields that only a simulated pod may have. */
function gatedFieldOf(spec: PodSpec): string | undefined {
  const containers = containersOf({ spec });
  const uses = {
    clusterTrustBundle: spec.volumes?.some(({ projected }) =>
      projected?.sources?.some((each) => each.clusterTrustBundle),
    ),
    fileKeyRef: containers.some(({ env }) => env?.some(({ valueFrom }) => valueFrom?.fileKeyRef)),
    stopSignal: containers.some(({ lifecycle }) => lifecycle?.stopSignal),
  };
  return Object.entries(uses).find(([, isUsed]) => isUsed)?.[0];
}

export function unsupported(spec: PodSpec, { live, machine }: NodeRuntime): Refusal | undefined {
  const field = live && gatedFieldOf(spec);
  if (field) return { reason: 'FieldNotSupported', message: `Coracle's nodes cannot run a pod that uses ${field}` };
  if (spec.securityContext?.supplementalGroupsPolicy !== 'Strict' || machine.supplementalGroupsPolicy !== false)
    return undefined;
  const message = 'SupplementalGroupsPolicy=Strict is not supported in this node';
  return { reason: 'SupplementalGroupsPolicyNotSupported', message };
}

/** Why a node will not take a pod. `others` are the pods that it has. */
export const refusalOf = (pod: Pod, node: Node, others: readonly PodSpec[]): Refusal | undefined =>
  forbiddenSysctl(pod.spec) ??
  wrongSystem(pod, node) ??
  shortageOf(pod.spec, node, others) ??
  misfit(pod.spec, node, others);
