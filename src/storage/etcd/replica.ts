// All of etcd's objects in memory, kept current by one watch. That is of every key, so that it sees every revision and
// needs no progress requests, which etcd 3.4 cannot answer.
import { setTimeout as sleep } from 'node:timers/promises';
import { deepEqual } from '../../base/json.ts';
import type { Collection } from '../collection.ts';
import { type Author, type Bucket, type Change, Compacted, type Observer, revisionOf } from '../store.ts';
import { concerns, Watchers } from '../watchers.ts';
import { type EtcdClient, isUnreachable, type KeyValue } from './client.ts';
import { Contents, type ReplicaOptions } from './contents.ts';
import { bumpPast, continues, type Landmark } from './continuity.ts';
import { isEncrypted } from './records.ts';

const PAGE = 500;
const PAGE_WITHIN_MS = 10_000;
const RETRY_MS = 50;
const EVERY_KEY = { key: Buffer.of(0), rangeEnd: Buffer.of(0) };

/** What turns one collection into another. Revisions only rise, so an object that has gone back is deleted first. */
function* differences(before: Collection, after: Collection, revision: number): Generator<Change> {
  for (const key of new Set([...before.objects.keys(), ...after.objects.keys()])) {
    let previous = before.objects.get(key);
    const object = after.objects.get(key);
    if (deepEqual(previous, object)) continue;
    const change = { key, revision, size: 0, previousSize: 0 };
    if (revisionOf(object) <= revisionOf(previous)) {
      yield { ...change, object: undefined, previous };
      previous = undefined;
    }
    if (object) yield { ...change, object, previous, size: after.sizes.get(key) ?? 0 };
  }
}

/** A write that this server has sent. A delete has no value. */
interface OwnWrite {
  key: Buffer;
  value?: Buffer;
  author?: Author;
}

export class Replica {
  revision = 0;
  /** False from when the watch breaks until etcd is known to have the same history as before, or has been read again. */
  isFollowing = false;
  /** It is known to hold what etcd does not, or to lack what etcd has. */
  isStale = false;
  contents: Contents;
  /** Called when history is lost, before the collections jump to the present. */
  readonly onGap = new Set<() => void>();
  readonly observers = new Set<Observer>();
  readonly #ownWrites = new Set<OwnWrite>();
  readonly #etcd: EtcdClient;
  readonly #options: ReplicaOptions;
  readonly #watchers = new Map<string, Watchers>();
  readonly #waiters = new Set<{ revision: number; resolve(hasReached?: boolean): void }>();
  #landmark: Landmark | undefined;
  #loads = 0;
  /** The latest revision of a history that etcd has lost. */
  #lostUpTo = 0;

  constructor(etcd: EtcdClient, options: ReplicaOptions) {
    this.#etcd = etcd;
    this.#options = options;
    this.contents = new Contents(0, options);
  }

