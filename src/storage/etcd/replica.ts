// All of etcd's objects in memory, kept current by one watch. That is of every key, so that it sees every revision and
// needs no progress requests, which etcd 3.4 cannot answer.
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject } from '../../api/object.ts';
import { deepFreeze } from '../../base/json.ts';
import { type Log, messageOf } from '../../base/log.ts';
import { Collection } from '../collection.ts';
import { HistoryBudget } from '../history.ts';
import { atRevision, revisionOf } from '../store.ts';
import type { EtcdClient, KeyValue } from './client.ts';
import { type Defaulter, decodeRecord, placeOf } from './records.ts';

const PAGE = 500;
const PAGE_WITHIN_MS = 10_000;
const RETRY_MS = 50;
const EVERY_KEY = { key: Buffer.of(0), rangeEnd: Buffer.of(0) };

export interface ReplicaOptions {
  log: Log;
  complete?: Defaulter;
  freeze?: boolean;
}

export class Replica {
  revision = 0;
  /** Called when history is lost, before the collections jump to the present. */
  readonly onGap = new Set<() => void>();
  readonly #etcd: EtcdClient;
  readonly #options: ReplicaOptions;
  readonly #collections = new Map<string, Collection>();
  readonly #waiters = new Set<{ revision: number; resolve(): void }>();
  readonly #history = new HistoryBudget();
  #floor = 0;

  constructor(etcd: EtcdClient, options: ReplicaOptions) {
    this.#etcd = etcd;
    this.#options = options;
  }

  collection(name: string): Collection {
    const collection = this.#collections.get(name) ?? new Collection(this.#floor, this.#history);
    this.#collections.set(name, collection);
    return collection;
  }

  compact(revision: number): void {
    for (const { history } of this.#collections.values()) history.compact(revision);
  }

  /** Resolves to whether it has got that far in time. */
  async reaches(revision: number, withinMs: number): Promise<boolean> {
    if (this.revision >= revision) return true;
    await new Promise<void>((resolve) => {
      const finish = (): void => {
        clearTimeout(timer);
        this.#waiters.delete(waiter);
        resolve();
      };
      const waiter = { revision, resolve: finish };
      const timer = setTimeout(waiter.resolve, withinMs);
      this.#waiters.add(waiter);
    });
    return this.revision >= revision;
  }

  /** Reads everything. It throws for an object that cannot be read, since to leave one out would be to hide it. */
  async load(): Promise<void> {
    const found: KeyValue[] = [];
    let revision = 0;
    for (let key = Buffer.from('/registry/'), more = true; more; ) {
      const page = await this.#etcd.call(
        'Range',
        { key, rangeEnd: Buffer.from('/registry0'), limit: PAGE, revision },
        PAGE_WITHIN_MS,
      );
      found.push(...(page.kvs ?? []));
      [revision, more, key] = [
        revision || page.header.revision,
        page.more === true,
        Buffer.concat([found.at(-1)?.key ?? key, Buffer.of(0)]),
      ];
    }
    for (const call of [...this.onGap]) call();
    const present = new Set(found.map(({ key }) => String(key)));
    for (const [name, { objects }] of this.#collections) {
      for (const key of [...objects.keys()])
        if (!present.has(`/registry/${name}/${key}`)) this.#publish(name, key, undefined, revision);
    }
    for (const record of found) this.#apply(record, false);
    this.#floor = revision;
    this.compact(revision);
    this.#advance(revision);
  }

  async follow(signal: AbortSignal): Promise<void> {
    for (; !signal.aborted; await sleep(RETRY_MS, undefined, { signal }).catch(() => {})) {
      try {
        for await (const { events = [], canceled, compactRevision } of this.#etcd.watch({
          ...EVERY_KEY,
          startRevision: this.revision + 1,
        })) {
          if (compactRevision) await this.load();
          if (canceled || compactRevision) break;
          for (const { type, kv } of events) this.#applyOrReport(kv, type === 1);
          this.#advance(events.at(-1)?.kv.modRevision ?? this.revision);
        }
      } catch {
        // The next member is tried, and requests report it if there is none.
      }
    }
  }

  #applyOrReport(record: KeyValue, isDeleted: boolean): void {
    try {
      this.#apply(record, isDeleted);
    } catch (error) {
      this.#options.log.error(error, 'Skipping an object in etcd');
    }
  }

  #apply({ key: etcdKey, value = Buffer.alloc(0), modRevision }: KeyValue, isDeleted: boolean): void {
    const { collection, key = '' } = placeOf(etcdKey) ?? {};
    if (!collection || revisionOf(this.collection(collection).objects.get(key)) === modRevision) return;
    try {
      this.#publish(
        collection,
        key,
        isDeleted
          ? undefined
          : atRevision(decodeRecord(collection, value, this.#options.complete ?? (() => {})), modRevision),
        modRevision,
        value.length,
      );
    } catch (cause) {
      throw new Error(`${etcdKey} cannot be read: ${messageOf(cause)}`, { cause });
    }
  }

  #publish(name: string, key: string, object: KubeObject | undefined, revision: number, size = 0): void {
    const collection = this.collection(name);
    if (!object && !collection.objects.has(key)) return;
    const change = collection.set(key, this.#options.freeze ? deepFreeze(object) : object, size, revision);
    collection.history.add(change, Date.now());
    collection.watchers.notify(change, (error) => this.#options.log.error(error, 'A watcher failed'));
  }

  #advance(revision: number): void {
    this.revision = revision;
    for (const waiter of this.#waiters) if (waiter.revision <= revision) waiter.resolve();
  }
}
