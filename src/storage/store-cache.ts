import { type KubeObject, keyOf } from '../api/object.ts';
import type { Store } from './store.ts';

type Listener<T> = (key: string, object: T | undefined, previous: T | undefined) => void;

/** A collection that can be read without waiting. It changes within each write, so it is never behind its store. */
export class StoreCache<T extends KubeObject> {
  readonly #collection: string;
  readonly #indexer: (object: T) => readonly string[];
  readonly #objects = new Map<string, T>();
  readonly #index = new Map<string, Set<T>>();
  readonly #listeners: Listener<T>[] = [];
  #starting: Promise<this> | undefined;
  #isSynced = false;
  #sorted: T[] | undefined;

  /** `indexer` gives the values by which `by` finds an object. */
  constructor(collection: string, indexer: (object: T) => readonly string[] = () => []) {
    this.#collection = collection;
    this.#indexer = indexer;
  }

  /** Resolves once it is filled. Later calls read nothing, unless the first has failed. */
  start(store: Store): Promise<this> {
    this.#starting ??= this.#follow(store).catch((error) => {
      this.#starting = undefined;
      throw error;
    });
    return this.#starting;
  }

  /** False until it is filled. */
  get isKnownEmpty(): boolean {
    return this.#isSynced && this.#objects.size === 0;
  }

  get(key: string): T | undefined {
    return this.#objects.get(key);
  }

  /** In the order of their keys. */
  list(): readonly T[] {
    this.#sorted ??= [...this.#objects.keys()].sort().map((key) => this.#objects.get(key) as T);
    return this.#sorted;
  }

  by(value: string): T[] {
    return [...(this.#index.get(value) ?? [])];
  }

  /** Calls `listener` after each change from now on. It must not throw. */
  onChange(listener: Listener<T>): void {
    this.#listeners.push(listener);
  }

  async #follow(store: Store): Promise<this> {
    const { revision, objects } = await store.list(this.#collection);
    this.#objects.clear();
    this.#index.clear();
    for (const object of objects) this.#set(keyOf(object.metadata), object as T);
    store.watch(this.#collection, revision, ({ key, object }) => this.#set(key, object as T | undefined));
    this.#isSynced = true;
    return this;
  }

  #set(key: string, object: T | undefined): void {
    const previous = this.#objects.get(key);
    this.#sorted = undefined;
    if (previous) {
      for (const value of this.#indexer(previous)) {
        const indexed = this.#index.get(value);
        if (indexed?.delete(previous) && !indexed.size) this.#index.delete(value);
      }
    }
    if (object) {
      this.#objects.set(key, object);
      for (const value of this.#indexer(object))
        this.#index.set(value, (this.#index.get(value) ?? new Set<T>()).add(object));
    } else this.#objects.delete(key);
    for (const listener of this.#listeners) listener(key, object, previous);
  }
}
