import type { KubeObject } from '../api/object.ts';
import type { Cancel, Clock } from '../base/clock.ts';
import { deepFreeze, stringify } from '../base/json.ts';
import { type Log, messageOf, silentLog } from '../base/log.ts';
import { TimeSlice } from '../base/time-slice.ts';
import { chargeFor, clusterFull, defaultCapacity, exceeds } from './capacity.ts';
import { Collection } from './collection.ts';
import { HISTORY, HistoryBudget } from './history.ts';
import { type Journal, placeOf, type Write } from './journal.ts';
import {
  type Author,
  atRevision,
  type Bucket,
  type Change,
  type Observer,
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
  /** In bytes. The default suits the process's heap. */
  capacity?: number;
  log?: Log;
}

const SWEEP_SPACING_MS = 1000;

const seeded = (objects: readonly Write[] = []) => ({
  revision: objects.reduce((latest, { object }) => Math.max(latest, revisionOf(object)), 1),
  objects,
});

/** The store of a single process. Objects, history and compare-and-swap are in memory, so no read waits for a disk. */
export class LocalStore implements Store {
  readonly #collections = new Map<string, Collection>();
  readonly #observers = new Set<Observer>();
  readonly #options: LocalStoreOptions;
  readonly #firstRevision: number;
  readonly #capacity: number;
  readonly #history: HistoryBudget;
  /** What the objects are charged, with the growth of the writes that are under way. */
  #held = 0;
  #revision: number;
  #replacing: Promise<unknown> | undefined;
  #cancelAgeing: Cancel | undefined;
  #sweep: { at: number; cancel: Cancel } | undefined;
  #closed = false;

