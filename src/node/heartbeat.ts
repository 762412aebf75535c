import type { Lease } from '../api/generated/coordination-v1.ts';
import type { Node } from '../api/generated/core-v1.ts';
import { formatMicroTime } from '../api/time.ts';
import type { ControllerContext } from '../client/controller.ts';

const LEASE_SECONDS = 40;
export const RENEW_EVERY_MS = 10_000;

/** Makes a function that renews a node's Lease, and creates it if there is none. */
export function leaseRenewer({ client, clock }: ControllerContext): (node: Node) => Promise<void> {
  const leases = client.resource('coordination.k8s.io/v1', 'Lease');
  let held: Lease | undefined;
  return async ({ metadata: { name = '', uid = '' } }) => {
    const where = { name, namespace: 'kube-node-lease' };
    const old = held ?? (await leases.find(where));
    // If the write fails, the next attempt reads the Lease afresh.
    held = undefined;
    const renewTime = formatMicroTime(clock.now());
    const lease = {
      metadata: { ...where, ...old?.metadata, ownerReferences: [{ apiVersion: 'v1', kind: 'Node', name, uid }] },
      spec: { ...old?.spec, holderIdentity: name, leaseDurationSeconds: LEASE_SECONDS, renewTime },
    };
    held = await (old ? leases.update(lease) : leases.create(lease));
  };
}
