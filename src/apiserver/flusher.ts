/** Watchers get at most this share of the time before their events are gathered into fewer, larger writes. */
const SHARE = 1 / 6;
const MAX_WAIT_MS = 25;

/**
 * Runs each watcher's flush once, in the next turn of the event loop. A write to a stream costs much the same whatever
 * it holds, so after a costly round the next one waits a little.
 */
export class Flusher {
  #due = new Set<() => void>();
  #restUntil = 0;
  readonly #longestWaitMs: number;

  constructor(mayWait: boolean) {
    this.#longestWaitMs = mayWait ? MAX_WAIT_MS : 0;
  }

  add(flush: () => void): void {
    if (this.#due.size === 0) {
      const wait = this.#restUntil - performance.now();
      if (wait >= 1) setTimeout(this.#run, wait);
      else setImmediate(this.#run);
    }
    this.#due.add(flush);
  }

  readonly #run = (): void => {
    const round = this.#due;
    const began = performance.now();
    this.#due = new Set();
    for (const flush of round) flush();
    const now = performance.now();
    this.#restUntil = now + Math.min(this.#longestWaitMs, (now - began) / SHARE);
  };
}
