import { type Change, Compacted } from './store.ts';

/**
 * A collection remembers up to `most` changes while they are younger than `keepMs`, and after that its latest `fewest`
 * if they take no more than `agedBytes`. The collections of one store share `bytes`.
 */
export const HISTORY = { fewest: 100, most: 10_000, keepMs: 5 * 60_000, agedBytes: 2 ** 20, bytes: 64 * 2 ** 20 };

/** The recent changes of one collection, oldest first. */
export class History {
  /** The size of the objects that only this history still holds. */
  bytes = 0;
  #changes: (Change | undefined)[] = [];
  #times: number[] = [];
  #head = 0;
  /** Every change after this revision is here. */
  #floor: number;
  readonly #budget: HistoryBudget;

  constructor(floor: number, budget: HistoryBudget) {
    this.#floor = floor;
    this.#budget = budget;
    budget.histories.push(this);
  }

  add(change: Change, now: number): void {
    this.#changes.push(change);
    this.#times.push(now);
    this.#charge(change.previousSize);
    this.age(now);
    this.#budget.enforce();
  }

  /** Whether some of it is kept only for being young. */
  get hasSurplus(): boolean {
    return this.#length > HISTORY.fewest || this.bytes > HISTORY.agedBytes;
  }

  age(now: number): void {
    while (this.hasSurplus && (this.#length > HISTORY.most || now - (this.#times[this.#head] ?? 0) >= HISTORY.keepMs))
      this.dropOldest();
  }

  compact(revision: number): void {
    while ((this.#changes[this.#head]?.revision ?? Infinity) <= revision) this.dropOldest();
    this.#floor = Math.max(this.#floor, revision);
  }

  since(revision: number): Change[] {
    if (revision < this.#floor) throw new Compacted(this.#floor);
    let first = this.#changes.length;
    while ((this.#changes[first - 1]?.revision ?? 0) > revision) first--;
    return this.#changes.slice(first) as Change[];
  }

  dropOldest(): void {
    const oldest = this.#changes[this.#head];
    if (!oldest) return;
    this.#floor = oldest.revision;
    this.#charge(-oldest.previousSize);
    this.#changes[this.#head++] = undefined;
    if (this.#head * 2 < this.#changes.length) return;
    this.#changes = this.#changes.slice(this.#head);
    this.#times = this.#times.slice(this.#head);
    this.#head = 0;
  }

  get #length(): number {
    return this.#changes.length - this.#head;
  }

  #charge(bytes: number): void {
    this.bytes += bytes;
    this.#budget.used += bytes;
  }
}

/** The bytes that a store's histories share. The largest pays, so one busy resource costs the others nothing. */
export class HistoryBudget {
  used = 0;
  readonly histories: History[] = [];
  readonly #limit: number;

  constructor(limit = HISTORY.bytes) {
    this.#limit = limit;
  }

  enforce(): void {
    while (this.used > this.#limit)
      this.histories.reduce((largest, each) => (each.bytes > largest.bytes ? each : largest)).dropOldest();
  }

  /** Drops what has grown old. Returns whether more will. */
  age(now: number): boolean {
    for (const history of this.histories) history.age(now);
    return this.histories.some(({ hasSurplus }) => hasSurplus);
  }
}
