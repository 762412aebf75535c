// The cluster's Services, as the things that carry traffic and answer for names need them.
import type { Node, Service, ServicePort } from '../../api/generated/core-v1.ts';
import type { Endpoint, EndpointSlice } from '../../api/generated/discovery-v1.ts';
import { keyOf } from '../../api/object.ts';
import type { Address } from '../../api/service-map.ts';
import type { Cache } from '../../client/cache.ts';
import { byLabel } from '../../client/indexes.ts';
import { isUnrouted } from '../../rules/simulated-pods.ts';
import { zoneOf } from '../../rules/zones.ts';

export interface Directory {
  services: Cache<Service>;
  slices: Cache<EndpointSlice>;
}

type Backend = Address & Pick<Endpoint, 'nodeName' | 'hints'>;

export interface Route {
  service: Service;
  port: ServicePort;
  clusterIP: string;
  backends: Backend[];
  /** Those of them that hints reserve for this node or its zone. A traffic policy of `Local` goes by `backends`. */
  hinted?: Backend[];
}

export const isApiService = ({ metadata }: Service): boolean => keyOf(metadata) === 'default/kubernetes';

export const clusterAddress = ({ spec }: Service): string | undefined =>
  spec.clusterIPs?.find((ip) => ip.includes('.'));

/** How long an idle client stays with its backend, if the Service has session affinity. */
export const affinitySeconds = ({ spec }: Service): number | undefined =>
  spec.sessionAffinity === 'ClientIP' ? spec.sessionAffinityConfig?.clientIP?.timeoutSeconds : undefined;

export const slicesOf = ({ slices }: Directory, { metadata }: Service): EndpointSlice[] =>
  slices
    .by(byLabel, `${metadata.namespace}/kubernetes.io/service-name=${metadata.name}`)
    .filter(({ addressType }) => addressType === 'IPv4');

export const readyEndpoints = (directory: Directory, service: Service): Endpoint[] =>
  slicesOf(directory, service).flatMap(
    ({ endpoints }) => endpoints?.filter(({ conditions }) => conditions.ready !== false) ?? [],
  );

/** Hints count only if every endpoint has them, and some name the place. Those for nodes come before those for zones. */
function hintedFor(node: Node | undefined, ready: readonly Backend[]): Backend[] | undefined {
  const meantFor = (field: 'forNodes' | 'forZones', place: string | undefined): Backend[] | undefined => {
    if (!place || !ready.every(({ hints }) => hints?.[field]?.length)) return undefined;
    const chosen = ready.filter(({ hints }) => hints?.[field]?.some(({ name }) => name === place));
    return chosen.length > 0 ? chosen : undefined;
  };
  return meantFor('forNodes', node?.metadata.name) ?? meantFor('forZones', zoneOf(node));
}

/** For the traffic that leaves `node`. With none ready, pods that are still serving as they shut down will do. */
export function routesOf(directory: Directory, node?: Node): Route[] {
  return directory.services.list().flatMap((service) => {
    const clusterIP = clusterAddress(service);
    return (clusterIP ? (service.spec.ports ?? []) : []).map((port) => {
      const all = slicesOf(directory, service).flatMap(({ ports, endpoints }) => {
        const number = ports?.find(({ name }) => name === (port.name ?? ''))?.port;
        return (endpoints ?? []).flatMap(({ addresses, ...rest }) =>
          number && addresses?.[0] && !isUnrouted(addresses[0]) ? { ...rest, host: addresses[0], port: number } : [],
        );
      });
      const ready = all.filter(({ conditions }) => conditions.ready !== false);
      return {
        service,
        port,
        clusterIP: clusterIP ?? '',
        backends: ready.length > 0 ? ready : all.filter(({ conditions }) => conditions.serving),
        hinted: hintedFor(node, ready),
      };
    });
  });
}
