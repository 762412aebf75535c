import { type Change, Compacted } from './store.ts';

/** A collection remembers its latest `fewest` changes, and up to `most` while they are younger than `keepMs`. */
export const HISTORY = { fewest: 100, most: 10_000, keepMs: 5 * 60_000 };

/** The recent changes of one collection, oldest first. */
export class History {
  #changes: (Change | undefined)[] = [];
  #times: number[] = [];
  #head = 0;
  /** Every change after this revision is here. */
  #floor: number;

  constructor(floor: number) {
    this.#floor = floor;
  }

  add(change: Change, now: number): void {
    this.#changes.push(change);
    this.#times.push(now);
    for (let size = this.#changes.length - this.#head; size > HISTORY.fewest; size--) {
      if (size <= HISTORY.most && now - (this.#times[this.#head] ?? now) < HISTORY.keepMs) break;
      this.#dropOldest();
    }
  }

  compact(revision: number): void {
    while ((this.#changes[this.#head]?.revision ?? Infinity) <= revision) this.#dropOldest();
    this.#floor = Math.max(this.#floor, revision);
  }

  since(revision: number): Change[] {
    if (revision < this.#floor) throw new Compacted(this.#floor);
    let first = this.#changes.length;
    while ((this.#changes[first - 1]?.revision ?? 0) > revision) first--;
    return this.#changes.slice(first) as Change[];
  }

  #dropOldest(): void {
    this.#floor = this.#changes[this.#head]?.revision ?? this.#floor;
    this.#changes[this.#head++] = undefined;
    if (this.#head * 2 < this.#changes.length) return;
    this.#changes = this.#changes.slice(this.#head);
    this.#times = this.#times.slice(this.#head);
    this.#head = 0;
  }
}