  constructor(options: LocalStoreOptions) {
    this.#options = options;
    this.#capacity = options.capacity ?? defaultCapacity();
    this.#history = new HistoryBudget(Math.min(HISTORY.bytes, this.#capacity / 2));
    const { revision, objects } = options.journal?.attach(this) ?? seeded(options.seed);
    this.#revision = this.#firstRevision = revision;
    for (const write of objects)
      this.#hold({ ...write, size: write.size ?? stringify(write.object).length }, write.object);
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

  async get(collection: string, key: string, revision?: number): Promise<KubeObject | undefined> {
    return this.#collections.get(collection)?.get(key, revision);
  }

  async list(collection: string, range: Range = {}): Promise<Snapshot> {
    return { revision: range.revision ?? this.#revision, ...this.#collection(collection).read(range) };
  }

  async put(collection: string, key: string, object: KubeObject, options: PutOptions): Promise<KubeObject | undefined> {
    const expiresAt = options.ttlSeconds ? this.#options.clock.now() + options.ttlSeconds * 1000 : undefined;
    const { expected, author, json = stringify(object) } = options;
    const write = { collection, key, object, expiresAt, json, size: json.length, isNew: !expected, author };
    return (await this.#write(write, options))?.object;
  }

  async delete(collection: string, key: string, expected: number, author?: Author): Promise<number | undefined> {
    return expected ? (await this.#write({ collection, key, author }, { expected }))?.revision : undefined;
  }

  watch(collection: string, after: number, listener: (change: Change) => void, bucket?: Bucket): () => void {
    return this.#collection(collection).watch(after, listener, bucket);
  }

  observe(observer: Observer): () => void {
    this.#observers.add(observer);
    return () => void this.#observers.delete(observer);
  }

  compact(revision: number): void {
    for (const { history } of this.#collections.values()) history.compact(revision);
  }

  contents(): Write[] {
    return [...this.#collections].flatMap(([collection, { objects, expiries, sizes }]) =>
      Array.from(objects, ([key, object]) => ({
        collection,
        key,
        object,
        expiresAt: expiries.get(key),
        size: sizes.get(key),
      })),
    );
  }

  /**
   * Makes all of the writes that `plan` gives for the present contents, or none of them, whether the disk fills or the
   * process is killed. Other writes wait meanwhile, and one call must end before the next.
   */
  async writeAll(plan: (present: Write[]) => Promise<Write[]>): Promise<void> {
    const writing = this.#writeAll(plan);
    this.#replacing = writing
      .catch(() => {})
      .then(() => {
        this.#replacing = undefined;
      });
    await this.#replacing;
    return writing;
  }

  async #writeAll(plan: (present: Write[]) => Promise<Write[]>): Promise<void> {
    await Promise.all([...this.#collections.values()].flatMap(({ locks }) => [...locks.values()]));
    const present = this.contents();
    const writes = await plan(present);
    const slice = new TimeSlice();
    const publish = async (): Promise<void> => {
      for (const write of writes) {
        this.#publish(write);
        if (slice.isSpent) await slice.renew();
      }
    };
    const { journal } = this.#options;
    if (!journal || !writes.length) return publish();
    const next = new Map(present.map((write) => [placeOf(write), write]));
    let revision = this.#revision;
    for (const write of writes) {
      revision++;
      if (write.object) next.set(placeOf(write), { ...write, object: atRevision(write.object, revision) });
      else next.delete(placeOf(write));
      if (slice.isSpent) await slice.renew();
    }
    await journal.replace([...next.values()], revision, publish);
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#sweep?.cancel();
    this.#cancelAgeing?.();
    await this.#replacing;
    await this.#options.journal?.close();
  }

  #collection(name: string): Collection {
    let collection = this.#collections.get(name);
    if (!collection) {
      collection = new Collection(this.#firstRevision, this.#history);
      this.#collections.set(name, collection);
    }
    return collection;
  }

  async #write(write: Write, { expected, volatile }: PutOptions): Promise<Change | undefined> {
    const { objects, locks, sizes } = this.#collection(write.collection);
    // A pending write holds its key even after its caller has given up, so that nothing overtakes it.
    while (this.#replacing || locks.has(write.key)) await (this.#replacing ?? locks.get(write.key));
    if (this.#closed) throw new Error('the store is closed');
    if (revisionOf(objects.get(write.key)) !== expected) return undefined;
    const growth = chargeFor(write.size) - chargeFor(sizes.get(write.key));
    if (exceeds(this.#capacity, this.#held, growth, write)) throw clusterFull(this.#capacity);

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
    const reserved = Math.max(0, growth);
    this.#held += reserved;
    const unlock = (): void => {
      this.#held -= reserved;
      locks.delete(write.key);
    };
    locks.set(write.key, committed.then(unlock, unlock));
    await committed;
    return change;
  }

  #publish(write: Write): Change {
    const revision = ++this.#revision;
    const { history, watchers } = this.#collection(write.collection);
    const object = write.object && atRevision(write.object, revision);
    const change = this.#hold(write, object);
    history.add(change, this.#options.clock.now());
    if (history.hasSurplus) this.#ageHistoryLater();
    for (const observer of this.#observers) observer(write.collection, change);
    watchers.notify(change, this.#reportWatcher);
    return change;
  }

  readonly #reportWatcher = (error: unknown): void => {
    (this.#options.log ?? silentLog).error(undefined, `A watcher failed: ${messageOf(error)}`);
  };

  #ageHistoryLater(): void {
    const { clock } = this.#options;
    if (this.#closed) return;
    const age = (): void => {
      this.#cancelAgeing = undefined;
      if (this.#history.age(clock.now())) this.#ageHistoryLater();
    };
    this.#cancelAgeing ??= clock.after(HISTORY.keepMs, age, () => true);
  }

  #hold({ collection: name, key, expiresAt, size = 0, author }: Write, object: KubeObject | undefined): Change {
    const collection = this.#collection(name);
    this.#held += chargeFor(object && size) - chargeFor(collection.sizes.get(key));
    if (expiresAt === undefined) {
      collection.expiries.delete(key);
    } else {
      collection.expiries.set(key, expiresAt);
      this.#sweepBy(expiresAt);
    }
    return collection.set(key, this.#options.freeze ? deepFreeze(object) : object, size, this.#revision, author);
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
