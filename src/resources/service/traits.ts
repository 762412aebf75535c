// What follows from a Service's type.
import type { ServiceSpec } from '../../api/generated/core-v1.ts';

export const hasClusterIp = ({ type }: ServiceSpec): boolean => type !== 'ExternalName';

export const isBalanced = ({ type }: ServiceSpec): boolean => type === 'LoadBalancer';

export const mayHaveNodePorts = (spec: ServiceSpec): boolean => spec.type === 'NodePort' || isBalanced(spec);

/** Whether a port that names no node port is given one. */
export const getsNodePorts = (spec: ServiceSpec): boolean =>
  spec.type === 'NodePort' || (isBalanced(spec) && spec.allocateLoadBalancerNodePorts !== false);

export const hasHealthCheck = (spec: ServiceSpec): boolean =>
  isBalanced(spec) && spec.externalTrafficPolicy === 'Local';

export const isExposed = (spec: ServiceSpec): boolean =>
  mayHaveNodePorts(spec) || (spec.type === 'ClusterIP' && Boolean(spec.externalIPs?.length));

export const isHeadless = ({ clusterIPs }: ServiceSpec): boolean =>
  clusterIPs?.length === 1 && clusterIPs[0] === 'None';

export const nodePortsOf = ({ ports = [] }: ServiceSpec): number[] => ports.flatMap(({ nodePort }) => nodePort || []);
