import type { KubeObject } from '../api/object.ts';
import { History, type HistoryBudget } from './history.ts';
import { SortedKeys } from './sorted-keys.ts';
import type { Author, Bucket, Change, Range, Snapshot } from './store.ts';
import { concerns, Watchers } from './watchers.ts';

/** The objects of one resource, in memory. */
export class Collection {
  readonly objects = new Map<string, KubeObject>();
  /** About how many bytes each object takes. */
  readonly sizes = new Map<string, number>();
  /** When each object that has a TTL runs out, in cluster time. */
  readonly expiries = new Map<string, number>();
  /** For each key with a write under way, what resolves when that has been published or has failed. */
  readonly locks = new Map<string, Promise<unknown>>();
  readonly watchers = new Watchers();
  readonly history: History;
  readonly #keys = new SortedKeys();

  constructor(floor: number, budget: HistoryBudget) {
    this.history = new History(floor, budget);
  }

  /** Returns the change that this is, of which nobody has been told yet. */
  set(key: string, object: KubeObject | undefined, size: number, revision: number, author?: Author): Change {
    const previous = this.objects.get(key);
    const previousSize = this.sizes.get(key) ?? 0;
    if (object) {
      this.objects.set(key, object);
      this.sizes.set(key, size);
    } else {
      this.objects.delete(key);
      this.sizes.delete(key);
    }
    if (Boolean(previous) !== Boolean(object)) this.#keys.toggle(key);
    return { revision, key, object, previous, size: object ? size : 0, previousSize, author };
  }

  /** As `Store.get`. */
  get(key: string, revision?: number): KubeObject | undefined {
    const next = revision === undefined ? undefined : this.history.since(revision).find((each) => each.key === key);
    return next ? next.previous : this.objects.get(key);
  }

  /** As `Store.watch`. */
  watch(after: number, listener: (change: Change) => void, bucket?: Bucket): () => void {
    for (const change of this.history.since(after)) if (concerns(change, bucket)) listener(change);
    return this.watchers.add((change) => change.revision > after && listener(change), bucket);
  }

  /** An earlier revision is the present with the changes since then undone. */
  read({ prefix = '', after = '', revision, limit = Infinity }: Range): Omit<Snapshot, 'revision'> {
    // Admission asks for limits and quotas on every write, and there are seldom any.
    if (this.objects.size === 0 && revision === undefined) return { objects: [] };
    const undone = new Map<string, KubeObject | undefined>();
    for (const { key, previous } of revision === undefined ? [] : this.history.since(revision).reverse()) {
      if (key > after && key.startsWith(prefix)) undone.set(key, previous);
    }
    const first = after && after >= prefix ? `${after}\0` : prefix;
    let { keys, count } = this.#keys.between(first, `${prefix}\uffff`, limit + undone.size);
    if (undone.size) {
      keys = keys.filter((key) => !undone.has(key));
      for (const [key, previous] of undone) {
        count += Number(previous !== undefined) - Number(this.objects.has(key));
        if (previous) keys.push(key);
      }
      keys = keys.sort().slice(0, limit);
    }
    const objects = keys.map((key) => (undone.get(key) ?? this.objects.get(key)) as KubeObject);
    return count > limit ? { objects, more: count - limit } : { objects };
  }
}
