// The objects of one history of etcd, by collection.

import type { KubeObject } from '../../api/object.ts';
import type { Release } from '../../api/release.ts';
import { DEFAULT_RELEASE } from '../../api/releases/index.ts';
import { deepFreeze } from '../../base/json.ts';
import { type Log, messageOf } from '../../base/log.ts';
import { Collection } from '../collection.ts';
import { HistoryBudget } from '../history.ts';
import { type Author, atRevision, type Change } from '../store.ts';
import type { KeyValue } from './client.ts';
import { type Defaulter, decodeRecord, placeOf, type RecordVersions } from './records.ts';

export interface ReplicaOptions {
  log: Log;
  release?: Release;
  complete?: Defaulter;
  versions?: RecordVersions;
  freeze?: boolean;
}

export class Contents {
  readonly collections = new Map<string, Collection>();
  /** By collection and key, why an object cannot be read. */
  readonly unreadable = new Map<string, Map<string, string>>();
  readonly history = new HistoryBudget();
  readonly #floor: number;
  readonly #options: ReplicaOptions;

  constructor(floor: number, options: ReplicaOptions) {
    this.#floor = floor;
    this.#options = options;
  }

  collection(name: string): Collection {
    const collection = this.collections.get(name) ?? new Collection(this.#floor, this.history);
    this.collections.set(name, collection);
    return collection;
  }

  /** Returns the change, if it is one to an object. What cannot be read is no change: nobody may take it for deleted. */
  apply(
    { key: etcdKey, value = Buffer.alloc(0), modRevision }: KeyValue,
    isDeleted: boolean,
    author?: Author,
  ): [string, Change] | undefined {
    const place = placeOf(etcdKey);
    if (!place) return undefined;
    const { collection: name, key } = place;
    const { log, release = DEFAULT_RELEASE, complete = () => {}, versions, freeze } = this.#options;
    let object: KubeObject | undefined;
    try {
      const record = isDeleted ? undefined : decodeRecord(name, value, release, complete);
      object = record && atRevision(versions?.fromRecord(record) ?? record, modRevision);
    } catch (error) {
      const why = `${etcdKey} cannot be read: ${messageOf(error)}`;
      this.unreadable.set(name, (this.unreadable.get(name) ?? new Map<string, string>()).set(key, why));
      log.error(new Error(why), 'An object in etcd is unusable');
      return undefined;
    }
    this.unreadable.get(name)?.delete(key);
    const collection = this.collection(name);
    if (!object && !collection.objects.has(key)) return undefined;
    return [name, collection.set(key, freeze ? deepFreeze(object) : object, value.length, modRevision, author)];
  }
}
