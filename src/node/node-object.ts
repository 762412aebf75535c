import type { Node, NodeStatus } from '../api/generated/core-v1.ts';
import { JOINED, KUBELET_PORT } from '../api/node-api.ts';
import { formatTime } from '../api/time.ts';
import { deepEqual } from '../base/json.ts';
import type { Cache } from '../client/cache.ts';
import { byPodCidr } from '../client/indexes.ts';
import { findCondition, stamped, withCondition } from '../rules/conditions.ts';
import { MAX_NODES } from '../rules/node-pools.ts';
import { POD_CIDR_COUNT, podCidrFor } from '../rules/pod-cidr.ts';
import type { MachineInfo } from '../runtime/runtime.ts';

const HEALTHY = [
  ['MemoryPressure', 'False', 'KubeletHasSufficientMemory', 'kubelet has sufficient memory available'],
  ['DiskPressure', 'False', 'KubeletHasNoDiskPressure', 'kubelet has no disk pressure'],
  ['PIDPressure', 'False', 'KubeletHasSufficientPID', 'kubelet has sufficient PID available'],
  ['Ready', 'True', 'KubeletReady', 'kubelet is posting ready status'],
] as const;

/** The range that goes with the index, unless another Node has it: then one from the far end, where few others are. */
export function freePodCidr(nodes: Cache<Node>, index: number): string {
  let place = index;
  // Nodes start together, so no two indexes may lead to one place.
  for (
    let next = POD_CIDR_COUNT - 1 - index;
    next >= MAX_NODES && nodes.has(byPodCidr, podCidrFor(place));
    next -= MAX_NODES
  )
    place = next;
  return podCidrFor(place);
}

/** Pods get IPv4 addresses, and one on loopback would be taken for a host process's. */
export const usablePodCidr = (node: Node | undefined): string | undefined =>
  node?.spec.podCIDRs?.find((cidr) => cidr.includes('.') && !cidr.startsWith('127.'));

/** The machine is of the architecture and system that the labels of its Node claim. */
export const asLabelled = (machine: MachineInfo, labels: Readonly<Record<string, string>> = {}): MachineInfo => ({
  ...machine,
  info: {
    ...machine.info,
    architecture: labels['kubernetes.io/arch'] ?? machine.info.architecture,
    operatingSystem: labels['kubernetes.io/os'] ?? machine.info.operatingSystem,
  },
});

/** The status of a healthy node. It keeps what others added, such as extended resources and their own conditions. */
export function nodeStatus(
  name: string,
  machine: MachineInfo,
  version: string,
  old: Partial<NodeStatus>,
  now: number,
): NodeStatus {
  let conditions = old.conditions;
  for (const [type, status, reason, message] of HEALTHY) {
    const before = findCondition(conditions, type);
    const condition = stamped(conditions, { type, status, reason, message, lastHeartbeatTime: formatTime(now) }, now);
    // The Lease is the heartbeat, so a condition that says the same is not written again.
    const same = deepEqual({ ...before, lastHeartbeatTime: condition.lastHeartbeatTime }, condition);
    if (!same) conditions = withCondition(conditions, condition);
  }
  const capacity = { ...machine.capacity, ...old.capacity };
  return {
    ...old,
    capacity,
    allocatable: capacity,
    conditions,
    addresses: [
      { type: 'InternalIP', address: machine.address },
      { type: 'Hostname', address: name },
    ],
    daemonEndpoints: { kubeletEndpoint: { Port: machine.port ?? KUBELET_PORT } },
    nodeInfo: { ...machine.info, kubeletVersion: version, kubeProxyVersion: '' },
  };
}

export function newNode(name: string, podCidr: string, machine: MachineInfo, version: string, now: number): Node {
  const { architecture, operatingSystem } = machine.info;
  return {
    metadata: {
      name,
      labels: {
        'beta.kubernetes.io/arch': architecture,
        'beta.kubernetes.io/os': operatingSystem,
        'kubernetes.io/arch': architecture,
        'kubernetes.io/hostname': name,
        'kubernetes.io/os': operatingSystem,
      },
      annotations: {
        'volumes.kubernetes.io/controller-managed-attach-detach': 'true',
        ...(machine.port && { [JOINED]: 'true' }),
      },
    },
    spec: { podCIDR: podCidr, podCIDRs: [podCidr] },
    status: nodeStatus(name, machine, version, {}, now),
  };
}
