import { exert } from '../base/effort.ts';

/** The most that one evaluation may cost. */
export const CALL_COST_LIMIT = 1_000_000;

/** The most that all the rules for one object, or all the expressions of one policy, may cost. */
export const REQUEST_COST_LIMIT = 10_000_000;

/** How many characters or items may really be handled for each unit of cost. */
const WORK_PER_COST = 50;

/** Prices above this are for show, as an authorizer's is, or are for work that is also counted as such. */
const MAX_EFFORT = 10_000;

export class CostExceeded extends Error {
  constructor() {
    super('operation cancelled: actual cost limit exceeded');
  }
}

/**
 * Counts the cost of one evaluation in upstream's units. Those leave some work uncounted, such as comparing nested
 * lists or joining strings of unknown type, so work is also counted as such, generously, in order that the limit
 * bounds time and memory.
 */
export class Meter {
  #cost = 0;
  #work = 0;

  constructor(readonly limit: number) {}

  get spent(): number {
    return Math.max(this.#cost, Math.ceil(this.#work / WORK_PER_COST));
  }

  charge(cost: number): void {
    this.#cost += cost;
    if (this.#cost > this.limit) throw new CostExceeded();
    exert(Math.min(cost, MAX_EFFORT));
  }

  /** To be called before the work is done. */
  work(amount: number): void {
    this.#work += amount;
    if (this.#work > this.limit * WORK_PER_COST) throw new CostExceeded();
    exert(amount / 8);
  }
}

/** What the evaluations of one request may still cost. It is negative once overdrawn. */
export interface Budget {
  remaining: number;
}
