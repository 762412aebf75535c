import type { KubeObject } from '../api/object.ts';
import type { Clock } from '../base/clock.ts';
import type { Log } from '../base/log.ts';
import type { Client, ObjectOf } from './client.ts';
import { Informer } from './informer.ts';

/** One informer for each kind, shared by everything in the process and started on first use. */
export interface Informers {
  of<ApiVersion extends string, Kind extends string>(
    apiVersion: ApiVersion,
    kind: Kind,
  ): Informer<ObjectOf<ApiVersion, Kind>>;
  /** Stops watching a kind that is no longer served. */
  drop(apiVersion: string, kind: string): void;
}

export function sharedInformers(client: Client, clock: Clock, log: Log, signal: AbortSignal): Informers {
  const informers = new Map<string, Pick<Informer<KubeObject>, 'stop'>>();
  signal.addEventListener('abort', () => {
    for (const informer of informers.values()) informer.stop();
  });
  return {
    of(apiVersion, kind) {
      signal.throwIfAborted();
      const key = `${apiVersion} ${kind}`;
      if (!informers.has(key)) {
        informers.set(key, new Informer({ apiVersion, kind, api: client.resource(apiVersion, kind), clock, log }));
      }
      return informers.get(key) as Informer<ObjectOf<typeof apiVersion, typeof kind>>;
    },
    drop(apiVersion, kind) {
      const key = `${apiVersion} ${kind}`;
      informers.get(key)?.stop();
      informers.delete(key);
    },
  };
}
