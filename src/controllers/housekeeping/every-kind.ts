import { type KubeObject, splitApiVersion } from '../../api/object.ts';
import type { Change } from '../../client/cache.ts';
import type { ServedResource } from '../../client/client.ts';
import { Collection } from '../../client/collection.ts';
import type { ControllerContext, Enqueue, Trigger } from '../../client/controller.ts';
import { WorkQueue } from '../../client/work-queue.ts';

/** A change to one of these changes what the server serves. */
const DEFINING_KINDS = ['apiextensions.k8s.io/CustomResourceDefinition', 'apiregistration.k8s.io/APIService'];
/** One kind that cannot be listed holds the others up for no longer than this. */
const LIST_PATIENCE_MS = 30_000;

export interface WatchedKind {
  /** The same for every version of the kind. */
  id: string;
  served: ServedResource;
  objects: Collection<KubeObject>;
}

export const kindId = ({ apiVersion, kind }: { apiVersion: string; kind: string }): string =>
  `${splitApiVersion(apiVersion).group}/${kind}`;

/** Events are many, and nothing depends on one. */
export const isWatchable = (served: ServedResource): boolean =>
  ['list', 'watch', 'delete'].every((verb) => served.verbs.includes(verb)) &&
  !['/Event', 'events.k8s.io/Event'].includes(kindId(served));

type KindHandler = (kind: WatchedKind, change: Change<KubeObject>, enqueue: Enqueue) => void;

/** Watches every kind that the server serves, as kinds come and go. */
export class EveryKind {
  readonly #context: ControllerContext;
  readonly #kinds = new Map<string, WatchedKind>();

  constructor(context: ControllerContext) {
    this.#context = context;
  }

  get(id: string): WatchedKind | undefined {
    return this.#kinds.get(id);
  }

  all(): Iterable<WatchedKind> {
    return this.#kinds.values();
  }

  /** `onListed` hears of each aggregated kind's first list, for which nothing else waits. */
  trigger(handle: KindHandler, onListed?: (enqueue: Enqueue) => void): Trigger {
    return async (enqueue) => {
      const notice = (kind: WatchedKind, change: Change<KubeObject>): void => {
        if (DEFINING_KINDS.includes(kind.id)) queue.add('kinds');
        handle(kind, change, enqueue);
      };
      const refresh = (): Promise<void> => this.#refresh(notice, () => onListed?.(enqueue));
      const queue = new WorkQueue(this.#context, 'discovery', { reconcile: refresh });
      this.#context.client.onAggregatedChange?.(() => queue.add('kinds'), this.#context.signal);
      await refresh();
      queue.start();
    };
  }

  async #refresh(handle: (kind: WatchedKind, change: Change<KubeObject>) => void, onListed: () => void): Promise<void> {
    const { client, informers, clock } = this.#context;
    const unavailable = new Set<string>();
    const all = await client.discover((apiVersion) => unavailable.add(apiVersion));
    const discovered = new Map(all.filter(isWatchable).map((each) => [kindId(each), each]));
    for (const { id, served, objects } of this.#kinds.values()) {
      const now = discovered.get(id);
      if (now?.apiVersion === served.apiVersion && now.aggregated === served.aggregated) continue;
      // What was last seen of an API that is down still counts: its objects may be dependents to orphan or wait for.
      if (!now && served.aggregated && unavailable.has(served.apiVersion)) continue;
      // Another controller may have replaced the informer already.
      if (!objects.cache.isStopped) informers.drop(served.apiVersion, served.kind);
      this.#kinds.delete(id);
    }
    const listing = [...discovered].map(async ([id, served]) => {
      const cache = informers.of(served.apiVersion, served.kind, served.aggregated);
      if (served.aggregated) cache.retry();
      if (Object.is(this.#kinds.get(id)?.objects.cache, cache)) return;
      const objects = new Collection(cache, client.resource(served.apiVersion, served.kind));
      const kind = { id, served, objects } as unknown as WatchedKind;
      this.#kinds.set(id, kind);
      cache.subscribe((change) => handle(kind, change));
      if (served.aggregated) cache.synced().then(onListed, () => {});
      else await cache.synced();
    });
    await new Promise<void>((resolve) => {
      const cancel = clock.after(LIST_PATIENCE_MS, resolve);
      void Promise.allSettled(listing).then(cancel).then(resolve);
    });
  }
}
