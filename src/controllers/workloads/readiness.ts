import type { Pod } from '../../api/generated/core-v1.ts';
import { Deadlines } from '../../base/deadlines.ts';
import { availableAt } from '../../rules/pod-status.ts';

export interface ReadyCounts {
  ready: number;
  available: number;
  /** When another becomes available. */
  nextAt: number;
}

/** Counts ready pods, and those that have been so for `minReadySeconds`. */
export class Readiness {
  readonly #minReadySeconds: number | undefined;
  /** Those that have not been seen to be available. */
  readonly #warming = new Deadlines<Pod>();
  #ready = 0;

  constructor(minReadySeconds: number | undefined) {
    this.#minReadySeconds = minReadySeconds;
  }

  /** Adds a ready pod, or takes away one that was added. */
  count(pod: Pod, sign: 1 | -1): void {
    this.#ready += sign;
    if (sign > 0) this.#warming.set(pod, availableAt(pod, this.#minReadySeconds));
    else this.#warming.delete(pod);
  }

  at(now: number): ReadyCounts {
    this.#warming.takeDue(now);
    return { ready: this.#ready, available: this.#ready - this.#warming.size, nextAt: this.#warming.next };
  }
}