  /** As `Store.watch`. */
  watch(name: string, after: number, listener: (change: Change) => void, bucket?: Bucket): () => void {
    if (after > this.revision && after <= this.#lostUpTo) throw new Compacted(this.revision);
    for (const change of this.contents.collection(name).history.since(after))
      if (concerns(change, bucket)) listener(change);
    const watchers = this.#watchers.get(name) ?? new Watchers();
    const loads = this.#loads;
    this.#watchers.set(name, watchers);
    return watchers.add((change) => (change.revision > after || loads !== this.#loads) && listener(change), bucket);
  }

  /** etcd keeps no author, so a change that arrives while `send` runs gets that of the write which it equals. */
  attribute<T>(write: OwnWrite, send: () => Promise<T>): Promise<T> {
    this.#ownWrites.add(write);
    return send().finally(() => this.#ownWrites.delete(write));
  }

  #authorOf(kv: KeyValue, isDeleted: boolean): Author | undefined {
    for (const { key, value, author } of this.#ownWrites)
      if (key.equals(kv.key) && (value && kv.value ? value.equals(kv.value) : isDeleted && !value)) return author;
    return undefined;
  }

  compact(revision: number): void {
    for (const { history } of this.contents.collections.values()) history.compact(revision);
  }

  /** Nothing is served from it until it has been read again. */
  distrust(): void {
    this.isFollowing = false;
    this.isStale = true;
  }

  close(): void {
    for (const waiter of this.#waiters) waiter.resolve(false);
  }

  /** Resolves to whether it has got that far in time. */
  async reaches(revision: number, withinMs: number): Promise<boolean> {
    if (this.isFollowing && this.revision >= revision) return true;
    return new Promise((resolve) => {
      const finish = (hasReached = true): void => {
        clearTimeout(timer);
        this.#waiters.delete(waiter);
        resolve(hasReached);
      };
      const waiter = { revision, resolve: finish };
      const timer = setTimeout(finish, withinMs, false);
      this.#waiters.add(waiter);
    });
  }

  /** Reads everything, and tells the watchers that can do without history how it differs from what they knew. */
  async load(): Promise<void> {
    const revision = await this.#etcd.revision();
    const contents = new Contents(revision, this.#options);
    let latest: KeyValue | undefined;
    for (let key: Buffer | undefined = Buffer.from('/registry/'); key; ) {
      const request: object = { key, rangeEnd: Buffer.from('/registry0'), limit: PAGE, revision };
      const { kvs = [], more } = await this.#etcd.call('Range', request, PAGE_WITHIN_MS);
      for (const kv of kvs) {
        // To start would be to write in the clear beside what its owner has encrypted.
        if (this.#loads === 0 && isEncrypted(kv.value))
          throw new Error(`${kv.key} cannot be read: it is encrypted, which Coracle does not support`);
        contents.apply(kv, false);
        if (kv.modRevision > (latest?.modRevision ?? 0)) latest = kv;
      }
      const last = kvs.at(-1);
      key = more && last ? Buffer.concat([last.key, Buffer.of(0)]) : undefined;
    }
    const before = this.contents;
    this.#lostUpTo = Math.max(this.#lostUpTo, this.revision);
    this.revision = revision;
    for (const call of [...this.onGap]) call();
    this.contents = contents;
    this.#landmark = latest && { kv: latest, isDeleted: false };
    this.#loads++;
    this.isStale = false;
    for (const name of [...this.#watchers.keys()])
      for (const change of differences(before.collection(name), contents.collection(name), revision))
        this.#notify(name, change);
    this.#advance(revision);
  }

  /** `beforeReload` is called whenever it has to read everything again. */
  async follow(signal: AbortSignal, beforeReload: () => Promise<void>): Promise<void> {
    for (; !signal.aborted; await sleep(RETRY_MS, undefined, { signal }).catch(() => {})) {
      try {
        if (!this.isFollowing) await this.#resume(beforeReload);
        await this.#watchEtcd();
      } catch (error) {
        // The next member is tried, and requests report it if there is none.
        if (!isUnreachable(error) && this.isStale) this.#options.log.error(error, 'Failed to read etcd again');
      }
      this.isFollowing = false;
    }
  }

  async #resume(beforeReload: () => Promise<void>): Promise<void> {
    this.isStale ||= !(await continues(this.#etcd, this.revision, this.#landmark));
    if (!this.isStale) return this.#advance(this.revision);
    await bumpPast(this.#etcd, this.revision);
    await beforeReload();
    await this.load();
  }

  async #watchEtcd(): Promise<void> {
    const request = { ...EVERY_KEY, startRevision: this.revision + 1 };
    for await (const { events = [], canceled, compactRevision } of this.#etcd.watch(request)) {
      if (compactRevision) this.isStale = true;
      if (canceled || this.isStale) return;
      for (const { type, kv } of events) {
        this.#landmark = { kv, isDeleted: type === 1 };
        const [name, change] = this.contents.apply(kv, type === 1, this.#authorOf(kv, type === 1)) ?? [];
        if (!name || !change) continue;
        this.contents.collection(name).history.add(change, Date.now());
        this.#notify(name, change);
      }
      this.#advance(events.at(-1)?.kv.modRevision ?? this.revision);
    }
  }

  #notify(name: string, change: Change): void {
    for (const observer of this.observers) observer(name, change);
    this.#watchers.get(name)?.notify(change, (error) => this.#options.log.error(error, 'A watcher failed'));
  }

  #advance(revision: number): void {
    this.revision = revision;
    this.isFollowing = true;
    for (const waiter of this.#waiters) if (waiter.revision <= revision) waiter.resolve();
  }
}
