import { Heap } from './heap.ts';

export interface Timer {
  readonly due: number;
  /** Decides between timers that are due together. */
  readonly order: number;
}

/** Timers, the earliest first. */
export class TimerHeap<T extends Timer> extends Heap<T> {
  constructor() {
    super((a, b) => a.due < b.due || (a.due === b.due && a.order < b.order));
  }

  /** Those that are due by then, in no order. They stay in the heap. */
  dueBy(time: number, place = 0): T[] {
    const timer = this.items[place];
    if (!timer || timer.due > time) return [];
    return [timer].concat(this.dueBy(time, 2 * place + 1), this.dueBy(time, 2 * place + 2));
  }
}
