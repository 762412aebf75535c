/** The first and last index of a run. */
export type Interval = [first: number, last: number];

/** A Job's completion indexes. It may have two billion, so they are only ever kept as runs. */
export class IndexSet {
  readonly size: number;
  /** In order, with a gap between each and the next. */
  readonly #runs: Interval[] = [];

  constructor(intervals: readonly Interval[] = []) {
    for (const [first, last] of intervals.toSorted((a, b) => a[0] - b[0])) {
      const previous = this.#runs.at(-1);
      if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
      else this.#runs.push([first, last]);
    }
    this.size = this.#runs.reduce((sum, [first, last]) => sum + last - first + 1, 0);
  }

  /** Reads a list such as `1,3-5`, without what is malformed or not below `completions`. */
  static parse(text: string | undefined, completions: number): IndexSet {
    const intervals = (text ? text.split(',') : []).map((part): Interval => {
      const [first = 0, last = first] = part.split('-').map(Number);
      return [first, Math.min(last, completions - 1)];
    });
    return new IndexSet(intervals.filter(([first, last]) => first <= last));
  }

  with(indexes: readonly number[]): IndexSet {
    return indexes.length === 0 ? this : new IndexSet(this.#runs.concat(indexes.map((index) => [index, index])));
  }

  union(other: IndexSet): IndexSet {
    return other.size === 0 ? this : new IndexSet(this.#runs.concat(other.#runs));
  }

  has(index: number): boolean {
    let low = 0;
    for (let high = this.#runs.length; low < high; ) {
      const middle = (low + high) >> 1;
      if ((this.#runs[middle] as Interval)[1] < index) low = middle + 1;
      else high = middle;
    }
    return (this.#runs[low]?.[0] ?? Infinity) <= index;
  }

  countCommon(other: IndexSet): number {
    return this.size + other.size - this.union(other).size;
  }

  /** The indexes below `completions` that are not in the set, in order. */
  *missing(completions: number): Generator<number> {
    let index = 0;
    for (const [first, last] of this.#runs) {
      while (index < Math.min(first, completions)) yield index++;
      index = last + 1;
    }
    while (index < completions) yield index++;
  }

  /** As a Job's status lists them. */
  toString(): string {
    return this.#runs
      .map(([first, last]) => (last === first ? first : `${first}${last === first + 1 ? ',' : '-'}${last}`))
      .join(',');
  }
}
