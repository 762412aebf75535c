import type { KubeObject } from '../api/object.ts';
import { hasReason } from '../api/status.ts';
import { backOffDelay } from '../base/back-off.ts';
import type { Clock } from '../base/clock.ts';
import type { Log } from '../base/log.ts';
import { Cache } from './cache.ts';
import type { ResourceClient } from './client.ts';

const RETRY = { firstMs: 100, longestMs: 30_000 };

export interface Delivery {
  revision?: number;
}

export type Watchable<T> = Pick<ResourceClient<T>, 'list' | 'watch'>;

export interface InformerParts<T> {
  apiVersion: string;
  kind: string;
  /** Absent for a kind that the cluster's release does not serve, of which there are never any objects. */
  api?: Watchable<T>;
  /** Another server holds the objects: they outlast their APIService, and their versions may begin again. */
  aggregated?: boolean;
  clock: Clock;
  log: Log;
  /** It is given the revision of each event, for as long as handlers run. */
  delivering?: Delivery;
}

interface Waiter {
  holds(): boolean;
  resolve(): void;
  reject(error: unknown): void;
}

/** A cache of every object of one kind, which a list fills and a watch keeps current. */
export class Informer<T extends KubeObject> extends Cache<T> {
  readonly apiVersion: string;
  readonly kind: string;
  readonly #parts: InformerParts<T>;
  readonly #stopper = new AbortController();
  readonly #waiters = new Set<Waiter>();
  #version = '';
  #listed = false;
  #endBackOff?: () => void;

  constructor(parts: InformerParts<T>) {
    super((error) => parts.log.error(error, 'A handler failed', { kind: parts.kind }));
    this.apiVersion = parts.apiVersion;
    this.kind = parts.kind;
    this.#parts = parts;
    void this.#run();
  }

  get isListed(): boolean {
    return this.#listed;
  }

  get isStopped(): boolean {
    return this.#stopper.signal.aborted;
  }

  get isAggregated(): boolean {
    return !!this.#parts.aggregated;
  }

  /** If it is waiting to try again, it tries now. */
  retry(): void {
    this.#endBackOff?.();
  }

  /** Resolves after the first list. A kind that is not served counts as empty. */
  synced(): Promise<void> {
    return this.until(() => this.#listed);
  }

  /** Resolves once the cache is at least as new as `object`, which a write returned. */
  reached({ metadata }: T): Promise<void> {
    const version = Number(metadata.resourceVersion ?? 0);
    return this.until(() => Number(this.#version) >= version);
  }

  /** Resolves once `holds`, which is asked after each change and so must be cheap. Rejects if the informer stops. */
  async until(holds: () => boolean): Promise<void> {
    this.#stopper.signal.throwIfAborted();
    if (!holds()) await new Promise<void>((resolve, reject) => this.#waiters.add({ holds, resolve, reject }));
  }

  stop(): void {
    this.#stopper.abort();
    for (const { reject } of this.#waiters) reject(this.#stopper.signal.reason);
    this.#waiters.clear();
  }

  async #run(): Promise<void> {
    const { api, clock, log, kind, delivering = {} } = this.#parts;
    const { signal } = this.#stopper;
    if (!api) return this.#advance();
    for (let fruitless = 0, stale = true; !signal.aborted; fruitless++) {
      const began = clock.now();
      try {
        if (stale) {
          const { items, metadata } = await api.list();
          this.replace(items);
          this.#advance(metadata.resourceVersion);
          stale = false;
        }
        if (signal.aborted) return;
        for await (const { type, object } of api.watch({ resourceVersion: this.#version, signal })) {
          if (!this.isAggregated) delivering.revision = Number(object.metadata.resourceVersion);
          if (type === 'DELETED') this.remove(object);
          else if (type !== 'BOOKMARK') this.put(object);
          delivering.revision = undefined;
          this.#advance(object.metadata.resourceVersion);
          fruitless = 0;
        }
      } catch (error) {
        stale ||= this.isAggregated || hasReason(error, 'Expired', 'Gone', 'NotFound', 'Timeout');
        if (hasReason(error, 'NotFound') && !this.isAggregated) {
          this.replace([]);
          this.#advance(this.#version);
        } else if (!signal.aborted && !this.#isExpected(error)) {
          log.error(error, 'Failed to watch', { kind });
        }
      }
      if (clock.now() - began > RETRY.longestMs) fruitless = 0;
      if (fruitless > 0) await this.#backOff(backOffDelay(RETRY, fruitless));
    }
  }

  /** An aggregated API that is down or gone says so in its APIService. */
  #isExpected(error: unknown): boolean {
    return (
      hasReason(error, 'Expired', 'Gone') || (this.isAggregated && hasReason(error, 'ServiceUnavailable', 'NotFound'))
    );
  }

  #backOff(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const cancel = this.#parts.clock.after(ms, resolve);
      this.#endBackOff = () => {
        cancel();
        resolve();
      };
    });
  }

  #advance(version = ''): void {
    this.#version = version;
    this.#listed = true;
    for (const waiter of this.#waiters) {
      if (!waiter.holds()) continue;
      this.#waiters.delete(waiter);
      waiter.resolve();
    }
  }
}
