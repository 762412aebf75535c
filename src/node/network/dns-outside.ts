// Names outside the cluster, looked up as this machine would.
import dns from 'node:dns/promises';
import type { Answer } from 'dns-packet';
import { addressRecords, type Found, TTL } from './dns-records.ts';

/** By record type, to the data of each record. */
const LOOKUPS: Record<string, (name: string) => Promise<unknown[]>> = {
  CNAME: (name) => dns.resolveCname(name),
  NS: (name) => dns.resolveNs(name),
  PTR: (name) => dns.resolvePtr(name),
  TXT: (name) => dns.resolveTxt(name),
  MX: async (name) => (await dns.resolveMx(name)).map(({ priority, exchange }) => ({ preference: priority, exchange })),
  SRV: async (name) => (await dns.resolveSrv(name)).map(({ name: target, ...rest }) => ({ ...rest, target })),
};

/** Any other type has no records: pods have no IPv6, so an AAAA record would only mislead them. */
export async function outsideRecords(name: string, type: string): Promise<Found> {
  try {
    if (type === 'A') {
      const addresses = (await dns.lookup(name, { family: 4, all: true })).map(({ address }) => address);
      return addressRecords(name, addresses);
    }
    return ((await LOOKUPS[type]?.(name)) ?? []).map((data) => ({ type, name, ttl: TTL, data }) as Answer);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOTFOUND') return undefined;
    if (code === 'ENODATA') return [];
    throw error;
  }
}
