import type { Service, ServicePort, ServiceSpec } from '../../api/generated/core-v1.ts';
import { goValue } from '../../api/go-value.ts';
import type { Check } from '../../api/validation/check.ts';
import { dnsLabel, dnsSubdomain, qualifiedName } from '../../api/validation/formats.ts';
import { validateLegacyCidr } from '../../api/validation/ip.ts';
import { validateLabels } from '../../api/validation/metadata.ts';
import { PROTOCOLS, validatePort } from '../../api/validation/ports.ts';
import { validateEndpointIp } from '../endpoint-ip.ts';
import { validateAddressing, validateAddressingUpdate } from './families.ts';
import { hasClusterIp, hasHealthCheck, isBalanced, isExposed, isHeadless, mayHaveNodePorts } from './traits.ts';

export const TOPOLOGY_HINTS = 'service.kubernetes.io/topology-aware-hints';
export const TOPOLOGY_MODE = 'service.kubernetes.io/topology-mode';
const SOURCE_RANGES = 'service.beta.kubernetes.io/load-balancer-source-ranges';
const ONLY_BALANCED = "may only be used when `type` is 'LoadBalancer'";
const TRAFFIC_POLICIES = ['Cluster', 'Local'];
const MAX_AFFINITY_SECONDS = 86_400;

function validateForType(spec: ServiceSpec, at: Check): void {
  if (hasClusterIp(spec)) {
    if (!spec.ports && !isHeadless(spec)) at.field('ports').required();
    if (mayHaveNodePorts(spec) && isHeadless(spec))
      at.field('clusterIPs').item(0).invalid('None', `may not be set to 'None' for ${spec.type} services`);
    return;
  }
  for (const field of ['clusterIPs', 'ipFamilies', 'ipFamilyPolicy'] as const)
    if (spec[field] !== undefined) at.field(field).forbidden('may not be set for ExternalName services');
  at.field('externalName').present(spec.externalName?.replace(/\.$/, ''), dnsSubdomain);
}

function validatePorts(ports: ServicePort[], list: Check): void {
  const names = new Set<string>();
  list.each(ports, ({ name, port, protocol, targetPort, appProtocol }, at) => {
    if (name) {
      at.field('name').format(name, dnsLabel);
      at.field('name').unique(name, names);
    } else if (ports.length > 1) at.field('name').required();
    validatePort(port, at.field('port'));
    at.field('protocol').oneOf(protocol, PROTOCOLS);
    validatePort(targetPort, at.field('targetPort'));
    if (appProtocol !== undefined) at.field('appProtocol').format(appProtocol, qualifiedName);
  });
}

function validateDistinctPorts({ type, ports }: ServiceSpec, list: Check): void {
  list.each(ports, ({ nodePort }, at) => {
    if (nodePort && type === 'ClusterIP') at.field('nodePort').forbidden("may not be used when `type` is 'ClusterIP'");
  });
  const seen = new Set<string>();
  const repeats = (key: string): boolean => seen.size === seen.add(key).size;
  list.each(ports, ({ protocol, nodePort }, at) => {
    if (nodePort && repeats(`node ${nodePort} ${protocol}`)) at.field('nodePort').duplicate(nodePort);
  });
  list.each(ports, ({ protocol, port }, at) => {
    if (repeats(`${port} ${protocol}`)) at.duplicate(goValue('core.v1.ServicePort', { protocol, port }));
  });
}

function validateAffinity({ sessionAffinity, sessionAffinityConfig }: ServiceSpec, at: Check): void {
  at.field('sessionAffinity').oneOf(sessionAffinity, ['ClientIP', 'None']);
  const seconds = sessionAffinityConfig?.clientIP?.timeoutSeconds ?? 0;
  if (sessionAffinity === 'ClientIP' && (seconds <= 0 || seconds > MAX_AFFINITY_SECONDS)) {
    const rule = `must be greater than 0 and less than ${MAX_AFFINITY_SECONDS}`;
    at.field('sessionAffinityConfig.clientIP.timeoutSeconds').invalid(seconds, rule);
  }
}

function validateBalancerClass(spec: ServiceSpec, at: Check): void {
  if (spec.loadBalancerClass === undefined) return;
  if (isBalanced(spec)) at.format(spec.loadBalancerClass, qualifiedName);
  else at.forbidden(ONLY_BALANCED);
}

