import { setImmediate as nextIteration } from 'node:timers/promises';

const SLICE_MS = 10;

/** Lets a long loop share the thread: `if (slice.isSpent) await slice.renew()` at each round. */
export class TimeSlice {
  #end = performance.now() + SLICE_MS;

  get isSpent(): boolean {
    return performance.now() > this.#end;
  }

  async renew(): Promise<void> {
    await nextIteration();
    this.#end = performance.now() + SLICE_MS;
  }
}
