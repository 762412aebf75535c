// A client need not repeat what the server chose for a Service, nor clear it when the type changes.
import type { Service, ServiceSpec } from '../../api/generated/core-v1.ts';
import { deepEqual } from '../../base/json.ts';
import {
  getsNodePorts,
  hasClusterIp,
  hasHealthCheck,
  isBalanced,
  isExposed,
  mayHaveNodePorts,
  nodePortsOf,
} from './traits.ts';

export function keepAllocated(spec: ServiceSpec, old: ServiceSpec): void {
  const both = (trait: (spec: ServiceSpec) => boolean): boolean => trait(spec) && trait(old);
  if (both(hasClusterIp)) {
    spec.clusterIP ||= old.clusterIP;
    spec.clusterIPs ??= old.clusterIPs;
  }
  if (both(getsNodePorts)) {
    const named = new Set(nodePortsOf(spec));
    const earlier = new Map(old.ports?.map(({ name, nodePort }) => [name, nodePort]));
    for (const port of spec.ports ?? []) {
      if (!named.has(earlier.get(port.name) ?? 0)) port.nodePort ||= earlier.get(port.name);
    }
  }
  if (both(hasHealthCheck)) spec.healthCheckNodePort ||= old.healthCheckNodePort;
}

/** Makes `clusterIPs` follow `clusterIP` for clients that know only the latter. */
export function followClusterIp(spec: ServiceSpec, old: ServiceSpec | undefined): void {
  if (spec.clusterIP === old?.clusterIP) spec.clusterIPs ??= old?.clusterIPs;
  else if (deepEqual(spec.clusterIPs, old?.clusterIPs)) spec.clusterIPs = spec.clusterIP ? [spec.clusterIP] : undefined;
}

/** Fields that only some Services may have, in groups that go together. */
const DEPENDENT: [needs: (spec: ServiceSpec) => boolean, ...fields: (keyof ServiceSpec)[]][] = [
  [hasClusterIp, 'clusterIP', 'clusterIPs'],
  [hasClusterIp, 'ipFamilies'],
  [hasClusterIp, 'ipFamilyPolicy'],
  [hasHealthCheck, 'healthCheckNodePort'],
  [isBalanced, 'allocateLoadBalancerNodePorts'],
  [isBalanced, 'loadBalancerClass'],
  [isExposed, 'externalTrafficPolicy'],
];

/** Clears what the new type has no use for, unless the same update changes it. */
export function dropUnneeded(draft: Service, { spec: old }: Service): void {
  const { spec } = draft;
  for (const [needs, ...fields] of DEPENDENT) {
    if (!needs(old) || needs(spec) || !fields.every((field) => deepEqual(spec[field], old[field]))) continue;
    for (const field of fields) spec[field] = undefined;
  }
  if (mayHaveNodePorts(old) && !mayHaveNodePorts(spec)) {
    const earlier = new Set(nodePortsOf(old));
    if (nodePortsOf(spec).every((port) => earlier.has(port)))
      for (const port of spec.ports ?? []) port.nodePort = undefined;
  }
  if (!isBalanced(spec)) draft.status = { ...draft.status, loadBalancer: {} };
}
