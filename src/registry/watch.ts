import type { KubeObject, WatchEvent } from '../api/object.ts';
import { expired } from '../api/status.ts';
import { mapInSlices } from '../base/in-slices.ts';
import { perObject } from '../base/lazy.ts';
import { atRevision, type Change, Compacted } from '../storage/store.ts';
import { draftOf } from './endpoint.ts';
import { snapshotOf } from './list.ts';
import type { WatchQuery } from './options.ts';
import type { ApiRequest } from './request.ts';
import { parseRevision, untilRevision } from './revisions.ts';
import { selectionOf } from './selection.ts';
import { serve } from './stored.ts';

export interface WatchSink {
  /** `size` is that of a change's object, and 0 for one that the watch begins with. */
  send(type: WatchEvent<KubeObject>['type'], object: KubeObject, size: number): void;
  /** Nothing is sent after this. */
  fail(error: unknown): void;
  /** The watch is over through no fault, and the client should begin another. */
  end(): void;
}

export interface Watch {
  /** Tells the sink the revision up to which it has seen everything. */
  bookmark(): void;
  stop(): void;
}

/** How far a watch may fall behind a slow conversion webhook. It is enough for all of the history. */
const MAX_UNCONVERTED_BYTES = 192 * 2 ** 20;

/** An object that leaves a watch is shown as it last matched, at the revision of its leaving. All watchers share it. */
const departed = perObject(({ previous, revision }: Change) => atRevision(previous as KubeObject, revision));

/** Throws if the query is malformed. Anything that goes wrong after that reaches the sink, as upstream's ERROR events do. */
export function watch(request: ApiRequest, query: WatchQuery, sink: WatchSink): Watch {
  const { resource } = request;
  const { store } = request.registry;
  const selection = selectionOf(request, query);
  let from = parseRevision(query.resourceVersion);
  let unsubscribe: (() => void) | undefined;
  let stopped = false;
  /** Conversion is asynchronous, so events that need it wait their turn here. */
  let converting = Promise.resolve();
  let unconverted = 0;

  const stop = (): void => {
    stopped = true;
    unsubscribe?.();
    resource.custom?.retired.removeEventListener('abort', retire);
  };
  const retire = (): void =>
    inTurn(() => {
      if (stopped) return;
      stop();
      sink.end();
    });
  resource.custom?.retired.addEventListener('abort', retire);
  const send = (type: WatchEvent<KubeObject>['type'], object: KubeObject, size = 0): void =>
    stopped ? undefined : sink.send(type, object, size);
  const fail = (error: unknown): void => {
    if (stopped) return;
    stop();
    sink.fail(error instanceof Compacted ? expired(`too old resource version: ${from} (${error.oldest})`) : error);
  };
  const sendBookmark = (revision: number, annotations?: Record<string, string>): void =>
    send('BOOKMARK', draftOf(resource, { metadata: { resourceVersion: String(revision), annotations } }));

  /** Sends the event for an object that matches now. Returns whether one is due for an object that no longer does. */
  const sendPresent = (object: KubeObject | undefined, previous: KubeObject | undefined, size: number): boolean => {
    const matched = previous !== undefined && selection.matches(previous);
    if (!object || !selection.matches(object)) return matched;
    send(matched ? 'MODIFIED' : 'ADDED', object, size);
    return false;
  };
  const direct = (change: Change): void => {
    if (sendPresent(change.object, change.previous, change.size))
      send('DELETED', departed(change), change.previousSize);
  };
  const converted = async (change: Change): Promise<void> => {
    unconverted -= change.size + change.previousSize;
    if (stopped) return;
    const object = change.object && (await serve(resource, change.object, true));
    const previous = change.previous && (await serve(resource, change.previous, true));
    if (sendPresent(object, previous, change.size))
      send('DELETED', await serve(resource, departed(change), true), change.previousSize);
  };
  const inTurn = (step: () => void | Promise<void>): void => {
    converting = converting.then(step).catch(fail);
  };
  const convertInTurn = (change: Change): void => {
    unconverted += change.size + change.previousSize;
    if (unconverted > MAX_UNCONVERTED_BYTES) fail(new Compacted(store.revision));
    else inTurn(() => converted(change));
  };

  const start = async (): Promise<void> => {
    if (query.sendInitialEvents ?? from === 0) {
      if (from) await untilRevision(store, from);
      const { revision, objects } = await snapshotOf(request, selection, {
        revision: request.interception?.cachedRevision,
      });
      await mapInSlices(objects, (object) => {
        if (!stopped && selection.matches(object)) send('ADDED', object);
      });
      if (query.sendInitialEvents && query.allowWatchBookmarks)
        sendBookmark(revision, { 'k8s.io/initial-events-end': 'true' });
      from = revision;
    }
    from ||= store.revision;
    if (resource.custom && from < resource.custom.since) throw new Compacted(resource.custom.since);
    const listener = resource.convert ? convertInTurn : direct;
    unsubscribe = store.watch(resource.collection, from, listener, selection.bucket, () =>
      fail(new Compacted(store.revision)),
    );
    if (stopped) unsubscribe();
  };
  start().catch(fail);

  const bookmark = (): void => {
    const { revision } = store;
    if (!unsubscribe || revision < from) return;
    if (resource.convert) inTurn(() => sendBookmark(revision));
    else sendBookmark(revision);
  };
  return { bookmark, stop };
}
