import type { Cancel, Clock } from './clock.ts';

interface Timer {
  due: number;
  callback: () => void;
}

/** A clock that stands still until it is advanced. */
export class SteppedClock implements Clock {
  readonly #timers = new Set<Timer>();
  #now: number;

  constructor(now = Date.now()) {
    this.#now = now;
  }

  /** How many timers have yet to fire. */
  get pending(): number {
    return this.#timers.size;
  }

  now(): number {
    return this.#now;
  }

  after(ms: number, callback: () => void): Cancel {
    const timer = { due: this.#now + Math.max(0, ms), callback };
    this.#timers.add(timer);
    return () => void this.#timers.delete(timer);
  }

  /** Fires timers in order, and awaits `settle` at each moment so that the timers it leads to fire in their turn. */
  async advance(ms: number, settle = async (): Promise<void> => {}): Promise<void> {
    const end = this.#now + ms;
    do {
      await settle();
      let next = end;
      for (const { due } of this.#timers) next = Math.min(next, due);
      this.#now = next;
      for (const timer of [...this.#timers]) if (timer.due <= next && this.#timers.delete(timer)) timer.callback();
    } while (this.#now < end);
    await settle();
  }
}
