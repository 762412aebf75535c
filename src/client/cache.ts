import { type KubeObject, keyOf } from '../api/object.ts';

/** `old` is absent for an addition and `current` for a deletion; `object` is whichever is the later. */
export interface Change<T> {
  object: T;
  old?: T;
  current?: T;
}

export type Handler<T> = (change: Change<T>) => void;

/** Gives the values that an object is filed under. The function itself names the index, so define it once. */
export type Indexer<T> = (object: T) => readonly string[];

interface Index<T> {
  buckets: Map<string, Map<string, T>>;
  handlers: Map<string, Set<Handler<T>>>;
}

const NONE: readonly string[] = [];

function entry<V>(map: Map<string, V>, key: string, Empty: new () => NoInfer<V>): V {
  const value = map.get(key) ?? new Empty();
  map.set(key, value);
  return value;
}

/** The objects of one kind by key, with indexes that are built on first use, and handlers for changes. */
export class Cache<T extends KubeObject> {
  readonly #objects = new Map<string, T>();
  readonly #indexes = new Map<Indexer<T>, Index<T>>();
  readonly #handlers = new Set<Handler<T>>();
  readonly #onError: (error: unknown) => void;

  constructor(onHandlerError: (error: unknown) => void) {
    this.#onError = onHandlerError;
  }

  get(key: string): T | undefined {
    return this.#objects.get(key);
  }

  list(): T[] {
    return [...this.#objects.values()];
  }

  by(indexer: Indexer<T>, value = ''): T[] {
    return [...(this.#index(indexer).buckets.get(value)?.values() ?? [])];
  }

  has(indexer: Indexer<T>, value = ''): boolean {
    return this.#index(indexer).buckets.has(value);
  }

  /** Calls `handler` for each object that is here now, and then for each change. Returns a way to stop. */
  subscribe(handler: Handler<T>): () => void {
    return this.#attach(this.#handlers, handler, this.list());
  }

  /** As `subscribe`, for the objects under one value of an index. Changes to other objects cost it nothing. */
  subscribeTo(indexer: Indexer<T>, value: string, handler: Handler<T>): () => void {
    return this.#attach(entry(this.#index(indexer).handlers, value, Set), handler, this.by(indexer, value));
  }

  protected put(current: T): void {
    const key = keyOf(current.metadata);
    const old = this.#objects.get(key);
    if (old && old.metadata.uid !== current.metadata.uid) {
      // It was deleted and made again while no watch was open.
      this.remove(old);
      this.put(current);
    } else if (!old || old.metadata.resourceVersion !== current.metadata.resourceVersion) {
      this.#objects.set(key, current);
      this.#publish(key, { object: current, old, current });
    }
  }

  protected remove(object: T): void {
    const key = keyOf(object.metadata);
    const old = this.#objects.get(key);
    if (this.#objects.delete(key)) this.#publish(key, { object, old });
  }

  protected replace(objects: readonly T[]): void {
    const keys = new Set(objects.map(({ metadata }) => keyOf(metadata)));
    for (const [key, old] of this.#objects) if (!keys.has(key)) this.remove(old);
    for (const object of objects) this.put(object);
  }

  #attach(handlers: Set<Handler<T>>, handler: Handler<T>, present: T[]): () => void {
    handlers.add(handler);
    for (const object of present) this.#call(handler, { object, current: object });
    return () => void handlers.delete(handler);
  }

  #index(indexer: Indexer<T>): Index<T> {
    let index = this.#indexes.get(indexer);
    if (!index) {
      index = { buckets: new Map(), handlers: new Map() };
      this.#indexes.set(indexer, index);
      for (const [key, object] of this.#objects) {
        for (const value of indexer(object)) entry(index.buckets, value, Map).set(key, object);
      }
    }
    return index;
  }

  #publish(key: string, change: Change<T>): void {
    const { old, current } = change;
    const interested = [...this.#handlers];
    for (const [indexer, { buckets, handlers }] of this.#indexes) {
      const values = current ? indexer(current) : NONE;
      const left = old ? indexer(old).filter((value) => !values.includes(value)) : NONE;
      for (const value of left) {
        const bucket = buckets.get(value);
        if (bucket?.delete(key) && bucket.size === 0) buckets.delete(value);
      }
      if (current) for (const value of values) entry(buckets, value, Map).set(key, current);
      if (handlers.size > 0) for (const value of [...left, ...values]) interested.push(...(handlers.get(value) ?? []));
    }
    for (const handler of interested) this.#call(handler, change);
  }

  #call(handler: Handler<T>, change: Change<T>): void {
    try {
      handler(change);
    } catch (error) {
      this.#onError(error);
    }
  }
}
