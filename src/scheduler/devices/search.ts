// Finds devices on one node for all of a pod's requests together. It backtracks, and takes the first solution.
import type { ResourceClaim } from '../../api/generated/resource-v1.ts';
import { keyOf } from '../../api/object.ts';
import { own } from '../../base/json.ts';
import { lazy, perObject } from '../../base/lazy.ts';
import type { Inventory, Offer } from './pools.ts';
import { type Alternative, isAmong, type Request } from './requests.ts';
import { unsupportedInDevice } from './unsupported.ts';

const MAX_DEVICES_PER_CLAIM = 32;
/** On each node, each device may be looked at this often before the search draws on the pod's budget. */
const FREE_LOOKS = 64;

export interface Choice {
  alternative: Alternative;
  offer: Offer;
}

/** A fault in a claim, a class or a pool, which no other node makes good. */
export class AllocationError extends Error {}
export class BudgetSpent extends Error {}

/** How many more looks at a device one attempt to place a pod may take, on all nodes. */
export interface SearchBudget {
  looks: number;
}

const subjectOf = ({ claim, name }: Alternative): string => `claim ${keyOf(claim.metadata)}, request ${name}`;

/** As text that is equal only for the same type and value. */
function attributeOf({ slice, device: { attributes } }: Offer, name: string): string | undefined {
  const domain = `${slice.spec.driver}/`;
  const value =
    own(attributes, name) ?? (name.startsWith(domain) ? own(attributes, name.slice(domain.length)) : undefined);
  return value && Object.entries(value).join();
}

function selects({ claim, deviceClass, selection }: Alternative, { slice, index }: Offer): boolean {
  const verdict = selection.verdictOf(slice, index);
  if (typeof verdict === 'boolean') return verdict;
  const ofClass = deviceClass.spec.selectors?.length ?? 0;
  const selector =
    verdict.index < ofClass
      ? `class ${deviceClass.metadata.name}: selector #${verdict.index}`
      : `claim ${keyOf(claim.metadata)}: selector #${verdict.index - ofClass}`;
  throw new AllocationError(`${selector}: CEL runtime error: ${verdict.error}`);
}

export class Search {
  readonly #requests: readonly Request[];
  readonly #inventory: Inventory;
  readonly #isAllocated: (id: string) => boolean;
  readonly #budget: SearchBudget;
  readonly #choices: Choice[] = [];
  #freeLooks: number;

  constructor(
    requests: readonly Request[],
    inventory: Inventory,
    isAllocated: (id: string) => boolean,
    budget: SearchBudget,
  ) {
    this.#requests = requests;
    this.#inventory = inventory;
    this.#isAllocated = isAllocated;
    this.#budget = budget;
    this.#freeLooks = FREE_LOOKS * (inventory.offers.length + 1);
  }

  /** The devices in the order of the requests, or nothing if there are not enough. */
  run(): Choice[] | undefined {
    const least = new Map<ResourceClaim, number>();
    for (const request of this.#requests) {
      const { claim } = request[0] as Alternative;
      least.set(claim, (least.get(claim) ?? 0) + Math.min(...request.map((each) => this.#countOf(each))));
    }
    for (const [{ metadata }, count] of least) {
      if (count > MAX_DEVICES_PER_CLAIM)
        throw new AllocationError(
          `claim ${keyOf(metadata)}: number of requested devices ${count} exceeds the claim limit of ${MAX_DEVICES_PER_CLAIM}`,
        );
    }
    if (!this.#meet(0)) return undefined;
    const unsupported = this.#choices.map(({ offer }) => unsupportedInDevice(offer)).find(Boolean);
    if (unsupported) throw new AllocationError(unsupported);
    return this.#choices;
  }

  /** What `All` means here. It is not known while any pool is in doubt. */
  readonly #everyMatch = perObject((alternative: Alternative): Offer[] => {
    const doubtful = this.#inventory.pools.find(({ isIncomplete, duplicate }) => isIncomplete || duplicate);
    if (!doubtful) return this.#inventory.offers.filter((offer) => selects(alternative, offer));
    const state = doubtful.isIncomplete ? 'being updated' : 'invalid';
    throw new AllocationError(
      `${subjectOf(alternative)}: asks for all devices, but resource pool ${doubtful.id} is currently ${state}`,
    );
  });

  /** All that tells devices apart. */
  readonly #criteria = lazy(() => {
    const alternatives = this.#requests.flat();
    const claims = new Set(alternatives.map(({ claim }) => claim));
    const constraints = [...claims].flatMap(({ spec }) => spec.devices.constraints ?? []);
    return {
      selections: [...new Set(alternatives.map(({ selection }) => selection))],
      attributes: [...new Set(constraints.flatMap(({ matchAttribute }) => matchAttribute ?? []))],
    };
  });

