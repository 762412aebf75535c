import type { Cancel, Clock } from './clock.ts';
import { type Timer, TimerHeap } from './timer-heap.ts';

/** After anything else has happened, routines run for this long, in which one that has stopped is noticed. */
export const ROUTINE_PERIOD_MS = 10_000;
const SHORTEST_LEAP_MS = 60_000;

interface Pending extends Timer {
  callback: () => void;
  isRoutine?: () => boolean;
}

/** A clock that stands still until it is advanced. */
export class SteppedClock implements Clock {
  readonly #timers = new TimerHeap<Pending>();
  readonly #routines = new TimerHeap<Pending>();
  #now: number;
  #order = 0;

  constructor(now = Date.now()) {
    this.#now = now;
  }

  /** How many timers have yet to fire. */
  get pending(): number {
    return this.#timers.size + this.#routines.size;
  }

  /** Another clock at the same time, with no timers. */
  fork(): SteppedClock {
    return new SteppedClock(this.#now);
  }

  now(): number {
    return this.#now;
  }

  after(ms: number, callback: () => void, isRoutine?: () => boolean): Cancel {
    const timer = { due: this.#now + Math.max(0, ms), order: this.#order++, callback, isRoutine };
    this.#heapOf(timer).add(timer);
    return () => void this.#heapOf(timer).delete(timer);
  }

  /**
   * Fires timers in order, and awaits `settle` at each moment so that the timers it leads to fire in their turn. It
   * leaps over a stretch that has only routines, which then fire at its end, so the cost follows what happens.
   */
  async advance(ms: number, settle = async (): Promise<void> => {}): Promise<void> {
    const end = this.#now + ms;
    let quietSince = this.#now;
    let next: number;
    do {
      await settle();
      const horizon = Math.min(end, this.#timers.first?.due ?? end);
      if (this.#now >= quietSince + ROUTINE_PERIOD_MS && this.#mayLeapTo(horizon)) this.#now = horizon;
      next = Math.min(horizon, this.#routines.first?.due ?? end);
      this.#now = Math.max(this.#now, next);
      for (const timer of this.#dueBy(next)) {
        if (!this.#heapOf(timer).delete(timer)) continue;
        if (!timer.isRoutine) quietSince = this.#now;
        timer.callback();
      }
    } while (next < end);
    await settle();
  }

  #mayLeapTo(time: number): boolean {
    return time - this.#now >= SHORTEST_LEAP_MS && this.#routines.every(({ isRoutine }) => isRoutine?.() === true);
  }

  #dueBy(time: number): Pending[] {
    return [...this.#timers.dueBy(time), ...this.#routines.dueBy(time)].sort((a, b) => a.order - b.order);
  }

  #heapOf({ isRoutine }: Pending): TimerHeap<Pending> {
    return isRoutine ? this.#routines : this.#timers;
  }
}
