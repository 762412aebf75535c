import type { KubeObject } from '../api/object.ts';
import type { Cancel, Clock } from '../base/clock.ts';
import { deepFreeze } from '../base/json.ts';
import { Collection } from './collection.ts';
import type { Journal, Write } from './journal.ts';
import { notePublished } from './recent-json.ts';
import {
  atRevision,
  type Bucket,
  type Change,
  type PutOptions,
  type Range,
  revisionOf,
  type Snapshot,
  type Store,
} from './store.ts';

export interface LocalStoreOptions {
  clock: Clock;
  /** Without one, the store is in memory only. */
  journal?: Journal;
  /** What a store with no journal begins with. Each object has its resourceVersion. */
  seed?: readonly Write[];
  /** Deep-freeze every stored object, so that tests catch whatever modifies one. */
  freeze?: boolean;
}

const SWEEP_SPACING_MS = 1000;

const seeded = (objects: readonly Write[] = []) => ({
  revision: objects.reduce((latest, { object }) => Math.max(latest, revisionOf(object)), 1),
  objects,
});

/** The store of a single process. Objects, history and compare-and-swap are in memory, so no read waits for a disk. */
export class LocalStore implements Store {
  readonly #collections = new Map<string, Collection>();
  readonly #options: LocalStoreOptions;
  readonly #firstRevision: number;
  #revision: number;
  #sweep: { at: number; cancel: Cancel } | undefined;
  #closed = false;

  constructor(options: LocalStoreOptions) {
    this.#options = options;
    const { revision, objects } = options.journal?.attach(this) ?? seeded(options.seed);
    this.#revision = this.#firstRevision = revision;
    for (const write of objects) this.#hold(write, write.object);
  }

  get revision(): number {
    return this.#revision;
  }

  get isStalled(): boolean {
    return this.#options.journal?.isStalled ?? false;
  }

  count(collection: string): number {
    return this.#collections.get(collection)?.objects.size ?? 0;
  }

  async get(collection: string, key: string): Promise<KubeObject | undefined> {
    return this.#collections.get(collection)?.objects.get(key);
  }

  async list(collection: string, range: Range = {}): Promise<Snapshot> {
    return { revision: range.revision ?? this.#revision, ...this.#collection(collection).read(range) };
  }

  async put(collection: string, key: string, object: KubeObject, options: PutOptions): Promise<KubeObject | undefined> {
    const expiresAt = options.ttlSeconds ? this.#options.clock.now() + options.ttlSeconds * 1000 : undefined;
    return (await this.#write({ collection, key, object, expiresAt, isNew: !options.expected }, options))?.object;
  }

  async delete(collection: string, key: string, expected: number): Promise<number | undefined> {
    return expected ? (await this.#write({ collection, key }, { expected }))?.revision : undefined;
  }

  watch(collection: string, after: number, listener: (change: Change) => void, bucket?: Bucket): () => void {
    return this.#collection(collection).watch(after, listener, bucket);
  }

  compact(revision: number): void {
    for (const { history } of this.#collections.values()) history.compact(revision);
  }

  contents(): Write[] {
    return [...this.#collections].flatMap(([collection, { objects, expiries }]) =>
      [...objects].map(([key, object]) => ({ collection, key, object, expiresAt: expiries.get(key) })),
    );
  }

  /** Resolves once the writes that are under way have ended. */
  async drained(): Promise<void> {
    await Promise.all([...this.#collections.values()].flatMap(({ locks }) => [...locks.values()]));
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#sweep?.cancel();
    await this.#options.journal?.close();
  }

  #collection(name: string): Collection {
    let collection = this.#collections.get(name);
    if (!collection) {
      collection = new Collection(this.#firstRevision);
      this.#collections.set(name, collection);
    }
    return collection;
  }

  async #write(write: Write, { expected, volatile }: PutOptions): Promise<Change | undefined> {
    const { objects, locks } = this.#collection(write.collection);
    // A pending write holds its key even after its caller has given up, so that nothing overtakes it.
    while (locks.has(write.key)) await locks.get(write.key);
    if (this.#closed) throw new Error('the store is closed');
    if (revisionOf(objects.get(write.key)) !== expected) return undefined;

    const { journal } = this.#options;
    if (!journal || (volatile && this.#revision < journal.ceiling)) {
      const change = this.#publish(write);
      journal?.record(write, change.revision);
      return change;
    }
    let change: Change | undefined;
    const committed = journal.commit(write, () => {
      change = this.#publish(write);
      return change.revision;
    });
    const unlock = (): boolean => locks.delete(write.key);
    locks.set(write.key, committed.then(unlock, unlock));
    await committed;
    return change;
  }

  #publish(write: Write): Change {
    const revision = ++this.#revision;
    const { objects, history, watchers } = this.#collection(write.collection);
    const object = write.object && atRevision(write.object, revision);
    if (object && write.object?.metadata.resourceVersion === '0') notePublished(object, write.object);
    const change = { revision, key: write.key, object, previous: objects.get(write.key) };
    this.#hold(write, object);
    history.add(change, this.#options.clock.now());
    watchers.notify(change);
    return change;
  }

  #hold({ collection: name, key, expiresAt }: Write, object: KubeObject | undefined): void {
    const collection = this.#collection(name);
    collection.set(key, this.#options.freeze ? deepFreeze(object) : object);
    if (expiresAt === undefined) {
      collection.expiries.delete(key);
    } else {
      collection.expiries.set(key, expiresAt);
      this.#sweepBy(expiresAt);
    }
  }

  #sweepBy(at: number): void {
    if (this.#closed || (this.#sweep && this.#sweep.at <= at)) return;
    const { clock } = this.#options;
    this.#sweep?.cancel();
    this.#sweep = { at, cancel: clock.after(at - clock.now(), () => this.#deleteExpired()) };
  }

  #deleteExpired(): void {
    this.#sweep = undefined;
    const now = this.#options.clock.now();
    for (const [name, { objects, expiries, locks }] of this.#collections) {
      for (const [key, expiresAt] of expiries) {
        // A delete that fails leaves its expiry in place, for the next sweep to try again.
        if (expiresAt <= now && !locks.has(key)) this.delete(name, key, revisionOf(objects.get(key))).catch(() => {});
        if (expiries.has(key)) this.#sweepBy(Math.max(expiresAt, now + SWEEP_SPACING_MS));
      }
    }
  }
}
