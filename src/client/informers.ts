import type { KubeObject } from '../api/object.ts';
import type { Clock } from '../base/clock.ts';
import { own } from '../base/json.ts';
import type { Log } from '../base/log.ts';
import type { Client, ObjectOf, ResourceClient, SelectOptions } from './client.ts';
import { type Delivery, Informer, type Watchable } from './informer.ts';

/** One informer for each kind, shared by everything in the process and started on first use. */
export interface Informers {
  of<ApiVersion extends string, Kind extends string>(
    apiVersion: ApiVersion,
    kind: Kind,
    aggregated?: boolean,
  ): Informer<ObjectOf<ApiVersion, Kind>>;
  /** While handlers are being told of a change, its revision. */
  readonly delivering: Delivery;
  /** Stops watching a kind that is no longer served. */
  drop(apiVersion: string, kind: string): void;
}

/** A kind's API as an informer of only some of its objects is to see it. */
export const narrowed = <T>(api: ResourceClient<T>, selection: SelectOptions): Watchable<T> => ({
  list: () => api.list(selection),
  watch: (options) => api.watch({ ...options, ...selection }),
});

/** `fieldSelectors` are by kind. */
export function sharedInformers(
  client: Client,
  clock: Clock,
  log: Log,
  signal: AbortSignal,
  fieldSelectors: Record<string, string> = {},
  isSwitchedOff: (apiVersion: string, kind: string) => boolean = () => false,
): Informers {
  const informers = new Map<string, Pick<Informer<KubeObject>, 'stop'>>();
  signal.addEventListener('abort', () => {
    for (const informer of informers.values()) informer.stop();
  });
  const delivering: Delivery = {};
  return {
    delivering,
    of(apiVersion, kind, aggregated) {
      signal.throwIfAborted();
      const key = `${apiVersion} ${kind}`;
      if (!informers.has(key)) {
        const api = isSwitchedOff(apiVersion, kind)
          ? undefined
          : narrowed(client.resource(apiVersion, kind), { fieldSelector: own(fieldSelectors, kind) });
        informers.set(key, new Informer({ apiVersion, kind, api, aggregated, clock, log, delivering }));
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
