import type { Service } from '../../api/generated/core-v1.ts';
import { dns1035Label } from '../../api/validation/formats.ts';
import type { Client } from '../../client/client.ts';
import type { Resource } from '../../registry/resource.ts';
import { followClusterIp, keepAllocated } from './carry-over.ts';
import { AddressClaim } from './cluster-ips.ts';
import { chooseFamilies, familyOf } from './families.ts';
import { addressesOf, releaseAddresses } from './ip-records.ts';
import { heldPorts, PortClaim, type PortHolders } from './node-ports.ts';

async function loadHolders(client: Client): Promise<PortHolders> {
  const { items } = await client.resource('v1', 'Service').list();
  return new Map(items.flatMap(({ metadata, spec }) => heldPorts(spec).map((port) => [port, metadata.uid])));
}

const without = <T>(items: T[], kept: T[]): T[] => items.filter((item) => !kept.includes(item));

/** The hooks that give one cluster's Services their addresses and node ports, and take them back. */
export function allocation(serviceCidrs: readonly string[]): Pick<Resource<Service>, 'reserve' | 'afterDelete'> {
  const families = serviceCidrs.map((range) => familyOf(range.split('/')[0] ?? ''));
  let loading: Promise<PortHolders> | undefined;
  const holdersOf = (client: Client): Promise<PortHolders> => {
    loading ??= loadHolders(client).catch((error) => {
      loading = undefined;
      throw error;
    });
    return loading;
  };
  const release = async (
    client: Client,
    { metadata }: Service,
    addresses: string[],
    ports: Iterable<number>,
  ): Promise<void> => {
    const holders = await holdersOf(client);
    for (const port of ports) if (holders.get(port) === metadata.uid) holders.delete(port);
    await releaseAddresses(client, addresses);
  };

  return {
    async reserve(draft, old, { client, dryRun }) {
      if (old) keepAllocated(draft.spec, old.spec);
      followClusterIp(draft.spec, old?.spec);
      chooseFamilies(draft, old?.spec, families);
      const owner = old ?? draft;
      // An IPAddress cannot refer to every name, and validation is about to refuse this one.
      const misnamed = dns1035Label(draft.metadata.name ?? '').length > 0;
      const addresses = new AddressClaim(client, draft, dryRun || misnamed);
      const ports = new PortClaim(await holdersOf(client), draft, owner.metadata.uid, dryRun);
      const undo = (): Promise<void> => release(client, owner, addresses.taken, dryRun ? [] : ports.taken);
      try {
        await addresses.fill(old);
        ports.fill(old?.spec);
      } catch (error) {
        await undo();
        throw error;
      }
      const commit = async (): Promise<void> => {
        if (!old) return;
        const unused = without(heldPorts(old.spec), heldPorts(draft.spec));
        await release(client, old, without(addressesOf(old), addressesOf(draft)), unused);
      };
      return { commit, undo };
    },
    afterDelete: (service, { client }) => release(client, service, addressesOf(service), heldPorts(service.spec)),
  };
}
