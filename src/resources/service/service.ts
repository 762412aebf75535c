import type { Service } from '../../api/generated/core-v1.ts';
import { quote } from '../../api/go-format.ts';
import { parseCidr, parseIp } from '../../api/ip.ts';
import type { Release } from '../../api/release.ts';
import type { Check } from '../../api/validation/check.ts';
import { dns1035Label, dnsLabel } from '../../api/validation/formats.ts';
import { cidrWarnings, ipWarnings, validateLegacyIp } from '../../api/validation/ip.ts';
import { validateMetadata, validateMetadataUpdate } from '../../api/validation/metadata.ts';
import { type BuiltIn, defineResource } from '../../registry/resource.ts';
import type { Store } from '../../storage/store.ts';
import { balancerWarnings, validateBalancerHostname } from '../load-balancer.ts';
import { statusSubresource } from '../workload.ts';
import { allocation } from './allocation.ts';
import { dropUnneeded } from './carry-over.ts';
import { serviceColumns } from './columns.ts';
import { familyOf } from './families.ts';
import type { PortRange } from './node-ports.ts';
import { localPortAllocator, sharedPortAllocator } from './port-allocator.ts';
import { hasClusterIp, isBalanced, isExposed, isHeadless } from './traits.ts';
import { TOPOLOGY_HINTS, TOPOLOGY_MODE, validateService, validateSpecChange } from './validation.ts';

const DEFAULT_AFFINITY_SECONDS = 10_800;

function defaults({ spec, status }: Service): void {
  spec.type ||= 'ClusterIP';
  spec.sessionAffinity ||= 'None';
  if (spec.sessionAffinity === 'None') spec.sessionAffinityConfig = undefined;
  if (spec.sessionAffinity === 'ClientIP' && spec.sessionAffinityConfig?.clientIP?.timeoutSeconds === undefined)
    spec.sessionAffinityConfig = { clientIP: { timeoutSeconds: DEFAULT_AFFINITY_SECONDS } };
  for (const port of spec.ports ?? []) {
    port.protocol ||= 'TCP';
    port.targetPort ||= port.port;
  }
  if (isExposed(spec)) spec.externalTrafficPolicy ||= 'Cluster';
  if (hasClusterIp(spec)) spec.internalTrafficPolicy ??= 'Cluster';
  if (!isBalanced(spec)) return;
  spec.allocateLoadBalancerNodePorts ??= true;
  for (const ingress of status.loadBalancer.ingress ?? []) if (ingress.ip) ingress.ipMode ??= 'VIP';
}

function onRead(service: Service): Service {
  const { spec } = service;
  // An ExternalName keeps its policy, which only watches show.
  if (!hasClusterIp(spec))
    return spec.internalTrafficPolicy ? { ...service, spec: { ...spec, internalTrafficPolicy: undefined } } : service;
  if (spec.ipFamilies || !spec.clusterIPs) return service;
  // One that was created through its status was given no families.
  const isManual = isHeadless(spec) && !spec.selector;
  const named = isHeadless(spec) ? ['IPv4'] : spec.clusterIPs.map(familyOf);
  const ipFamilies = isManual ? ['IPv4', 'IPv6'] : named;
  return {
    ...service,
    spec: { ...spec, ipFamilies, ipFamilyPolicy: ipFamilies.length > 1 ? 'RequireDualStack' : 'SingleStack' },
  };
}

/** Before other kinds had warnings about addresses, a Service's also covered what cannot be read at all. */
function* unreadableWarnings({ loadBalancerIP, loadBalancerSourceRanges = [] }: Service['spec']): Iterable<string> {
  const advice = 'was accepted, but will be invalid in a future Kubernetes release';
  if (loadBalancerIP && !parseIp(loadBalancerIP)) yield `spec.loadBalancerIP: ${quote(loadBalancerIP)} ${advice}`;
  for (const [index, range] of loadBalancerSourceRanges.entries())
    if (!parseCidr(range)) yield `spec.loadBalancerSourceRanges[${index}]: ${quote(range)} ${advice}`;
}

