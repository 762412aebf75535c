// Renewals are the one kind of write that does not wait for the disk. docs/resilience.md says why that is safe.
import type { Lease } from '../../api/generated/coordination-v1.ts';
import { keyOf } from '../../api/object.ts';
import { formatMicroTime } from '../../api/time.ts';
import { deepEqual } from '../../base/json.ts';
import { revisionOf, type Store } from '../../storage/store.ts';

const timeless = ({ metadata, spec }: Lease): unknown => [
  { ...metadata, resourceVersion: undefined, managedFields: undefined },
  { ...spec, renewTime: undefined },
];

export const isRenewal = (lease: Lease, old: Lease): boolean =>
  !!old.spec.holderIdentity && deepEqual(timeless(lease), timeless(old));

/** Any held Lease may have lost a renewal, so each is renewed now, before any client can read it. */
export async function restampLeases(store: Store, now: number): Promise<void> {
  const held = ((await store.list('leases')).objects as Lease[]).filter(({ spec }) => spec.holderIdentity);
  await Promise.all(
    held.map((lease) => {
      // Later than before whatever the clock says, since a rival goes by whether the record has changed.
      const renewTime = formatMicroTime(Math.max(now, (Date.parse(lease.spec.renewTime ?? '') || 0) + 1));
      const renewed: Lease = { ...lease, spec: { ...lease.spec, renewTime } };
      return store.put('leases', keyOf(lease.metadata), renewed, { expected: revisionOf(lease) });
    }),
  );
}
