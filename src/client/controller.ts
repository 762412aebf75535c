import type { EventSource } from '../api/generated/core-v1.ts';
import { type KubeObject, keyOf } from '../api/object.ts';
import type { ReleaseData } from '../api/release.ts';
import type { Change } from './cache.ts';
import { Causes } from './causes.ts';
import type { Client, ObjectOf } from './client.ts';
import { Collection } from './collection.ts';
import type { Environment } from './environment.ts';
import { type EventRecorder, eventRecorder } from './event-recorder.ts';
import type { Identity } from './identity.ts';
import { type Outcome, WorkQueue } from './work-queue.ts';

export type { Outcome };

export type Enqueue = (key: string, afterMs?: number) => void;

/** Turns changes into keys, and resolves once it has seen everything that already exists. */
export type Trigger = (enqueue: Enqueue) => Promise<void>;

export interface Reconciler {
  triggers: Trigger[];
  /** Brings one key up to date, and is never run twice at once for the same key. If it throws, it is retried. */
  reconcile(key: string): Promise<Outcome>;
  /** How many keys may be in progress at once. */
  concurrency?: number;
}

export interface ControllerContext extends Environment {
  client: Client;
  events: EventRecorder;
  /** The controller starts only when every collection that `setUp` asked for has been listed. */
  collection<ApiVersion extends string, Kind extends string>(
    apiVersion: ApiVersion,
    kind: Kind,
  ): Collection<ObjectOf<ApiVersion, Kind>>;
}

export interface Controller<R extends Reconciler = Reconciler> {
  /** Upstream's name for it, such as `deployment-controller`. */
  name: string;
  /** `*` leaves it out, so it runs only when it is named. */
  offByDefault?: boolean;
  /** For one that needs an API or a gate. */
  runsIn?(release: ReleaseData): boolean;
  /** Whom its Events are from, if not its name. */
  eventSource?: EventSource;
  setUp(context: ControllerContext): R | Promise<R>;
}

/** Reconciles the keys that each change to a collection leads to: by default, that of the object which changed. */
export function on<T extends KubeObject>(
  { cache }: Collection<T>,
  keys: (change: Change<T>) => Iterable<string> = ({ object }) => [keyOf(object.metadata)],
): Trigger {
  return async (enqueue) => {
    cache.subscribe((change) => {
      for (const key of keys(change)) enqueue(key);
    });
  };
}

/** Starts a controller that acts as `identity`, and resolves once it is running. */
export async function runController<R extends Reconciler>(
  environment: Environment,
  identity: Identity,
  controller: Controller<R>,
): Promise<R> {
  const causes = new Causes();
  const client = environment.clientFor(identity, causes.of);
  const caches: { synced(): Promise<void> }[] = [];
  const reconciler = await controller.setUp({
    ...environment,
    client,
    // Events are written after the reconcile that made them has ended.
    events: eventRecorder(
      environment,
      environment.clientFor(identity),
      controller.eventSource ?? { component: controller.name },
    ),
    collection(apiVersion, kind) {
      const cache = environment.informers.of(apiVersion, kind);
      caches.push(cache);
      return new Collection(cache, client.resource(apiVersion, kind));
    },
  });
  await Promise.all(caches.map((cache) => cache.synced()));
  const queue = new WorkQueue(environment, controller.name, reconciler, causes);
  await Promise.all(reconciler.triggers.map((trigger) => trigger((key, afterMs) => queue.add(key, afterMs))));
  queue.start();
  return reconciler;
}
