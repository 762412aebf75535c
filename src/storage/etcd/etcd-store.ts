import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject } from '../../api/object.ts';
import { unclassified } from '../../api/status.ts';
import { messageOf } from '../../base/log.ts';
import {
  type Author,
  atRevision,
  type Observer,
  type PutOptions,
  type Range,
  type Snapshot,
  type Store,
} from '../store.ts';
import { type EtcdAccess, EtcdClient, isSilence, isUnreachable } from './client.ts';
import type { ReplicaOptions } from './contents.ts';
import { encodeRecord, keyFor } from './records.ts';
import { Replica } from './replica.ts';

/** How long members that refuse are tried for, and the least that a write is given. It is etcd's own limit too. */
const PATIENCE_MS = 7000;
/** How long members that are only slow are waited for: as long as a request lasts. */
const SLOWEST_MS = 60_000;
/** How long a read waits to share its question with others. */
const SHARE_MS = 50;
const HEARTBEAT_MS = 2000;
const AGE_EVERY_MS = 30_000;
const COMPACT_EVERY_MS = 300_000;
/** Objects whose lifetimes end within this time of each other share one of etcd's leases. */
const LEASE_REUSE_SECONDS = 60;
const EQUAL = 0;
const MOD_REVISION = 2;

const timedOut = (): Error => unclassified('etcdserver: request timed out');

const txn = (key: Buffer, modRevision: number, operation: object): object => ({
  compare: [{ result: EQUAL, target: MOD_REVISION, key, modRevision }],
  success: [operation],
});

/** A store that several servers share, ours and upstream's. Reads come from a replica, once that is known to be current. */
export class EtcdStore implements Store {
  readonly isShared = true;
  readonly #etcd: EtcdClient;
  readonly #replica: Replica;
  readonly #versions: ReplicaOptions['versions'];
  readonly #closing = new AbortController();
  readonly #leases = new Map<number, { id: number | bigint; until: number }>();
  readonly #settled = new Map<string, string>();
  /** What the next compaction goes up to. */
  #compactable = 0;
  #asking: Promise<void> | undefined;
  #askingNext: Promise<void> | undefined;

  private constructor(access: EtcdAccess, options: ReplicaOptions) {
    this.#etcd = new EtcdClient(access);
    this.#versions = options.versions;
    this.#replica = new Replica(this.#etcd, options);
  }

