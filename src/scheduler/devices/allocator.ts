// The scheduler's part of dynamic resource allocation. It is loaded for the first pod that has a claim.
import type { SelectDevices } from '../../api/device-selection.ts';
import type { Pod } from '../../api/generated/core-v1.ts';
import type { ResourceClaim } from '../../api/generated/resource-v1.ts';
import { keyOf } from '../../api/object.ts';
import { isControlledBy } from '../../rules/ownership.ts';
import { claimNameOf } from '../../rules/resource-claims.ts';
import type { DeviceView } from '../plugin.ts';
import { DeviceFit, type Grant } from './fit.ts';
import { requestsOf } from './requests.ts';
import { Reservations } from './reservations.ts';
import { type Selection, sharedSelections } from './selections.ts';

export class DeviceAllocator {
  readonly #view: DeviceView;
  readonly #select: SelectDevices;
  readonly #retry: (key: string) => void;
  readonly #reservations: Reservations;
  readonly #selectionOf = sharedSelections();
  /** The pods that wait for another's allocation of a claim that they share. */
  readonly #sharers = new Set<string>();

  constructor(view: DeviceView, select: SelectDevices, retry: (key: string) => void) {
    this.#view = view;
    this.#select = select;
    this.#retry = retry;
    this.#reservations = new Reservations(view.claims);
  }

  /** The pod's filter, to be used at once. Or else the work after which, if it will help, the pod is tried again. */
  prepare(pod: Pod): DeviceFit | Promise<void> | undefined {
    const key = keyOf(pod.metadata);
    const { classes, slices } = this.#view;
    const claims = this.#claimsOf(pod);
    if (!claims) return undefined;
    const unallocated = claims.filter(({ status }) => !status.allocation);
    if (unallocated.some((claim) => this.#reservations.isBeingAllocated(claim))) return void this.#sharers.add(key);
    const requests = requestsOf(unallocated, classes, this.#selectionOf);
    const selections = new Set(typeof requests === 'string' ? [] : requests.flat().map(({ selection }) => selection));
    const all = slices.list();
    const behind = [...selections].filter((selection) => selection.unknownAmong(all).length > 0);
    if (behind.length > 0) return this.#evaluate(behind, key);
    return new DeviceFit(pod, claims, requests, slices, this.#reservations.isAllocated);
  }

  async reserve(pod: Pod, grants: readonly Grant[]): Promise<void> {
    try {
      await this.#reservations.reserve(pod, grants);
    } finally {
      for (const key of this.#sharers) this.#retry(key);
      this.#sharers.clear();
    }
  }

  deallocate(claim: ResourceClaim): Promise<void> {
    return this.#reservations.deallocate(claim);
  }

  /** Nothing while one is missing, is being deleted or is another pod's. As upstream, the pod then waits in silence. */
  #claimsOf(pod: Pod): ResourceClaim[] | undefined {
    const claims = new Set<ResourceClaim>();
    for (const entry of pod.spec.resourceClaims ?? []) {
      const name = claimNameOf(pod, entry);
      if (name === null) continue;
      const claim = name && this.#view.claims.cache.get(keyOf({ namespace: pod.metadata.namespace, name }));
      if (!claim || claim.metadata.deletionTimestamp) return undefined;
      if (!entry.resourceClaimName && !isControlledBy(claim, pod)) return undefined;
      claims.add(claim);
    }
    return [...claims];
  }

  /** Only the first pod to need a selection waits here, so a slow one cannot fill all the scheduler's lanes. */
  async #evaluate(selections: readonly Selection[], key: string): Promise<void> {
    for (const selection of selections) {
      if (selection.waiting) return void selection.waiting.add(key);
      const waiting = new Set<string>();
      selection.waiting = waiting;
      await selection.evaluate(selection.unknownAmong(this.#view.slices.list()), this.#select);
      selection.waiting = undefined;
      for (const each of [key, ...waiting]) this.#retry(each);
    }
  }
}
