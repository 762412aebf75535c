import type { Service } from '../../api/generated/core-v1.ts';
import { hasReason } from '../../api/status.ts';
import { dns1035Label } from '../../api/validation/formats.ts';
import { clone } from '../../base/json.ts';
import type { Client } from '../../client/client.ts';
import { streamFor } from '../../registry/random-stream.ts';
import type { Resource } from '../../registry/resource.ts';
import { followClusterIp, keepAllocated } from './carry-over.ts';
import { AddressClaim } from './cluster-ips.ts';
import { chooseFamilies, familyOf } from './families.ts';
import { addressesOf, recordAddress, recordsOf, releaseAddresses } from './ip-records.ts';
import { heldPorts, NODE_PORTS, PortClaim, type PortHolders } from './node-ports.ts';
import type { PortAllocator } from './port-allocator.ts';

function without<T>(items: T[], kept: T[]): T[] {
  const excluded = new Set(kept);
  return items.filter((item) => !excluded.has(item));
}

/** The hooks that give one cluster's Services their addresses and node ports, and take them back. */
export function allocation(
  serviceCidrs: readonly string[],
  allocator: PortAllocator,
  nodePorts = NODE_PORTS,
): Pick<Resource<Service>, 'start' | 'reserve' | 'afterSave' | 'afterDelete'> {
  const families = serviceCidrs.map((range) => familyOf(range.split('/')[0] ?? ''));
  const release = async (
    client: Client,
    { metadata }: Service,
    addresses: string[],
    ports: Iterable<number>,
  ): Promise<void> => {
    const freed = [...ports];
    const free = (holders: PortHolders): void => {
      for (const port of freed) if ((holders.get(port) ?? metadata.uid) === metadata.uid) holders.delete(port);
    };
    if (freed.length > 0) await allocator.update(client, free);
    await releaseAddresses(client, addresses);
  };

  return {
    start: () => allocator.start(),
    async reserve(draft, old, context) {
      const { client, dryRun } = context;
      const stream = streamFor(context, 'service allocation', draft.metadata.name);
      if (old) keepAllocated(draft.spec, old.spec);
      followClusterIp(draft.spec, old?.spec);
      chooseFamilies(draft, old?.spec, families, context.release);
      const owner = old ?? draft;
      // An IPAddress cannot refer to every name, and validation is about to refuse this one.
      const misnamed = dns1035Label(draft.metadata.name ?? '').length > 0;
      const addresses = new AddressClaim(client, draft, dryRun || misnamed, stream);
      let taken: Iterable<number> = [];
      const undo = (): Promise<void> => release(client, owner, addresses.taken, dryRun ? [] : taken);
      try {
        await addresses.fill(old);
        const asked = clone({ ports: draft.spec.ports, healthCheckNodePort: draft.spec.healthCheckNodePort });
        let claim: PortClaim | undefined;
        await allocator.update(client, (holders) => {
          if (claim) Object.assign(draft.spec, clone(asked));
          claim = new PortClaim(nodePorts, holders, draft, dryRun, stream);
          claim.fill(old?.spec);
          for (const port of dryRun ? [] : claim.taken) holders.set(port, owner.metadata.uid);
        });
        taken = claim?.taken ?? [];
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
    // A Service that is created through its status has reserved nothing. Upstream's repair loop makes up for that.
    async afterSave(service, { client, subresource }) {
      if (!subresource) return;
      for (const name of addressesOf(service))
        if (!(await recordsOf(client).find({ name }))) await recordAddress(client, name, service);
    },
    async afterDelete(service, { client }) {
      await release(client, service, addressesOf(service), heldPorts(service.spec));
      // Upstream's API server does this itself, whoever made them.
      const { namespace, name } = service.metadata;
      await client
        .resource('v1', 'Endpoints')
        .delete({ namespace, name })
        .catch((error) => {
          if (!hasReason(error, 'NotFound')) throw error;
        });
    },
  };
}