function* warnings({ metadata, spec }: Service, _old: Service | undefined, { has }: Release): Iterable<string> {
  const { clusterIPs = [], externalIPs = [], loadBalancerIP = '', loadBalancerSourceRanges = [] } = spec;
  if (metadata.annotations?.[TOPOLOGY_HINTS] !== undefined)
    yield `annotation ${TOPOLOGY_HINTS} is deprecated, please use ${TOPOLOGY_MODE} instead`;
  for (const [index, address] of clusterIPs.entries()) yield* ipWarnings(`spec.clusterIPs[${index}]`, address);
  if (isHeadless(spec) && has.headlessServiceWarnings) {
    if (loadBalancerIP) yield 'spec.loadBalancerIP is ignored for headless services';
    if (externalIPs.length) yield 'spec.externalIPs is ignored for headless services';
    if (spec.sessionAffinity !== 'None') yield 'spec.SessionAffinity is ignored for headless services';
  }
  for (const [index, address] of externalIPs.entries()) yield* ipWarnings(`spec.externalIPs[${index}]`, address);
  yield* ipWarnings('spec.loadBalancerIP', loadBalancerIP);
  for (const [index, range] of loadBalancerSourceRanges.entries())
    yield* cidrWarnings(`spec.loadBalancerSourceRanges[${index}]`, range);
  if (!has.ipWarnings) yield* unreadableWarnings(spec);
  if (!hasClusterIp(spec) && externalIPs.length) yield 'spec.externalIPs is ignored when spec.type is "ExternalName"';
  if (hasClusterIp(spec) && spec.externalName)
    yield 'spec.externalName is ignored when spec.type is not "ExternalName"';
}

function validateStatus({ spec, status: { loadBalancer } }: Service, _old: Service, status: Check): void {
  const list = status.field('loadBalancer.ingress');
  if (loadBalancer.ingress && !isBalanced(spec)) {
    list.forbidden("may only be used when `spec.type` is 'LoadBalancer'");
    return;
  }
  list.each(loadBalancer.ingress, ({ ip, ipMode, hostname }, at) => {
    if (ip) {
      validateLegacyIp(ip, at.field('ip'));
      at.field('ipMode').oneOf(ipMode, ['Proxy', 'VIP']);
    } else if (ipMode !== undefined) at.field('ipMode').forbidden('may not be specified when `ip` is not set');
    validateBalancerHostname(hostname, at.field('hostname'));
  });
}

export const services = (serviceCidrs: readonly string[], store: Store, nodePorts?: PortRange): BuiltIn<Service> =>
  defineResource<Service>({
    group: '',
    version: 'v1',
    kind: 'Service',
    plural: 'services',
    collection: 'services/specs',
    shortNames: ['svc'],
    categories: ['all'],
    namespaced: true,
    createOnUpdate: true,
    returnsDeletedObject: true,
    defaults,
    ...allocation(
      serviceCidrs,
      store.isShared ? sharedPortAllocator(store, Date.now, nodePorts) : localPortAllocator(),
      nodePorts,
    ),
    prepareCreate(draft) {
      draft.status = { loadBalancer: {} };
    },
    prepareUpdate(draft, old) {
      draft.status = old.status;
      dropUnneeded(draft, old);
    },
    resetFields: [['status']],
    validate(service, at) {
      validateMetadata(
        service.metadata,
        at,
        at.release.gates.RelaxedServiceNameValidation ? dnsLabel : dns1035Label,
        true,
      );
      validateService(service, at);
    },
    validateUpdate(service, old, at) {
      validateMetadataUpdate(service.metadata, old.metadata, at);
      validateSpecChange(service.spec, old.spec, at.field('spec'));
      validateService(service, at);
    },
    warnings,
    onRead,
    columns: serviceColumns,
    selectableFields: {
      'spec.clusterIP': ({ spec }) => spec.clusterIP ?? '',
      'spec.type': ({ spec }) => spec.type ?? '',
    },
    unknownFieldMessage: (field) => `field label not supported: ${field}`,
    subresources: {
      proxy: { type: 'stream', kind: 'ServiceProxyOptions', verbs: ['create', 'delete', 'get', 'patch', 'update'] },
      status: { ...statusSubresource(validateStatus), mayCreate: true, warnings: balancerWarnings },
    },
  });
