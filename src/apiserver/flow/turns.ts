import { Queue } from '../../base/queue.ts';

/** A queue for each flow. The flows take turns, so a crowded one delays another by one item at most. */
export class Turns<T> {
  readonly #flows = new Map<string, Queue<T>>();
  size = 0;

  waiting(flow: string): number {
    return this.#flows.get(flow)?.size ?? 0;
  }

  add(flow: string, item: T): void {
    const queue = this.#flows.get(flow) ?? new Queue<T>();
    this.#flows.set(flow, queue);
    queue.add(item);
    this.size++;
  }

  take(): T | undefined {
    for (const [flow, queue] of this.#flows) {
      const item = queue.take();
      this.#flows.delete(flow);
      if (queue.size > 0) this.#flows.set(flow, queue);
      this.size--;
      return item;
    }
    return undefined;
  }
}

/** About a millisecond's work each. A list of any length takes them all. */
export const STEPS_PER_ITERATION = 8;

/**
 * Seats do not protect a request here, since one thread runs them all: it would wait behind every request that had
 * been read before it. So only a little is begun in each iteration of the event loop, between which sockets are read.
 */
export class Pacer {
  readonly #waiting = new Turns<{ steps: number; begin(): void }>();
  #left = STEPS_PER_ITERATION;

  /** Undefined if it may begin at once. */
  pace(flow: string, steps: number): Promise<void> | undefined {
    if (this.#left <= 0) return new Promise((begin) => this.#waiting.add(flow, { steps, begin }));
    if (this.#left === STEPS_PER_ITERATION) setImmediate(this.#next);
    this.#left -= steps;
    return undefined;
  }

  readonly #next = (): void => {
    this.#left = STEPS_PER_ITERATION;
    if (this.#waiting.size > 0) setImmediate(this.#next);
    while (this.#left > 0 && this.#waiting.size > 0) {
      const { steps = 0, begin } = this.#waiting.take() ?? {};
      this.#left -= steps;
      begin?.();
    }
  };
}
