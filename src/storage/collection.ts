import type { KubeObject } from '../api/object.ts';
import { History } from './history.ts';
import type { Bucket, Change, Range } from './store.ts';
import { concerns, Watchers } from './watchers.ts';

/** The objects of one resource, in memory. */
export class Collection {
  readonly objects = new Map<string, KubeObject>();
  /** When each object that has a TTL runs out, in cluster time. */
  readonly expiries = new Map<string, number>();
  /** For each key with a write under way, what resolves when that has been published or has failed. */
  readonly locks = new Map<string, Promise<unknown>>();
  readonly watchers = new Watchers();
  readonly history: History;
  readonly #keys: string[] = [];

  constructor(floor: number) {
    this.history = new History(floor);
  }

  set(key: string, object: KubeObject | undefined): void {
    const existed = this.objects.has(key);
    if (object) this.objects.set(key, object);
    else this.objects.delete(key);
    if (object && !existed) this.#keys.splice(this.#position(key), 0, key);
    if (!object && existed) this.#keys.splice(this.#position(key), 1);
  }

  /** As `Store.watch`. */
  watch(after: number, listener: (change: Change) => void, bucket?: Bucket): () => void {
    for (const change of this.history.since(after)) if (concerns(change, bucket)) listener(change);
    return this.watchers.add((change) => change.revision > after && listener(change), bucket);
  }

  /** An earlier revision is the present with the changes since then undone. */
  read({ prefix = '', after = '', revision }: Range): KubeObject[] {
    const keys = this.#keys.slice(this.#position(after > prefix ? after : prefix), this.#position(`${prefix}\uffff`));
    if (keys[0] === after) keys.shift();
    if (revision === undefined) return keys.map((key) => this.objects.get(key) as KubeObject);

    const undone = new Map<string, KubeObject | undefined>();
    for (const { key, previous } of this.history.since(revision).reverse()) {
      if (key > after && key.startsWith(prefix)) undone.set(key, previous);
    }
    const deleted = [...undone.keys()].filter((key) => !this.objects.has(key));
    return (deleted.length ? keys.concat(deleted).sort() : keys)
      .map((key) => (undone.has(key) ? undone.get(key) : this.objects.get(key)))
      .filter((object) => object !== undefined);
  }

  /** The index of the first key that is not before `key`. */
  #position(key: string): number {
    let [low, high] = [0, this.#keys.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#keys[middle] as string) < key) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
