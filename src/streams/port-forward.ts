// The streams of `port-forward`: SPDY, SPDY inside a WebSocket, or a pair of WebSocket channels for each port.
import type { RequestOptions } from 'node:https';
import type { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import { finished } from 'node:stream/promises';
import type { Forwarder } from '../api/node-api.ts';
import { badRequest } from '../api/status.ts';
import { messageOf } from '../base/log.ts';
import { SpdySession } from './spdy/session.ts';
import {
  acceptSpdy,
  acceptWebSocket,
  channelsOf,
  chooseProtocol,
  isWebSocket,
  requestSpdy,
  tunnelOf,
  type Upgrade,
} from './upgrade.ts';

const SPDY = 'portforward.k8s.io';
const TUNNEL = `SPDY/3.1+${SPDY}`;
const MAX_CHANNEL_PORTS = 127;

const isPort = (port: number): boolean => Number.isInteger(port) && port > 0 && port < 65_536;

/** Joins two connections until the far one has finished answering, or either is lost. */
export async function splice(near: Duplex, far: Duplex): Promise<void> {
  const cut = (): unknown => far.destroy();
  near.on('close', cut).on('reset', cut).pipe(far).pipe(near);
  await finished(far, { writable: false }).catch(() => {});
  near.unpipe(far).resume();
  far.destroy();
}

async function relay(forward: Forwarder, port: number, data: Duplex, errors: Duplex): Promise<void> {
  try {
    if (!isPort(port)) throw new Error(`invalid port ${port}`);
    await forward(port, data);
  } catch (error) {
    errors.write(messageOf(error));
  }
  for (const stream of [data.resume(), errors.resume()]) if (stream.writable) stream.end();
}

function serveSpdy(socket: Duplex, forward: Forwarder): Promise<void> {
  const errorStreams = new Map<string | undefined, Duplex>();
  return new SpdySession(socket, (stream, { streamtype, requestid, port }) => {
    const errors = errorStreams.get(requestid);
    errorStreams.delete(requestid);
    if (streamtype === 'error') errorStreams.set(requestid, stream);
    else if (errors) void relay(forward, Number(port), stream, errors);
    else stream.destroy();
  }).closed;
}

/** Checks the protocol and `ports`, and returns what upgrades the connection and forwards on it. */
export function portForwardServer(upgrade: Upgrade, ports: readonly string[]): (forward: Forwarder) => Promise<void> {
  const protocol = chooseProtocol(
    upgrade,
    isWebSocket(upgrade) ? [TUNNEL, 'v4.channel.k8s.io', 'v4.base64.channel.k8s.io', ''] : [SPDY],
  );
  if (protocol === SPDY) return (forward) => serveSpdy(acceptSpdy(upgrade, protocol), forward);
  const numbers = ports.flatMap((list) => list.split(',')).map(Number);
  if (protocol !== TUNNEL && (numbers.length === 0 || numbers.length > MAX_CHANNEL_PORTS || !numbers.every(isPort)))
    throw badRequest(`query parameter "ports" must have from 1 to ${MAX_CHANNEL_PORTS} port numbers`);
  return async (forward) => {
    const socket = await acceptWebSocket(upgrade, protocol);
    if (!socket) return;
    if (protocol === TUNNEL) return serveSpdy(tunnelOf(socket), forward);
    const channel = channelsOf(socket, protocol);
    const relays = numbers.map(async (port, index) => {
      const pair = [channel(2 * index), channel(2 * index + 1)] as const;
      for (const stream of pair) stream.write(Buffer.of(port & 255, port >> 8));
      await relay(forward, port, ...pair);
      await Promise.allSettled(pair.map((stream) => finished(stream, { readable: false })));
    });
    await Promise.race([Promise.all(relays), new Promise((resolve) => socket.on('close', resolve))]);
    socket.close(1000);
  };
}

/** Forwards through a kubelet's or a runtime's URL, until the options' signal aborts. */
export async function remoteForwarder(url: string, options: RequestOptions): Promise<Forwarder> {
  const session = new SpdySession(await requestSpdy(url, SPDY, options));
  let requests = 0;
  return async (port, connection) => {
    const headers = { port: String(port), requestID: String(requests++) };
    const problem = text((await session.open({ ...headers, streamType: 'error' })).end());
    await splice(connection, await session.open({ ...headers, streamType: 'data' }));
    if (await problem) throw new Error(await problem);
  };
}
