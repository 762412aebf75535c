import { createHash } from 'node:crypto';
import type { EndpointAddress, EndpointPort, EndpointSubset } from '../../api/generated/core-v1.ts';
import type { Backend } from './backends.ts';

export const CAPACITY = 1000;

/** Upstream orders ports by a hash of their Go values. */
function rank({ name = '', port, protocol, appProtocol }: EndpointPort): string {
  const fields = `Name:(string)${name} Port:(int32)${port} Protocol:(v1.Protocol)${protocol} AppProtocol:(*string)${appProtocol ?? '<nil>'}`;
  return createHash('md5').update(`(v1.EndpointPort){${fields}}`).digest('hex');
}

/** One subset for each set of ports that the same addresses serve. Beyond the capacity, ready addresses are kept first. */
export function subsetsOf(backends: readonly (Backend & { ready: boolean })[], hasPorts: boolean): EndpointSubset[] {
  const order = ({ ip, targetRef }: Backend): string => `${ip} ${targetRef.uid}`;
  const kept = backends
    .toSorted((a, b) => Number(b.ready) - Number(a.ready) || (order(a) < order(b) ? -1 : 1))
    .slice(0, CAPACITY);
  const subset = (members: typeof kept, ports?: EndpointPort[]): EndpointSubset => {
    const addresses = (ready: boolean): EndpointAddress[] | undefined => {
      const chosen = members.filter((member) => member.ready === ready);
      return chosen.length > 0 ? chosen.map(({ ports: _, ready: __, ...address }) => address) : undefined;
    };
    return { addresses: addresses(true), notReadyAddresses: addresses(false), ports };
  };
  if (!hasPorts) return kept.length > 0 ? [subset(kept)] : [];

  const byPort = new Map<string, { port: EndpointPort; members: typeof kept }>();
  for (const backend of kept) {
    for (const port of backend.ports) {
      const key = `${port.name} ${port.port}`;
      if (!byPort.get(key)?.members.push(backend)) byPort.set(key, { port, members: [backend] });
    }
  }
  const subsets = new Map<string, EndpointSubset>();
  for (const { port, members } of [...byPort.values()].sort((a, b) => (rank(a.port) < rank(b.port) ? -1 : 1))) {
    const key = members.map(order).join();
    if (!subsets.get(key)?.ports?.push(port)) subsets.set(key, subset(members, [port]));
  }
  return [...subsets.values()];
}
