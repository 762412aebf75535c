// Each cluster IP in use is recorded by an IPAddress of that name, so the store itself keeps two Services from sharing one.
import type { Service } from '../../api/generated/core-v1.ts';
import type { IPAddress } from '../../api/generated/networking-v1.ts';
import { formatIp, parseIp } from '../../api/ip.ts';
import { keyOf } from '../../api/object.ts';
import { hasReason } from '../../api/status.ts';
import type { Client, ResourceClient } from '../../client/client.ts';
import { familyOf } from './families.ts';

const MANAGED_BY = 'ipaddress.kubernetes.io/managed-by';
const ALLOCATOR = 'ipallocator.k8s.io';

export const recordsOf = (client: Client): ResourceClient<IPAddress> =>
  client.resource('networking.k8s.io/v1', 'IPAddress');

/** A Service's cluster IPs, in their canonical spelling. */
export const addressesOf = ({ spec }: Service): string[] =>
  (spec.clusterIPs ?? []).flatMap((address) => parseIp(address) ?? []).map(formatIp);

/** Resolves to false if the address is taken. */
export async function recordAddress(client: Client, address: string, { metadata }: Service): Promise<boolean> {
  const labels = { 'ipaddress.kubernetes.io/ip-family': familyOf(address), [MANAGED_BY]: ALLOCATOR };
  const parentRef = { resource: 'services', namespace: metadata.namespace, name: metadata.name };
  try {
    await recordsOf(client).create({ metadata: { name: address, labels }, spec: { parentRef } });
    return true;
  } catch (error) {
    if (hasReason(error, 'AlreadyExists')) return false;
    throw error;
  }
}

export async function releaseAddresses(client: Client, addresses: readonly string[]): Promise<void> {
  for (const name of addresses) {
    await recordsOf(client)
      .delete({ name })
      .catch((error) => {
        if (!hasReason(error, 'NotFound')) throw error;
      });
  }
}

/** Another server may have freed the address meanwhile, and given it out again. */
async function removeRecord(client: Client, { metadata }: IPAddress): Promise<void> {
  try {
    await recordsOf(client).delete(metadata, { preconditions: { uid: metadata.uid } });
  } catch (error) {
    if (!hasReason(error, 'NotFound', 'Conflict')) throw error;
  }
}

/**
 * A Service and its records are separate writes, so a crash can leave either without the other. `mayBeAwaited` spares a
 * record whose Service may be about to be stored.
 */
export async function repairAddresses(client: Client, mayBeAwaited: (record: IPAddress) => boolean): Promise<void> {
  const records = await recordsOf(client).list({ labelSelector: `${MANAGED_BY}=${ALLOCATOR}` });
  const { items } = await client.resource('v1', 'Service').list();
  const unrecorded = new Map(items.flatMap((service) => addressesOf(service).map((address) => [address, service])));
  for (const record of records.items) {
    const { metadata, spec } = record;
    const { name = '' } = metadata;
    const user = unrecorded.get(name);
    if (user && keyOf(user.metadata) === keyOf(spec.parentRef ?? {})) unrecorded.delete(name);
    else if (!mayBeAwaited(record)) await removeRecord(client, record);
  }
  await Promise.all([...unrecorded].map(([address, service]) => recordAddress(client, address, service)));
}