  static async open(access: EtcdAccess, options: ReplicaOptions): Promise<EtcdStore> {
    const store = new EtcdStore(access, options);
    try {
      await store.#persisting(
        () => store.#replica.load(),
        (error) => error,
      );
    } catch (cause) {
      await store.close();
      throw new Error(`cannot use etcd at ${access.servers.join(', ')}: ${messageOf(cause)}`, { cause });
    }
    const { signal } = store.#closing;
    void store.#replica.follow(signal, () => store.#recover());
    const timers = [
      // A member that has vanished sends nothing, and a server with only watchers would never notice.
      setInterval(() => store.#asking ?? store.#catchUp().catch(() => {}), HEARTBEAT_MS),
      setInterval(() => store.#replica.contents.history.age(Date.now()), AGE_EVERY_MS),
      setInterval(() => {
        // It fails if another server has got further, which is as good.
        if (store.#compactable)
          store.#etcd.call('Compact', { revision: store.#compactable }, PATIENCE_MS).catch(() => {});
        store.#compactable = store.revision;
      }, COMPACT_EVERY_MS),
    ];
    signal.addEventListener('abort', () => timers.map(clearInterval));
    return store;
  }

  get revision(): number {
    return this.#replica.revision;
  }

  async get(collection: string, key: string, revision?: number): Promise<KubeObject | undefined> {
    await this.#catchUp();
    const { contents } = this.#replica;
    const unreadable = contents.unreadable.get(collection)?.get(key);
    if (unreadable) throw unclassified(unreadable);
    return contents.collection(collection).get(key, revision);
  }

  async list(collection: string, range: Range = {}): Promise<Snapshot> {
    if (!range.cached || this.#replica.isStale) await this.#catchUp();
    const { contents } = this.#replica;
    const { prefix = '', after = '', revision = this.revision } = range;
    const snapshot = { revision, ...contents.collection(collection).read(range) };
    const unreadable = [...(contents.unreadable.get(collection) ?? [])].filter(
      ([key]) => key.startsWith(prefix) && key > after,
    );
    return unreadable.length > 0 ? { ...snapshot, unreadable: new Map(unreadable) } : snapshot;
  }

  count(collection: string): number {
    return this.#replica.contents.collection(collection).objects.size;
  }

  async put(
    collection: string,
    key: string,
    object: KubeObject,
    { expected, ttlSeconds, author }: PutOptions,
  ): Promise<KubeObject | undefined> {
    const requestPut = {
      key: keyFor(collection, key),
      value: encodeRecord(collection, this.#versions?.toRecord(object) ?? object),
      lease: ttlSeconds && (await this.#lease(ttlSeconds)),
    };
    const revision = await this.#replica.attribute({ key: requestPut.key, value: requestPut.value, author }, () =>
      this.#swap(requestPut.key, expected, { requestPut }),
    );
    return revision ? atRevision(object, revision) : undefined;
  }

  async delete(collection: string, key: string, expected: number, author?: Author): Promise<number | undefined> {
    const requestDeleteRange = { key: keyFor(collection, key) };
    if (!expected) return undefined;
    return this.#replica.attribute({ ...requestDeleteRange, author }, () =>
      this.#swap(requestDeleteRange.key, expected, { requestDeleteRange }),
    );
  }

  watch(...[collection, after, listener, bucket, onGap]: Parameters<Store['watch']>): () => void {
    const stop = this.#replica.watch(collection, after, listener, bucket);
    if (onGap) this.#replica.onGap.add(onGap);
    return () => {
      stop();
      if (onGap) this.#replica.onGap.delete(onGap);
    };
  }

  observe(observer: Observer): () => void {
    this.#replica.observers.add(observer);
    return () => void this.#replica.observers.delete(observer);
  }

  compact(revision: number): void {
    this.#replica.compact(revision);
  }

  /** The value of a key outside the registry. The first server to ask decides it. */
  async settle(name: string, offer: string): Promise<string> {
    const key = Buffer.from(name);
    await this.#swap(key, 0, { requestPut: { key, value: Buffer.from(offer) } });
    const value = String((await this.#persisting(() => this.#etcd.call('Range', { key }))).kvs?.[0]?.value);
    this.#settled.set(name, value);
    return value;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.#etcd.close();
    this.#replica.close();
  }

  /** etcd may have been put back to a backup, which lacks its recent leases and may lack the servers' identity. */
  async #recover(): Promise<void> {
    this.#leases.clear();
    this.#compactable = 0;
    for (const [name, value] of this.#settled) {
      const key = Buffer.from(name);
      if ((await this.#etcd.call('Range', { key })).kvs) continue;
      await this.#etcd.call('Txn', txn(key, 0, { requestPut: { key, value: Buffer.from(value) } }), PATIENCE_MS);
    }
  }

  /** Tries one member after another. Only for what may safely happen twice. */
  async #persisting<T>(attempt: () => Promise<T>, failure: (last: unknown) => unknown = timedOut): Promise<T> {
    const began = Date.now();
    for (let pauseMs = 20; ; pauseMs = Math.min(2 * pauseMs, 250)) {
      try {
        return await attempt();
      } catch (error) {
        if (!isUnreachable(error)) throw error;
        if (Date.now() - began > (isSilence(error) ? SLOWEST_MS : PATIENCE_MS) || this.#closing.signal.aborted)
          throw failure(error);
      }
      await sleep(pauseMs);
    }
  }

  async #reach(revision: number): Promise<void> {
    const replica = this.#replica;
    const deadline = Date.now() + SLOWEST_MS;
    for (let waitMs = this.#etcd.patienceMs; ; waitMs *= 2) {
      const { member } = this.#etcd;
      const { isFollowing, revision: before } = replica;
      if (await replica.reaches(revision, Math.min(waitMs, deadline - Date.now()))) return;
      if (Date.now() >= deadline || this.#closing.signal.aborted) throw timedOut();
      // The member answers, but its watch has fallen silent.
      if (isFollowing && replica.isFollowing && replica.revision === before) this.#etcd.leave(member);
    }
  }

  async #ask(): Promise<void> {
    const replica = this.#replica;
    const { revision: known, contents } = replica;
    const revision = await this.#persisting(() => this.#etcd.revision());
    // Behind a proxy, etcd can be replaced without the watch breaking.
    if (revision < known && replica.contents === contents && replica.isFollowing) {
      replica.distrust();
      this.#etcd.leave(this.#etcd.member);
    }
    await this.#reach(revision);
  }

  /** Resolves once the replica has every write that had finished when this was called. Callers share a question. */
  #catchUp(): Promise<void> {
    if (!this.#asking) return this.#startAsking();
    // The one under way may have been answered before some write that this caller must see.
    this.#askingNext ??= Promise.race([this.#asking.catch(() => {}), sleep(SHARE_MS, undefined, { ref: false })]).then(
      () => {
        this.#askingNext = undefined;
        return this.#startAsking();
      },
    );
    return this.#askingNext;
  }

  #startAsking(): Promise<void> {
    const asking = this.#ask().finally(() => {
      if (this.#asking === asking) this.#asking = undefined;
    });
    this.#asking = asking;
    return asking;
  }

  /** It is never tried twice: if the answer is lost, nobody knows whether it happened, and the caller is told so. */
  async #swap(key: Buffer, modRevision: number, operation: object): Promise<number | undefined> {
    const request = txn(key, modRevision, operation);
    const { header, succeeded } = await this.#etcd.call('Txn', request, PATIENCE_MS).catch((error) => {
      throw isUnreachable(error) ? timedOut() : unclassified(messageOf(error));
    });
    await this.#reach(header.revision);
    return succeeded ? header.revision : undefined;
  }

  async #lease(seconds: number): Promise<number | bigint> {
    const held = this.#leases.get(seconds);
    if (held && Date.now() < held.until) return held.id;
    const reuse = Math.min(LEASE_REUSE_SECONDS, Math.floor(seconds / 20));
    const { ID: id } = await this.#persisting(() => this.#etcd.call('LeaseGrant', { TTL: seconds + reuse }));
    this.#leases.set(seconds, { id, until: Date.now() + reuse * 1000 });
    return id;
  }
}
