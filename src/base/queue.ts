/** First in, first out; an item that is already waiting keeps its place. */
export class Queue<T> {
  readonly #items = new Set<T>();
  // One iterator that never reaches the end sees every later addition. A fresh one would rescan the emptied slots.
  readonly #cursor = this.#items.values();

  get size(): number {
    return this.#items.size;
  }

  add(item: T): void {
    this.#items.add(item);
  }

  take(): T | undefined {
    if (this.#items.size === 0) return undefined;
    const item = this.#cursor.next().value as T;
    this.#items.delete(item);
    return item;
  }
}
