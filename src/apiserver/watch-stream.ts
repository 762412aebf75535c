import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject, Status } from '../api/object.ts';
import { type Cancel, systemClock } from '../base/clock.ts';
import { perObject } from '../base/lazy.ts';
import type { Action } from '../registry/authorizer.ts';
import type { WatchQuery } from '../registry/options.ts';
import type { ApiRequest } from '../registry/request.ts';
import { type Watch, type WatchSink, watch } from '../registry/watch.ts';
import type { Typed } from './encoding.ts';
import { statusOf } from './failure.ts';
import { Flusher } from './flusher.ts';
import { MEDIA_TYPES, notAcceptable, type Representation } from './negotiation.ts';
import type { Reply } from './reply.ts';
import type { ApiServer } from './server.ts';
import { WatchWriter } from './watch-writer.ts';

const BOOKMARK_MS = 60_000;
const LAST_BOOKMARK_LEAD_MS = 2000;
const SHORTEST_DEFAULT_MS = 30 * 60_000;

const flusherOf = perObject(({ latencyMs }: ApiServer) => new Flusher(!latencyMs));

export interface WatchStreamOptions {
  action: Action;
  query: WatchQuery & { timeoutSeconds?: number };
  representation: Representation;
  /** What each event carries, which is another kind if the client asked for one. */
  show(object: KubeObject): Typed;
}

/** Passes events to `writer`. Once one has been held back by a fault, the rest keep their places behind it. */
function delaying(writer: WatchWriter, hold: (isChange: boolean) => Promise<unknown> | undefined): WatchSink['send'] {
  let lagging: Promise<void> | undefined;
  return (type, object, size) => {
    const event = { type, object, size };
    const held = hold(size > 0);
    if (!held && !lagging) writer.add(event);
    else lagging = Promise.all([lagging, held]).then(() => writer.add(event));
  };
}

/** Sets the end of a watch, and its bookmarks if the client wants them. */
function startTimers(query: WatchStreamOptions['query'], { bookmark }: Watch, end: () => void): Cancel[] {
  const lifetime = query.timeoutSeconds ? query.timeoutSeconds * 1000 : SHORTEST_DEFAULT_MS * (1 + Math.random());
  const cancels = [systemClock.after(lifetime, end)];
  if (!query.allowWatchBookmarks) return cancels;
  const periodic = setInterval(bookmark, BOOKMARK_MS);
  cancels.push(() => clearInterval(periodic));
  if (lifetime > LAST_BOOKMARK_LEAD_MS) cancels.push(systemClock.after(lifetime - LAST_BOOKMARK_LEAD_MS, bookmark));
  return cancels;
}

/** Sends a watch's events until it times out, fails, falls too far behind or loses its client. */
export async function streamWatch(
  server: ApiServer,
  request: ApiRequest,
  reply: Reply,
  { action, query, representation: { format, as }, show }: WatchStreamOptions,
): Promise<void> {
  const { faults, log } = server;
  const protobufType = `${MEDIA_TYPES.protobuf};stream=watch`;
  if (format === 'yaml') throw notAcceptable(`${MEDIA_TYPES.json};stream=watch, ${protobufType}`);
  const protobuf = format === 'protobuf';
  const writer = new WatchWriter({ protobuf, show: as && show }, flusherOf(server), log);
  const end = (status?: Status): void => {
    subscription.stop();
    writer.end(status);
  };
  const open = { user: request.user, action, end };
  const subscription = watch(request, query, {
    send: delaying(writer, (isChange) => {
      const lag = faults.isQuiet ? 0 : faults.lagOf(open);
      if (lag) return sleep(lag, 0, { ref: false });
      return isChange ? request.interception?.holdEvent?.() : undefined;
    }),
    end,
    fail: (error) => end(statusOf(error, log)),
  });

  let timers: Cancel[] = [];
  try {
    const channel = await reply.exchange.open(reply.headers(protobuf ? protobufType : MEDIA_TYPES.json), protobuf);
    if (!channel || channel.output.destroyed) return;
    reply.trail?.respond('ResponseStarted', 200);
    timers = startTimers(query, subscription, end);
    faults.watches.add(open);
    await writer.writeTo(channel);
    reply.trail?.respond('ResponseComplete', 200);
  } finally {
    subscription.stop();
    faults.watches.delete(open);
    for (const cancel of timers) cancel();
  }
}
