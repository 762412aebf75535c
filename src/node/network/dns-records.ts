// The records of the cluster's zone and of its addresses, as version 1.1.0 of Kubernetes' DNS specification has them.
import { isIPv4 } from 'node:net';
import type { Answer } from 'dns-packet';
import type { Service } from '../../api/generated/core-v1.ts';
import { DOMAIN } from '../../rules/containers.ts';
import { clusterAddress, type Directory, slicesOf } from './services.ts';

export const TTL = 5;

/** Undefined if there is no such name. A name with only names below it has no records, but is there. */
export type Found = Answer[] | undefined;

interface Port {
  name?: string | null;
  protocol?: string;
  port?: number;
}

/** What a Service's name leads to: its cluster IP, or one endpoint. */
interface Target {
  name: string;
  ip: string;
  ports: readonly Port[];
}

/** It tells a resolver how long to remember that a name is missing. */
export const AUTHORITY: Answer = {
  type: 'SOA',
  name: DOMAIN,
  ttl: TTL,
  data: {
    mname: `ns.dns.${DOMAIN}`,
    rname: `hostmaster.${DOMAIN}`,
    serial: 1,
    refresh: 7200,
    retry: 1800,
    expire: 86_400,
    minimum: TTL,
  },
};

export const isInZone = (name: string): boolean => `.${name.toLowerCase()}`.endsWith(`.${DOMAIN}`);

export const addressRecords = (name: string, addresses: readonly string[]): Answer[] =>
  [...new Set(addresses)].map((data) => ({ type: 'A', name, ttl: TTL, data }));

const nameOf = ({ metadata }: Service): string => `${metadata.name}.${metadata.namespace}.svc.${DOMAIN}`;

function endpointsOf(directory: Directory, service: Service): Target[] {
  return slicesOf(directory, service).flatMap(({ endpoints, ports }) =>
    (endpoints ?? []).flatMap(({ addresses, hostname, conditions }) => {
      const ip = conditions.ready !== false && addresses?.[0];
      return ip ? { name: `${hostname ?? ip.replaceAll('.', '-')}.${nameOf(service)}`, ip, ports: ports ?? [] } : [];
    }),
  );
}

function targetsOf(directory: Directory, service: Service): Target[] {
  if (service.spec.clusterIP === 'None') return endpointsOf(directory, service);
  const ip = clusterAddress(service);
  return ip ? [{ name: nameOf(service), ip, ports: service.spec.ports ?? [] }] : [];
}

function portRecords(name: string, targets: Target[], accepts: (port: Port) => boolean): Answer[] {
  const records = targets.flatMap(({ name: target, ports }) =>
    ports.filter(accepts).flatMap(({ port }): [string, Answer][] => {
      if (!port) return [];
      return [[`${target}:${port}`, { type: 'SRV', name, ttl: TTL, data: { port, target, priority: 0, weight: 100 } }]];
    }),
  );
  return [...new Map(records).values()];
}

/** `below` has the labels before the Service's name, from right to left. */
function serviceRecords(directory: Directory, service: Service, name: string, below: string[]): Found {
  const { type, externalName = '' } = service.spec;
  const [first, second] = below;
  if (type === 'ExternalName')
    return first ? undefined : [{ type: 'CNAME', name, ttl: TTL, data: externalName.replace(/\.$/, '') }];
  if (first?.startsWith('_') && below.length <= 2) {
    const accepts = (port: Port): boolean =>
      first === `_${port.protocol?.toLowerCase()}` && !!port.name && (!second || second === `_${port.name}`);
    const records = portRecords(name, targetsOf(directory, service), accepts);
    if (records.length === 0) return undefined;
    return second ? records : [];
  }
  const targets = first
    ? endpointsOf(directory, service).filter((each) => each.name === name.toLowerCase())
    : targetsOf(directory, service);
  if (targets.length === 0) return undefined;
  const addresses = targets.map(({ ip }) => ip);
  return [...addressRecords(name, addresses), ...portRecords(name, targets, () => true)];
}

/** Every record of a name in the zone. */
export function zoneRecords(directory: Directory, name: string): Found {
  const labels = name.toLowerCase().split('.').reverse().slice(DOMAIN.split('.').length);
  const [kind, namespace, leaf, ...below] = labels;
  if (!kind) return [AUTHORITY];
  if (kind === 'dns-version') return namespace ? undefined : [{ type: 'TXT', name, ttl: TTL, data: '1.1.0' }];
  if (kind === 'pod') {
    if (!leaf) return [];
    const ip = leaf.replaceAll('-', '.');
    return below.length === 0 && isIPv4(ip) ? addressRecords(name, [ip]) : undefined;
  }
  if (kind !== 'svc') return undefined;
  if (!leaf) {
    const isUsed = !namespace || directory.services.list().some(({ metadata }) => metadata.namespace === namespace);
    return isUsed ? [] : undefined;
  }
  const service = directory.services.get(`${namespace}/${leaf}`);
  return service && serviceRecords(directory, service, name, below);
}

/** The address that a name in `in-addr.arpa` stands for. */
export function addressOfReverse(name: string): string | undefined {
  const ip = /^(.*)\.in-addr\.arpa$/i.exec(name)?.[1]?.split('.').reverse().join('.');
  return ip && isIPv4(ip) ? ip : undefined;
}

/** The names of a cluster IP, or of a ready endpoint of headless Services. */
export function reverseRecords(directory: Directory, name: string, ip: string): Answer[] {
  const targets = directory.services.list().flatMap((service) => targetsOf(directory, service));
  const names = new Set(targets.filter((each) => each.ip === ip).map((each) => each.name));
  return [...names].map((data) => ({ type: 'PTR', name, ttl: TTL, data }));
}
