import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject } from '../../api/object.ts';
import { unclassified } from '../../api/status.ts';
import { messageOf } from '../../base/log.ts';
import { atRevision, type PutOptions, type Range, type Snapshot, type Store } from '../store.ts';
import { type EtcdAccess, EtcdClient, isUnreachable } from './client.ts';
import { encodeRecord, keyFor } from './records.ts';
import { Replica, type ReplicaOptions } from './replica.ts';

/** How long one member has to answer a read, and how long members are tried for. The second is etcd's own limit too. */
const [ATTEMPT_MS, PATIENCE_MS] = [1000, 7000];
const HEARTBEAT_MS = 2000;
const COMPACT_EVERY_MS = 300_000;
/** Objects whose lifetimes end within this time of each other share one of etcd's leases. */
const LEASE_REUSE_SECONDS = 60;
const [EQUAL, MOD_REVISION] = [0, 2];

const timedOut = (): Error => unclassified('etcdserver: request timed out');

/** A store that several servers share, ours and upstream's. Reads come from a replica, once that is known to be current. */
export class EtcdStore implements Store {
  readonly isShared = true;
  readonly #etcd: EtcdClient;
  readonly #replica: Replica;
  readonly #closing = new AbortController();
  readonly #leases = new Map<number, { id: number | bigint; until: number }>();
  #asking: Promise<void> | undefined;
  #askingNext: Promise<void> | undefined;

  private constructor(access: EtcdAccess, options: ReplicaOptions) {
    this.#etcd = new EtcdClient(access);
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
    void store.#replica.follow(signal);
    let earlier = 0;
    const timers = [
      // A member that has vanished sends nothing, and a server with only watchers would never notice.
      setInterval(() => store.#catchUp().catch(() => {}), HEARTBEAT_MS),
      setInterval(() => {
        // It fails if another server has got further, which is as good.
        if (earlier) store.#etcd.call('Compact', { revision: earlier }, PATIENCE_MS).catch(() => {});
        earlier = store.revision;
      }, COMPACT_EVERY_MS),
    ];
    signal.addEventListener('abort', () => timers.map(clearInterval));
    return store;
  }

  get revision(): number {
    return this.#replica.revision;
  }

  async get(collection: string, key: string): Promise<KubeObject | undefined> {
    await this.#catchUp();
    return this.#replica.collection(collection).objects.get(key);
  }

  async list(collection: string, range: Range = {}): Promise<Snapshot> {
    await this.#catchUp();
    return { revision: range.revision ?? this.revision, ...this.#replica.collection(collection).read(range) };
  }

  count(collection: string): number {
    return this.#replica.collection(collection).objects.size;
  }

  async put(
    collection: string,
    key: string,
    object: KubeObject,
    { expected, ttlSeconds }: PutOptions,
  ): Promise<KubeObject | undefined> {
    const requestPut = {
      key: keyFor(collection, key),
      value: encodeRecord(collection, object),
      lease: ttlSeconds && (await this.#lease(ttlSeconds)),
    };
    const revision = await this.#swap(requestPut.key, expected, { requestPut });
    return revision ? atRevision(object, revision) : undefined;
  }

  async delete(collection: string, key: string, expected: number): Promise<number | undefined> {
    const requestDeleteRange = { key: keyFor(collection, key) };
    return expected ? this.#swap(requestDeleteRange.key, expected, { requestDeleteRange }) : undefined;
  }

  watch(...[collection, after, listener, bucket, onGap]: Parameters<Store['watch']>): () => void {
    const stop = this.#replica.collection(collection).watch(after, listener, bucket);
    if (onGap) this.#replica.onGap.add(onGap);
    return () => {
      stop();
      if (onGap) this.#replica.onGap.delete(onGap);
    };
  }

  compact(revision: number): void {
    this.#replica.compact(revision);
  }

  /** The value of a key outside the registry. The first server to ask decides it. */
  async settle(name: string, offer: string): Promise<string> {
    const key = Buffer.from(name);
    await this.#swap(key, 0, { requestPut: { key, value: Buffer.from(offer) } });
    return String((await this.#persisting(() => this.#etcd.call('Range', { key }, ATTEMPT_MS))).kvs?.[0]?.value);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.#etcd.close();
  }

  /** Tries one member after another. Only for what may safely happen twice. */
  async #persisting<T>(attempt: () => Promise<T>, failure: (last: unknown) => unknown = timedOut): Promise<T> {
    for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(20)) {
      try {
        return await attempt();
      } catch (error) {
        if (!isUnreachable(error)) throw error;
        if (Date.now() > deadline || this.#closing.signal.aborted) throw failure(error);
      }
    }
  }

  async #reach(revision: number): Promise<void> {
    for (
      const deadline = Date.now() + PATIENCE_MS;
      !(await this.#replica.reaches(revision, ATTEMPT_MS));
      this.#etcd.moveOn()
    ) {
      if (Date.now() > deadline || this.#closing.signal.aborted) throw timedOut();
    }
  }

  /** Resolves once the replica has every write that had finished when this was called. Callers share a question. */
  #catchUp(): Promise<void> {
    if (this.#asking) {
      // The one under way may have been answered before some write that this caller must see.
      this.#askingNext ??= Promise.allSettled([this.#asking]).then(() => {
        this.#askingNext = undefined;
        return this.#catchUp();
      });
      return this.#askingNext;
    }
    this.#asking = this.#persisting(() =>
      this.#etcd.call('Range', { key: Buffer.from('/'), countOnly: true }, ATTEMPT_MS),
    )
      .then(({ header }) => this.#reach(header.revision))
      .finally(() => {
        this.#asking = undefined;
      });
    return this.#asking;
  }

  /** It is never tried twice: if the answer is lost, nobody knows whether it happened, and the caller is told so. */
  async #swap(key: Buffer, modRevision: number, operation: object): Promise<number | undefined> {
    const request = { compare: [{ result: EQUAL, target: MOD_REVISION, key, modRevision }], success: [operation] };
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
    const { ID: id } = await this.#persisting(() =>
      this.#etcd.call('LeaseGrant', { TTL: seconds + reuse }, ATTEMPT_MS),
    );
    this.#leases.set(seconds, { id, until: Date.now() + reuse * 1000 });
    return id;
  }
}
