import os from 'node:os';
import { formatIp, networkOf, parseCidr } from '../api/ip.ts';

export const HOST = '127.0.0.1';
const USUAL_NAMES = [
  HOST,
  'localhost',
  'kubernetes',
  'kubernetes.default',
  'kubernetes.default.svc',
  'kubernetes.default.svc.cluster.local',
];

export const isWildcard = (host: string): boolean => host === '0.0.0.0' || host === '::';

export function advertisedAddress(host: string): string {
  if (!isWildcard(host)) return host;
  const addresses = Object.values(os.networkInterfaces()).flatMap((each = []) => each);
  return addresses.find(({ family, internal }) => family === 'IPv4' && !internal)?.address ?? HOST;
}

/** For the API server's certificate. Pods reach the server at the first address of the Service range. */
export function servingNames(host: string, serviceCidrs: readonly string[]): string[] {
  const firsts = serviceCidrs
    .flatMap((text) => parseCidr(text) ?? [])
    .map((cidr) => formatIp({ ...cidr.ip, value: networkOf(cidr).value + 1n }));
  const own = isWildcard(host)
    ? Object.values(os.networkInterfaces()).flatMap((each = []) => each.map(({ address }) => address))
    : [host];
  return [...new Set([...USUAL_NAMES, ...firsts, ...own])];
}