function validateBalancer({ metadata, spec }: Service, at: Check): void {
  const annotated = metadata.annotations?.[SOURCE_RANGES]?.trim();
  if (spec.loadBalancerSourceRanges) {
    const list = at.field('LoadBalancerSourceRanges');
    if (!isBalanced(spec)) list.forbidden(ONLY_BALANCED);
    list.each(spec.loadBalancerSourceRanges, (range, item) => validateLegacyCidr(range.trim(), item));
  } else if (annotated !== undefined) {
    const annotation = at.root.field('metadata.annotations').item(SOURCE_RANGES);
    if (!isBalanced(spec)) annotation.forbidden(ONLY_BALANCED);
    if (annotated) for (const range of annotated.split(',')) validateLegacyCidr(range.trim(), annotation);
  }
  if (!isBalanced(spec) && spec.allocateLoadBalancerNodePorts !== undefined)
    at.field('allocateLoadBalancerNodePorts').forbidden(ONLY_BALANCED);
  validateBalancerClass(spec, at.field('loadBalancerClass'));
}

function validateTraffic(spec: ServiceSpec, at: Check): void {
  const { externalTrafficPolicy: external, internalTrafficPolicy, healthCheckNodePort, trafficDistribution } = spec;
  if (isExposed(spec)) at.field('externalTrafficPolicy').oneOf(external, TRAFFIC_POLICIES);
  else if (external)
    at.field('externalTrafficPolicy').invalid(external, 'may only be set for externally-accessible services');
  if (hasHealthCheck(spec) && !healthCheckNodePort) at.field('healthCheckNodePort').required();
  else if (hasHealthCheck(spec)) validatePort(healthCheckNodePort, at.field('healthCheckNodePort'));
  else if (healthCheckNodePort) {
    const rule = "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'";
    at.field('healthCheckNodePort').invalid(healthCheckNodePort, rule);
  }
  if (internalTrafficPolicy !== undefined)
    at.field('internalTrafficPolicy').oneOf(internalTrafficPolicy, TRAFFIC_POLICIES);
  if (trafficDistribution === undefined || trafficDistribution === 'PreferClose') return;
  const newer = at.allows('PreferSameTrafficDistribution') ? ['PreferSameZone', 'PreferSameNode'] : [];
  at.field('trafficDistribution').oneOf(trafficDistribution, ['PreferClose', ...newer]);
}

/** Everything but the common rules for metadata. */
export function validateService(service: Service, root: Check): void {
  const { metadata, spec } = service;
  const { [TOPOLOGY_HINTS]: hints, [TOPOLOGY_MODE]: mode } = metadata.annotations ?? {};
  if (hints !== undefined && mode !== undefined && hints !== mode) {
    const rule = `must match annotations[${TOPOLOGY_HINTS}] when both are specified`;
    root.field('metadata.annotations').item(TOPOLOGY_MODE).invalid(mode, rule);
  }
  const at = root.field('spec');
  validateForType(spec, at);
  validatePorts(spec.ports ?? [], at.field('ports'));
  validateLabels(spec.selector, at.field('selector'));
  validateAffinity(spec, at);
  validateAddressing(spec, at);
  at.field('externalIPs').each(spec.externalIPs, validateEndpointIp);
  at.field('type').oneOf(spec.type, ['ClusterIP', 'ExternalName', 'LoadBalancer', 'NodePort']);
  validateDistinctPorts(spec, at.field('ports'));
  validateBalancer(service, at);
  validateTraffic(spec, at);
}

export function validateSpecChange(spec: ServiceSpec, old: ServiceSpec, at: Check): void {
  validateAddressingUpdate(spec, old, at);
  if (isBalanced(spec) && isBalanced(old) && spec.loadBalancerClass !== old.loadBalancerClass)
    at.field('loadBalancerClass').invalid(spec.loadBalancerClass, 'may not change once set');
  validateBalancerClass(spec, at.field('loadBalancerClass'));
  if (hasHealthCheck(spec) && hasHealthCheck(old) && spec.healthCheckNodePort !== old.healthCheckNodePort)
    at.field('healthCheckNodePort').forbidden('field is immutable');
}
