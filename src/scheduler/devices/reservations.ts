// Which devices are taken, and the writes that take them.
import type { Pod } from '../../api/generated/core-v1.ts';
import type { AllocationResult, ResourceClaim } from '../../api/generated/resource-v1.ts';
import { keyOf } from '../../api/object.ts';
import { StatusError } from '../../api/status.ts';
import { deepEqual } from '../../base/json.ts';
import { messageOf } from '../../base/log.ts';
import type { Indexer } from '../../client/cache.ts';
import type { Collection } from '../../client/collection.ts';
import { isRace } from '../../client/work-queue.ts';
import { DELETE_PROTECTION, isReservedFor, reservedFor } from '../../rules/resource-claims.ts';
import type { Grant } from './fit.ts';
import { deviceId } from './pools.ts';

/** Admin access takes a device from no one. */
const takenBy = (allocation: AllocationResult | undefined): string[] =>
  allocation?.devices.results?.filter(({ adminAccess }) => !adminAccess).map(deviceId) ?? [];

const byDevice: Indexer<ResourceClaim> = ({ status }) => takenBy(status.allocation);

export class Reservations {
  readonly #claims: Collection<ResourceClaim>;
  /** The claims, by uid, and the devices whose allocation is decided and not yet stored. */
  readonly #assumedClaims = new Set<string | undefined>();
  readonly #assumedDevices = new Set<string>();
  /** By uid, the last write in line for each claim. Pods that share one take turns, or most would conflict. */
  readonly #writes = new Map<string | undefined, Promise<void>>();

  constructor(claims: Collection<ResourceClaim>) {
    this.#claims = claims;
  }

  readonly isAllocated = (id: string): boolean => this.#assumedDevices.has(id) || this.#claims.cache.has(byDevice, id);

  isBeingAllocated({ metadata }: ResourceClaim): boolean {
    return this.#assumedClaims.has(metadata.uid);
  }

  /** The devices count as taken from the moment of the call. */
  async reserve(pod: Pod, grants: readonly Grant[]): Promise<void> {
    const uids = grants.flatMap(({ claim, allocation }) => (allocation ? [claim.metadata.uid] : []));
    const devices = grants.flatMap(({ allocation }) => takenBy(allocation));
    for (const uid of uids) this.#assumedClaims.add(uid);
    for (const id of devices) this.#assumedDevices.add(id);
    try {
      for (const grant of grants) await this.#inTurn(grant.claim, () => this.#write(pod, grant));
    } finally {
      for (const uid of uids) this.#assumedClaims.delete(uid);
      for (const id of devices) this.#assumedDevices.delete(id);
    }
  }

  async deallocate(claim: ResourceClaim): Promise<void> {
    await this.#claims.update({ ...claim, status: {} }, 'status');
  }

  async #inTurn({ metadata: { uid } }: ResourceClaim, write: () => Promise<void>): Promise<void> {
    const turn = this.#writes.get(uid)?.then(write, write) ?? write();
    this.#writes.set(uid, turn);
    try {
      await turn;
    } finally {
      if (this.#writes.get(uid) === turn) this.#writes.delete(uid);
    }
  }

  async #write(pod: Pod, { claim: planned, allocation }: Grant): Promise<void> {
    const key = keyOf(planned.metadata);
    let claim = this.#claims.cache.get(key);
    if (
      !claim ||
      claim.metadata.uid !== planned.metadata.uid ||
      claim.metadata.deletionTimestamp ||
      !deepEqual(claim.status.allocation, planned.status.allocation)
    )
      throw new StatusError(409, 'Conflict', `claim ${key} has changed in the meantime`);
    if (isReservedFor(claim, pod)) return;
    const failing = (step: string) => (error: unknown) => {
      throw isRace(error) ? error : new Error(`${step} claim ${key}: ${messageOf(error)}`, { cause: error });
    };
    const { finalizers = [] } = claim.metadata;
    if (allocation && !finalizers.includes(DELETE_PROTECTION)) {
      const metadata = { ...claim.metadata, finalizers: [...finalizers, DELETE_PROTECTION] };
      claim = await this.#claims.update({ ...claim, metadata }).catch(failing('add finalizer to'));
    }
    const allocated = allocation ? { ...claim, status: { ...claim.status, allocation } } : claim;
    await this.#claims
      .update(reservedFor(allocated, pod), 'status')
      .catch(failing(allocation ? 'add allocation and reservation to' : 'add reservation to'));
  }
}
