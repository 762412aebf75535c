import { setImmediate as nextIteration } from 'node:timers/promises';
import { Queue } from './queue.ts';

const TURNS_PER_ITERATION = 32;
/** A write reaches the watchers that it wakes within this many iterations of the event loop. */
const QUIET_ITERATIONS = 3;

/** A cluster's background work. It shares the event loop out, and knows when nothing is left to do. */
export class Activity {
  readonly #waiting = new Queue<() => void>();
  readonly #onIdle: (() => void)[] = [];
  #running = 0;
  #begun = 0;

  /** Resolves in a later iteration of the event loop, a few callers at a time, so requests never wait behind a burst. */
  turn(): Promise<void> {
    if (this.#waiting.size === 0) setImmediate(this.#release);
    return new Promise((resolve) => this.#waiting.add(resolve));
  }

  /** Counts as work until it settles. */
  async track<T>(work: Promise<T>): Promise<T> {
    this.#running++;
    this.#begun++;
    try {
      return await work;
    } finally {
      if (--this.#running === 0) for (const resolve of this.#onIdle.splice(0)) resolve();
    }
  }

  /** Resolves when nothing is running or about to run. Work that waits for the clock does not count. */
  async idle(): Promise<void> {
    for (let quiet = 0; quiet < QUIET_ITERATIONS; ) {
      if (this.#running > 0) await new Promise<void>((resolve) => this.#onIdle.push(resolve));
      const begun = this.#begun;
      await nextIteration();
      quiet = this.#running === 0 && this.#begun === begun ? quiet + 1 : 0;
    }
  }

  readonly #release = (): void => {
    for (let count = 0; count < TURNS_PER_ITERATION; count++) this.#waiting.take()?.();
    if (this.#waiting.size > 0) setImmediate(this.#release);
  };
}
