// The hints of a Service's endpoints, from its topology annotation or else its `trafficDistribution`.
import type { Service } from '../../api/generated/core-v1.ts';
import type { Endpoint, EndpointHints } from '../../api/generated/discovery-v1.ts';
import { servedZones } from './zone-shares.ts';

/** The older annotation overrules the newer. */
export function isTopologyAware({ metadata: { annotations = {} } }: Service): boolean {
  const mode =
    annotations['service.kubernetes.io/topology-aware-hints'] ?? annotations['service.kubernetes.io/topology-mode'];
  return mode === 'Auto' || mode === 'auto';
}

function preferredHints({ spec: { trafficDistribution } }: Service, endpoint: Endpoint): EndpointHints | undefined {
  const { zone, nodeName } = endpoint;
  const forZones = trafficDistribution && zone ? [{ name: zone }] : undefined;
  const forNodes = trafficDistribution === 'PreferSameNode' && nodeName ? [{ name: nodeName }] : undefined;
  return (forZones ?? forNodes) && { forZones, forNodes };
}

export interface HintPlan {
  hints: ReadonlyMap<Endpoint, EndpointHints | undefined>;
  /** Why a Service that is topology-aware gets none. */
  refusal?: string;
}

/** For the endpoints of one address type. Only those that are ready get hints. */
export function planHints(
  service: Service,
  endpoints: readonly Endpoint[],
  shares: () => ReadonlyMap<string, number> | undefined,
): HintPlan {
  const isAware = isTopologyAware(service);
  if (!isAware && !service.spec.trafficDistribution) return { hints: new Map() };
  const ready = endpoints.filter(({ conditions }) => conditions.ready);
  if (!isAware) return { hints: new Map(ready.map((endpoint) => [endpoint, preferredHints(service, endpoint)])) };
  // In a fixed order, so that the same endpoints are lent to other zones each time.
  ready.sort((a, b) => (String(a.targetRef?.name) < String(b.targetRef?.name) ? -1 : 1));
  const served = servedZones(
    ready.map(({ zone }) => zone),
    shares(),
  );
  if (typeof served === 'string') return { hints: new Map(), refusal: served };
  return { hints: new Map(ready.map((endpoint, index) => [endpoint, { forZones: [{ name: served[index] ?? '' }] }])) };
}
