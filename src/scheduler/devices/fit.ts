// Whether a node can have a pod's claims, for the length of one decision.
import type { Pod } from '../../api/generated/core-v1.ts';
import type { AllocationResult, ResourceClaim } from '../../api/generated/resource-v1.ts';
import { perObject } from '../../base/lazy.ts';
import { matchesNodeSelector } from '../../rules/node-fit.ts';
import type { NodeInfo } from '../cluster-state.ts';
import { type DeviceFilter, type DeviceView, type Refusal, unresolvable } from '../plugin.ts';
import { allocationOf } from './allocation-result.ts';
import { inventoryOf } from './pools.ts';
import type { Request } from './requests.ts';
import { AllocationError, BudgetSpent, type Choice, Search } from './search.ts';

/** Upstream searches for ten seconds on each node. This keeps the one thread for about a tenth of a second. */
const MAX_LOOKS = 1_000_000;

export interface Grant {
  claim: ResourceClaim;
  /** Absent if the claim has one already. */
  allocation?: AllocationResult;
}

export class DeviceFit implements DeviceFilter {
  readonly problem: string | undefined;
  readonly #pod: Pod;
  readonly #claims: readonly ResourceClaim[];
  readonly #searchOn: (nodeInfo: NodeInfo) => Choice[] | Refusal;
  /** The claims whose allocation has ruled out a node that would otherwise do. */
  readonly #inTheWay = new Set<ResourceClaim>();

  constructor(
    pod: Pod,
    claims: readonly ResourceClaim[],
    requests: readonly Request[] | string,
    slices: DeviceView['slices'],
    isAllocated: (id: string) => boolean,
  ) {
    this.problem = typeof requests === 'string' ? requests : undefined;
    this.#pod = pod;
    this.#claims = claims;
    const budget = { looks: MAX_LOOKS };
    this.#searchOn = perObject(({ node }: NodeInfo) => {
      if (typeof requests === 'string' || requests.length === 0) return [];
      try {
        const search = new Search(requests, inventoryOf(node, slices), isAllocated, budget);
        return search.run() ?? unresolvable('cannot allocate all claims');
      } catch (error) {
        if (error instanceof BudgetSpent) return unresolvable('timed out trying to allocate devices');
        if (!(error instanceof AllocationError)) throw error;
        return { ...unresolvable(`running "DynamicResources" filter plugin: ${error.message}`), isError: true };
      }
    });
  }

  readonly test = (nodeInfo: NodeInfo): Refusal | undefined => {
    const outcome = this.#searchOn(nodeInfo);
    if (!Array.isArray(outcome)) return outcome;
    const elsewhere = this.#claims.filter(
      ({ status }) => !matchesNodeSelector(status.allocation?.nodeSelector, nodeInfo.node),
    );
    for (const claim of elsewhere) this.#inTheWay.add(claim);
    return elsewhere.length > 0 ? unresolvable('resourceclaim not available on the node') : undefined;
  };

  claimToDeallocate(): ResourceClaim | undefined {
    const { uid } = this.#pod.metadata;
    return [...this.#inTheWay].find(({ status }) => (status.reservedFor ?? []).every((each) => each.uid === uid));
  }

  /** For a node that has passed the test. */
  grantsOn(nodeInfo: NodeInfo): Grant[] {
    const choices = this.#searchOn(nodeInfo) as Choice[];
    return this.#claims.map((claim) =>
      claim.status.allocation ? { claim } : { claim, allocation: allocationOf(claim, choices) },
    );
  }
}
