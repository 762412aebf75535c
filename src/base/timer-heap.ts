export interface Timer {
  readonly due: number;
  /** Decides between timers that are due together. */
  readonly order: number;
}

const precedes = (a: Timer, b: Timer): boolean => a.due < b.due || (a.due === b.due && a.order < b.order);

/** Timers, the earliest first, in a binary heap. */
export class TimerHeap<T extends Timer> {
  readonly #timers: T[] = [];
  readonly #places = new Map<T, number>();

  get size(): number {
    return this.#timers.length;
  }

  get first(): T | undefined {
    return this.#timers[0];
  }

  every(holds: (timer: T) => boolean): boolean {
    return this.#timers.every(holds);
  }

  add(timer: T): void {
    this.#settle(timer, this.#timers.length);
  }

  /** False if it was not there. */
  delete(timer: T): boolean {
    const place = this.#places.get(timer);
    if (place === undefined) return false;
    this.#places.delete(timer);
    const last = this.#timers.pop() as T;
    if (last !== timer) this.#settle(last, place);
    return true;
  }

  /** Those that are due by then, in no order. They stay in the heap. */
  dueBy(time: number, place = 0): T[] {
    const timer = this.#timers[place];
    if (!timer || timer.due > time) return [];
    return [timer].concat(this.dueBy(time, 2 * place + 1), this.dueBy(time, 2 * place + 2));
  }

  /** Moves a gap up or down to where the timer belongs. */
  #settle(timer: T, gap: number): void {
    const timers = this.#timers;
    let place = gap;
    const moveTo = (other: number): void => {
      this.#put(timers[other] as T, place);
      place = other;
    };
    while (place > 0 && precedes(timer, timers[(place - 1) >> 1] as T)) moveTo((place - 1) >> 1);
    for (let left = 2 * place + 1; left < timers.length; left = 2 * place + 1) {
      const right = timers[left + 1];
      const child = right && precedes(right, timers[left] as T) ? left + 1 : left;
      if (!precedes(timers[child] as T, timer)) break;
      moveTo(child);
    }
    this.#put(timer, place);
  }

  #put(timer: T, place: number): void {
    this.#timers[place] = timer;
    this.#places.set(timer, place);
  }
}
