import http2 from 'node:http2';
import type { Socket } from 'node:net';
import { type Handle, ignore, MAX_HEADER_BYTES, peerOf } from './connection.ts';
import { Http2Exchange } from './protocols.ts';

const WINDOW_BYTES = 4 * 1024 * 1024;
/** As upstream lets an idle connection stay for about three times as long as headers may take. */
const IDLE_FACTOR = 3;
/** After the last byte has been sent, for the client to read it. */
const LINGER_MS = 2000;
const SWEEP_MS = 10;
/** Just short of what nghttp2 takes for an attack, where Node cannot raise that. */
const RESETS = { burst: 900, perSecond: 33 };

const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
const hasResetOptions = major > 22 || (major === 22 && minor >= 10);

/**
 * Counts the streams that a client cancels. Before nghttp2 would end the connection with an error, this asks the client
 * to open another, which also turns that limit off for the streams that are still open here.
 */
function resetCounter(session: http2.ServerHttp2Session): () => void {
  let count = 0;
  let at = performance.now();
  return () => {
    const now = performance.now();
    count = Math.max(0, count - Math.floor((now - at) / 1000) * RESETS.perSecond) + 1;
    at = now - ((now - at) % 1000);
    if (count > RESETS.burst && !session.destroyed) session.close();
  };
}

/**
 * A stream that is reset without an error after its whole answer was queued also waits for ever, and is not `aborted`.
 * It looks just like one whose last write is about to finish, so those that have closed are looked at again soon.
 */
function closedStreamSweeper(): (this: http2.ServerHttp2Stream) => void {
  const closed: http2.ServerHttp2Stream[] = [];
  const sweep = (): void => {
    for (const stream of closed.splice(0)) if (!stream.destroyed) stream.destroy();
  };
  return function onEnd() {
    if (this.closed && closed.push(this) === 1) setTimeout(sweep, SWEEP_MS).unref();
  };
}

/** Gives the function that serves a connection. */
export function http2Server(handle: Handle, headersTimeout: number): (socket: Socket) => void {
  const settings = { initialWindowSize: WINDOW_BYTES, maxHeaderListSize: MAX_HEADER_BYTES };
  // Node refuses new streams while a session has more than this many megabytes queued, as one long list can.
  const limits = { maxSessionMemory: 4096, maxSendHeaderBlockLength: MAX_HEADER_BYTES };
  // Clients cancel watches in bursts, which Node would otherwise take for an attack and answer by hanging up.
  const resets = { streamResetBurst: 100_000, streamResetRate: 10_000 };
  const server = http2.createServer({ settings, ...limits, ...resets });
  const onEnd = closedStreamSweeper();

  function serve(session: http2.ServerHttp2Session, socket: Socket): void {
    const peer = peerOf(socket);
    const countReset = hasResetOptions ? undefined : resetCounter(session);
    const cutOffLater = (): NodeJS.Timeout => setTimeout(() => socket.destroy(), IDLE_FACTOR * headersTimeout).unref();
    let cutOff = cutOffLater();
    const spare = (): void => clearTimeout(cutOff);
    session.setLocalWindowSize(WINDOW_BYTES);
    session.on('error', ignore).once('stream', spare);
    socket.once('close', spare).once('finish', () => setTimeout(() => socket.destroy(), LINGER_MS).unref());
    // Node may stop reading once a client has said goodbye, and then never learns that it has gone.
    session.once('goaway', () => {
      spare();
      if (!socket.destroyed) cutOff = cutOffLater();
    });
    // A stream that is reset without an error waits for ever to finish a write that the client will not take.
    function onAborted(this: http2.ServerHttp2Stream): void {
      countReset?.();
      setImmediate(() => this.destroy());
    }
    session.on('stream', (stream, headers, _flags, rawHeaders: string[] = []) => {
      stream.on('aborted', onAborted).on('end', onEnd);
      handle(new Http2Exchange(stream.on('error', ignore), headers, rawHeaders, peer));
    });
  }

  return (socket) => {
    server.once('session', (session) => serve(session, socket)).emit('connection', socket);
  };
}
