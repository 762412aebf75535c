import { EventEncoder } from './event-encoder.ts';

/** Watchers get at most this share of the time before their events are gathered into fewer, larger writes. */
const SHARE = 1 / 6;
/** What a write to a stream costs after it has been queued, which a round's own time does not show. */
const SENDING_MS = 0.04;
const MAX_WAIT_MS = 25;

type Flush = (encoder: EventEncoder) => void;

/**
 * Runs each watcher's flush once, in the next turn of the event loop. A write to a stream costs much the same whatever
 * it holds, so after a costly round the next one waits a little.
 */
export class Flusher {
  #due = new Set<Flush>();
  #restUntil = 0;
  readonly #maxWaitMs: number;

  constructor(mayWait: boolean) {
    this.#maxWaitMs = mayWait ? MAX_WAIT_MS : 0;
  }

  add(flush: Flush): void {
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
    const encoder = new EventEncoder();
    this.#due = new Set();
    for (const flush of round) flush(encoder);
    const now = performance.now();
    this.#restUntil = now + Math.min(this.#maxWaitMs, (now - began + round.size * SENDING_MS) / SHARE);
  };
}
