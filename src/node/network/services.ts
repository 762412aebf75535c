// The cluster's Services, as the things that carry traffic and answer for names need them.
import type { Service, ServicePort } from '../../api/generated/core-v1.ts';
import type { Endpoint, EndpointSlice } from '../../api/generated/discovery-v1.ts';
import { keyOf } from '../../api/object.ts';
import type { Address } from '../../api/service-map.ts';
import type { Cache } from '../../client/cache.ts';
import { byLabel } from '../../client/indexes.ts';

export interface Directory {
  services: Cache<Service>;
  slices: Cache<EndpointSlice>;
}

export interface Route {
  service: Service;
  port: ServicePort;
  clusterIP: string;
  backends: (Address & { nodeName?: string })[];
}

export const isApiService = ({ metadata }: Service): boolean => keyOf(metadata) === 'default/kubernetes';

export const clusterAddress = ({ spec }: Service): string | undefined =>
  spec.clusterIPs?.find((ip) => ip.includes('.'));

export const slicesOf = ({ slices }: Directory, { metadata }: Service): EndpointSlice[] =>
  slices
    .by(byLabel, `${metadata.namespace}/kubernetes.io/service-name=${metadata.name}`)
    .filter(({ addressType }) => addressType === 'IPv4');

export const readyEndpoints = (directory: Directory, service: Service): Endpoint[] =>
  slicesOf(directory, service).flatMap(
    ({ endpoints }) => endpoints?.filter(({ conditions }) => conditions.ready !== false) ?? [],
  );

/** With none ready, pods that are still serving as they shut down will do. */
export function routesOf(directory: Directory): Route[] {
  return directory.services.list().flatMap((service) => {
    const clusterIP = clusterAddress(service);
    return (clusterIP ? (service.spec.ports ?? []) : []).map((port) => {
      const all = slicesOf(directory, service).flatMap(({ ports, endpoints }) => {
        const number = ports?.find(({ name }) => name === (port.name ?? ''))?.port;
        return (endpoints ?? []).flatMap(({ addresses, ...rest }) =>
          number && addresses?.[0] ? { ...rest, host: addresses[0], port: number } : [],
        );
      });
      const ready = all.filter(({ conditions }) => conditions.ready !== false);
      return {
        service,
        port,
        clusterIP: clusterIP ?? '',
        backends: ready.length > 0 ? ready : all.filter(({ conditions }) => conditions.serving),
      };
    });
  });
}
