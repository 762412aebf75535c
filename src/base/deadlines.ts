import { Heap } from './heap.ts';

interface Deadline<K> {
  key: K;
  due: number;
}

/** A time for each of some keys. Nothing fires: the owner asks which have passed. */
export class Deadlines<K> {
  readonly #byKey = new Map<K, Deadline<K>>();
  readonly #heap = new Heap<Deadline<K>>((a, b) => a.due < b.due);

  get size(): number {
    return this.#byKey.size;
  }

  get next(): number {
    return this.#heap.first?.due ?? Infinity;
  }

  set(key: K, due: number): void {
    this.delete(key);
    const deadline = { key, due };
    this.#byKey.set(key, deadline);
    this.#heap.add(deadline);
  }

  delete(key: K): void {
    const deadline = this.#byKey.get(key);
    if (deadline) this.#heap.delete(deadline);
    this.#byKey.delete(key);
  }

  /** Removes and returns those that are due by then. */
  takeDue(time: number): K[] {
    const keys: K[] = [];
    for (let first = this.#heap.first; first && first.due <= time; first = this.#heap.first) {
      keys.push(first.key);
      this.delete(first.key);
    }
    return keys;
  }
}
