import { type Cancel, type Clock, systemClock } from './clock.ts';
import { SteppedClock } from './stepped-clock.ts';

interface Timer {
  due: number;
  callback: () => void;
  isRoutine?: () => boolean;
  cancel: Cancel;
}

/** A clock that runs with real time, and can also be sent ahead of it. */
export class SkippingClock implements Clock {
  /** Runs before each skip, so that `lead` can be saved before any object shows a later time. */
  beforeSkip: (() => Promise<void>) | undefined;
  readonly #timers = new Set<Timer>();
  #ahead: number;
  #skipsAsked = 0;
  /** Keeps the time and the timers during a skip. */
  #stepped?: SteppedClock;
  #skips: Promise<unknown> = Promise.resolve();

  /** It begins at the real time, or at `notBefore` if that is later. */
  constructor(notBefore = 0) {
    this.#ahead = Math.max(0, notBefore - Date.now());
  }

  /** How far it is ahead of real time, or will be at most once the skips that have been asked for are over. */
  get lead(): number {
    return this.#ahead + this.#skipsAsked;
  }

  /** Takes up the lead of an earlier run. Call it before any timer is set. */
  resume(lead: number): void {
    this.#ahead = Math.max(this.#ahead, lead);
  }

  /** Another clock at the same time and as far ahead, with no timers. */
  fork(): SkippingClock {
    const fork = new SkippingClock(this.now());
    fork.resume(this.#ahead);
    return fork;
  }

  now(): number {
    return this.#stepped?.now() ?? Date.now() + this.#ahead;
  }

  after(ms: number, callback: () => void, isRoutine?: () => boolean): Cancel {
    const timer = { due: this.now() + ms, callback, isRoutine, cancel: () => {} };
    this.#timers.add(timer);
    this.#arm(timer);
    return () => {
      this.#timers.delete(timer);
      timer.cancel();
    };
  }

  /** As `SteppedClock.advance`. Skips that overlap are made one after the other. */
  advance(ms: number, settle: () => Promise<void>): Promise<void> {
    this.#skipsAsked += ms;
    const skip = this.#skips
      .then(this.beforeSkip)
      .then(() => this.#skip(ms, settle))
      .finally(() => {
        this.#skipsAsked -= ms;
      });
    this.#skips = skip.catch(() => {});
    return skip;
  }

  /** Goes back to an earlier lead, once the skips that were asked for are over. Each timer keeps the time that it has left. */
  async rewind(lead: number): Promise<void> {
    while (this.#skipsAsked > 0 || this.#stepped) await this.#skips;
    const back = Math.max(0, this.#ahead - lead);
    this.#ahead -= back;
    for (const timer of this.#timers) timer.due -= back;
  }

  async #skip(ms: number, settle: () => Promise<void>): Promise<void> {
    const stepped = new SteppedClock(this.now());
    this.#handOver(stepped);
    try {
      await stepped.advance(ms, settle);
    } finally {
      // A short skip can take longer than it skips, and the clock must never fall behind.
      this.#ahead = Math.max(this.#ahead, stepped.now() - Date.now());
      this.#handOver(undefined);
    }
  }

  #handOver(stepped: SteppedClock | undefined): void {
    this.#stepped = stepped;
    for (const timer of this.#timers) this.#arm(timer);
  }

  #arm(timer: Timer): void {
    timer.cancel();
    const fire = (): void => {
      // Node's timers can fire a millisecond before `Date.now` agrees.
      if (this.now() < timer.due) {
        this.#arm(timer);
        return;
      }
      this.#timers.delete(timer);
      timer.callback();
    };
    timer.cancel = (this.#stepped ?? systemClock).after(timer.due - this.now(), fire, timer.isRoutine);
  }
}
