import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject, Status } from '../api/object.ts';
import { systemClock } from '../base/clock.ts';
import { perObject } from '../base/lazy.ts';
import type { Action } from '../registry/authorizer.ts';
import type { ApiRequest } from '../registry/request.ts';
import { type WatchQuery, watch } from '../registry/watch.ts';
import { Backlog, type Pending } from './backlog.ts';
import { encodeEvent, type Typed } from './encoding.ts';
import { statusOf } from './failure.ts';
import { Flusher } from './flusher.ts';
import type { Channel } from './http/exchange.ts';
import { MEDIA_TYPES, notAcceptable, type Representation } from './negotiation.ts';
import { normalizeStatus, type Reply } from './reply.ts';
import type { ApiServer } from './server.ts';

const BOOKMARK_MS = 60_000;
const LAST_BOOKMARK_LEAD_MS = 2000;
const SHORTEST_DEFAULT_MS = 30 * 60_000;
/** How long a watch that is over waits for a client that reads nothing. */
const LINGER_MS = 2000;
const BATCH_BYTES = 256 * 1024;

const flusherOf = perObject(({ latencyMs }: ApiServer) => new Flusher(!latencyMs));

export interface WatchStreamOptions {
  action: Action;
  query: WatchQuery & { timeoutSeconds?: number };
  representation: Representation;
  /** What each event carries, which is another kind if the client asked for one. */
  show(object: KubeObject): Typed;
}

/** Sends a watch's events until it times out, fails, falls too far behind or loses its client. */
export async function streamWatch(
  server: ApiServer,
  request: ApiRequest,
  reply: Reply,
  options: WatchStreamOptions,
): Promise<void> {
  const { action, query, representation, show } = options;
  const protobuf = representation.format === 'protobuf';
  if (representation.format === 'yaml')
    throw notAcceptable(`${MEDIA_TYPES.json};stream=watch, ${MEDIA_TYPES.protobuf};stream=watch`);
  const backlog = new Backlog();
  let channel: Channel | undefined;
  let ending: { status?: Status } | undefined;
  let scheduled = false;
  let linger: NodeJS.Timeout | undefined;

  const encode = (type: string, object: Typed): Buffer => {
    const bytes = encodeEvent(type, object, protobuf);
    return protobuf && channel?.framed ? bytes.subarray(4) : bytes;
  };
  // Events of one turn go out in one write, and none is encoded until the client can take it.
  const flush = (): void => {
    scheduled = false;
    if (!channel || channel.output.writableEnded || channel.output.destroyed || channel.output.writableNeedDrain)
      return;
    linger?.refresh();
    const batch: Buffer[] = [];
    for (let size = 0; backlog.size && size < (channel.framed ? 1 : BATCH_BYTES); size += batch.at(-1)?.length ?? 0) {
      const event = backlog.take();
      if (event) batch.push(encode(event.type, show(event.object)));
    }
    if (batch.length) channel.output.write(batch.length === 1 ? batch[0] : Buffer.concat(batch));
    // What is left does not wait, or a long backlog would trickle.
    if (backlog.size) setImmediate(guardedFlush);
    else if (ending?.status) channel.output.end(encode('ERROR', normalizeStatus(ending.status)));
    else if (ending) channel.output.end();
  };
  const guardedFlush = (): void => {
    try {
      flush();
    } catch (error) {
      server.log.error(error, 'Could not send a watch event');
      channel?.output.destroy();
    }
  };
  const schedule = (): void => {
    if (!scheduled) flusherOf(server).add(guardedFlush);
    scheduled = true;
  };
  const end = (status?: Status): void => {
    ending ??= { status };
    subscription.stop();
    schedule();
    linger ??= setTimeout(() => channel?.output.destroy(), LINGER_MS).unref();
  };
  const open = { user: request.user, action, end };
  const deliver = (event: Pending): void => {
    if (backlog.add(event)) schedule();
    else channel?.output.destroy();
  };
  /** Once an event has been held back by a fault, the rest keep their places behind it. */
  let lagging: Promise<void> | undefined;
  const subscription = watch(request, query, {
    send(type, object, size) {
      const lag = server.faults.isQuiet ? 0 : server.faults.lagOf(open);
      if (lag || lagging)
        lagging = Promise.all([lagging, lag && sleep(lag, 0, { ref: false })]).then(() =>
          deliver({ type, object, size }),
        );
      else deliver({ type, object, size });
    },
    end,
    fail: (error) => end(statusOf(error, server.log)),
  });

  const cancels = [subscription.stop, () => clearTimeout(linger), () => server.faults.watches.delete(open)];
  try {
    channel = await reply.exchange.open(
      reply.headers(protobuf ? `${MEDIA_TYPES.protobuf};stream=watch` : MEDIA_TYPES.json),
      protobuf,
    );
    if (!channel || channel.output.destroyed) return;
    reply.trail?.respond('ResponseStarted', 200);
    const lifetime = query.timeoutSeconds ? query.timeoutSeconds * 1000 : SHORTEST_DEFAULT_MS * (1 + Math.random());
    cancels.push(systemClock.after(lifetime, end));
    server.faults.watches.add(open);
    if (query.allowWatchBookmarks) {
      const periodic = setInterval(subscription.bookmark, BOOKMARK_MS);
      cancels.push(() => clearInterval(periodic));
      if (lifetime > LAST_BOOKMARK_LEAD_MS)
        cancels.push(systemClock.after(lifetime - LAST_BOOKMARK_LEAD_MS, subscription.bookmark));
    }
    const output = channel.output.on('drain', guardedFlush);
    schedule();
    await new Promise((resolve) => output.on('close', resolve));
    reply.trail?.respond('ResponseComplete', 200);
  } finally {
    for (const cancel of cancels) cancel();
  }
}
