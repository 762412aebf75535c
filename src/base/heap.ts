/** A binary heap from which any item can be taken. An item's rank must not change while it is in it. */
export class Heap<T> {
  protected readonly items: T[] = [];
  readonly #places = new Map<T, number>();
  readonly #precedes: (a: T, b: T) => boolean;

  constructor(precedes: (a: T, b: T) => boolean) {
    this.#precedes = precedes;
  }

  get size(): number {
    return this.items.length;
  }

  get first(): T | undefined {
    return this.items[0];
  }

  every(holds: (item: T) => boolean): boolean {
    return this.items.every(holds);
  }

  add(item: T): void {
    this.#settle(item, this.items.length);
  }

  /** False if it was not there. */
  delete(item: T): boolean {
    const place = this.#places.get(item);
    if (place === undefined) return false;
    this.#places.delete(item);
    const last = this.items.pop() as T;
    if (last !== item) this.#settle(last, place);
    return true;
  }

  /** The first `count`, in order. They stay in the heap. */
  leading(count: number): T[] {
    const taken: T[] = [];
    while (taken.length < count && this.size > 0) {
      const first = this.first as T;
      this.delete(first);
      taken.push(first);
    }
    for (const item of taken) this.add(item);
    return taken;
  }

  /** Moves a gap up or down to where the item belongs. */
  #settle(item: T, gap: number): void {
    const { items } = this;
    const precedes = this.#precedes;
    let place = gap;
    const moveTo = (other: number): void => {
      this.#put(items[other] as T, place);
      place = other;
    };
    while (place > 0 && precedes(item, items[(place - 1) >> 1] as T)) moveTo((place - 1) >> 1);
    for (let left = 2 * place + 1; left < items.length; left = 2 * place + 1) {
      const right = items[left + 1];
      const child = right && precedes(right, items[left] as T) ? left + 1 : left;
      if (!precedes(items[child] as T, item)) break;
      moveTo(child);
    }
    this.#put(item, place);
  }

  #put(item: T, place: number): void {
    this.items[place] = item;
    this.#places.set(item, place);
  }
}