  /** Devices of one kind are alike to every request and constraint, so where one has failed the rest would too. */
  readonly #kindOf = perObject((offer: Offer): string => {
    const { selections, attributes } = this.#criteria();
    return JSON.stringify([
      this.#isAllocated(offer.id),
      selections.map((selection) => selection.verdictOf(offer.slice, offer.index)),
      attributes.map((name) => attributeOf(offer, name)),
    ]);
  });

  #countOf(alternative: Alternative): number {
    return alternative.count === 'All' ? this.#everyMatch(alternative).length : alternative.count;
  }

  #look(): void {
    if (--this.#freeLooks < 0 && --this.#budget.looks < 0) throw new BudgetSpent();
  }

  /** Meets the requests from this one on. If it cannot, the choices are as they were. */
  #meet(position: number): boolean {
    const request = this.#requests[position];
    if (!request) return true;
    return request.some((alternative) => {
      this.#look();
      const count = this.#countOf(alternative);
      const held = this.#choices.filter((choice) => choice.alternative.claim === alternative.claim).length;
      if (count === 0 || held + count > MAX_DEVICES_PER_CLAIM) return false;
      const meetRest = (): boolean => this.#meet(position + 1);
      return alternative.count === 'All'
        ? this.#takeAll(alternative, meetRest)
        : this.#takeSome(alternative, count, 0, meetRest);
    });
  }

  #takeAll(alternative: Alternative, meetRest: () => boolean): boolean {
    const before = this.#choices.length;
    const hasAll = this.#everyMatch(alternative).every((offer) => {
      this.#look();
      if (!this.#isFree(alternative, offer)) return false;
      if (this.#meetsConstraints(alternative, offer)) return this.#choices.push({ alternative, offer });
      throw new AllocationError(
        `${subjectOf(alternative)}: cannot add device ${offer.id} because a claim constraint would not be satisfied`,
      );
    });
    if (hasAll && meetRest()) return true;
    this.#choices.length = before;
    return false;
  }

  /** A request's devices are taken in order, so no set of them is tried twice. */
  #takeSome(alternative: Alternative, count: number, from: number, meetRest: () => boolean): boolean {
    if (count === 0) return meetRest();
    const { offers } = this.#inventory;
    const failed = new Set<string>();
    for (let index = from; index < offers.length; index++) {
      const offer = offers[index] as Offer;
      this.#look();
      const { name, duplicate } = offer.pool;
      if (duplicate) throw new AllocationError(`pool ${name} is invalid: duplicate device name ${duplicate}`);
      if (!this.#isFree(alternative, offer) || !selects(alternative, offer)) continue;
      // With admin access a device can be chosen again, and is then like no other.
      const isChosen = alternative.adminAccess && this.#choices.some((choice) => choice.offer === offer);
      const kind = (): string => (isChosen ? offer.id : this.#kindOf(offer));
      if ((failed.size > 0 && failed.has(kind())) || !this.#meetsConstraints(alternative, offer)) continue;
      this.#choices.push({ alternative, offer });
      if (this.#takeSome(alternative, count - 1, index + 1, meetRest)) return true;
      this.#choices.pop();
      failed.add(kind());
    }
    return false;
  }

  #isFree({ adminAccess, claim }: Alternative, offer: Offer): boolean {
    if (!adminAccess && this.#isAllocated(offer.id)) return false;
    return !this.#choices.some(
      (choice) => choice.offer === offer && (!adminAccess || choice.alternative.claim === claim),
    );
  }

  #meetsConstraints(alternative: Alternative, offer: Offer): boolean {
    const { claim } = alternative;
    return (claim.spec.devices.constraints ?? []).every(({ requests, matchAttribute }) => {
      if (!matchAttribute || !isAmong(alternative, requests)) return true;
      const value = attributeOf(offer, matchAttribute);
      const first = this.#choices.find(
        (choice) => choice.alternative.claim === claim && isAmong(choice.alternative, requests),
      );
      return value !== undefined && (!first || attributeOf(first.offer, matchAttribute) === value);
    });
  }
}
