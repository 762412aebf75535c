import type { Cancel, Clock } from '../../../base/clock.ts';
import { ROUTINE_PERIOD_MS } from '../../../base/stepped-clock.ts';

/** Which nodes have fallen silent, by our clock: their own may be wrong. */
export class Heartbeats {
  readonly #clock: Clock;
  readonly #onSilence: (name: string) => void;
  readonly #deadlines = new Map<string, Cancel>();

  constructor(clock: Clock, onSilence: (name: string) => void) {
    this.#clock = clock;
    this.#onSilence = onSilence;
  }

  hear(name: string, graceMs: number): void {
    const heardAt = this.#clock.now();
    const expire = (): void => {
      this.#deadlines.delete(name);
      this.#onSilence(name);
    };
    // While the node keeps up, its next renewal comes before this deadline and moves it, however far the clock leaps.
    const keepsUp = (): boolean => this.#clock.now() - heardAt < ROUTINE_PERIOD_MS;
    this.#deadlines.get(name)?.();
    this.#deadlines.set(name, this.#clock.after(graceMs, expire, keepsUp));
  }

  forget(name: string): void {
    this.#deadlines.get(name)?.();
    this.#deadlines.delete(name);
  }

  isSilent(name: string): boolean {
    return !this.#deadlines.has(name);
  }
}
