/** How many items at the start of a sorted list pass a test that none of the later ones does. */
export function countWhile<T>(items: readonly T[], passes: (item: T) => boolean): number {
  let low = 0;
  for (let high = items.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (passes(items[middle] as T)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Periods of time, arranged so that finding one near a moment does not mean looking at them all. */
export class Periods<T extends { start: number; end: number }> {
  readonly #items: T[];
  /** For each, the nearest before it that ends later, or -1. */
  readonly #outlastedBy: number[] = [];

  constructor(items: readonly T[]) {
    this.#items = items.toSorted((a, b) => a.start - b.start);
    for (const [index, { end }] of this.#items.entries()) {
      let earlier = index - 1;
      while ((this.#items[earlier]?.end ?? Infinity) <= end) earlier = this.#outlastedBy[earlier] ?? -1;
      this.#outlastedBy.push(earlier);
    }
  }

  /** Of those that overlap the time from `from` to `to`, the last to start. */
  findLast(from: number, to: number, accepts: (item: T) => boolean = () => true): T | undefined {
    for (let index = countWhile(this.#items, ({ start }) => start <= to) - 1; index >= 0; ) {
      const item = this.#items[index] as T;
      if (item.end < from) index = this.#outlastedBy[index] ?? -1;
      else if (accepts(item)) return item;
      else index--;
    }
    return undefined;
  }
}
