/** Up to this many changes are made one by one, and more by sorting again. */
const FEW = 32;

/** A set of keys that is put in order only when it is read, since each insertion would move all that follow it. */
export class SortedKeys {
  #keys: string[] = [];
  /** The keys that `#keys` has and should not, or lacks and should have. */
  readonly #toggled = new Set<string>();

  /** Adds a key that is absent, or removes one that is present. */
  toggle(key: string): void {
    if (!this.#toggled.delete(key)) this.#toggled.add(key);
  }

  /** Up to `limit` keys from `first` and before `end`, and how many there are in all. */
  between(first: string, end: string, limit = Infinity): { keys: string[]; count: number } {
    if (this.#toggled.size) this.#sort();
    const start = this.#position(first);
    const count = Math.max(0, this.#position(end) - start);
    return { keys: this.#keys.slice(start, start + Math.min(count, limit)), count };
  }

  #sort(): void {
    if (this.#toggled.size > FEW) {
      this.#keys = this.#keys
        .filter((key) => !this.#toggled.delete(key))
        .concat([...this.#toggled])
        .sort();
    } else {
      for (const key of this.#toggled) {
        const at = this.#position(key);
        if (this.#keys[at] === key) this.#keys.splice(at, 1);
        else this.#keys.splice(at, 0, key);
      }
    }
    this.#toggled.clear();
  }

  /** The index of the first key that is not before `key`. */
  #position(key: string): number {
    let low = 0;
    let high = this.#keys.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#keys[middle] as string) < key) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
