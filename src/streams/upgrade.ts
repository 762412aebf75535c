// Taking a connection over from HTTP, on the server's side and on the client's.
import type http from 'node:http';
import type https from 'node:https';
import { Duplex, PassThrough, type Readable, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { urlToHttpOptions } from 'node:url';
import { createWebSocketStream, type WebSocket, WebSocketServer } from 'ws';
import { badRequest, StatusError } from '../api/status.ts';
import { sendRequest } from './http-request.ts';

const PROTOCOL = 'x-stream-protocol-version';
const MAX_MESSAGE_BYTES = 32 << 20;

/** A request that asked for an upgrade. `take` is called just before its socket is written to. */
export interface Upgrade {
  request: http.IncomingMessage;
  take(): Duplex;
}

export const isWebSocket = ({ request }: Upgrade): boolean => request.headers.upgrade?.toLowerCase() === 'websocket';

/** The first protocol that the client offers and we have. Throws if there is none. */
export function chooseProtocol(upgrade: Upgrade, supported: readonly string[]): string {
  const { headers } = upgrade.request;
  if (!isWebSocket(upgrade) && headers.upgrade?.toLowerCase() !== 'spdy/3.1')
    throw badRequest('Upgrade request required');
  const offered = String(headers[isWebSocket(upgrade) ? 'sec-websocket-protocol' : PROTOCOL] ?? '').split(/\s*,\s*/);
  const chosen = offered.find((each) => supported.includes(each));
  if (chosen !== undefined) return chosen;
  const named = supported.filter(Boolean).join(' ');
  throw new StatusError(403, 'Forbidden', `unable to upgrade: unable to negotiate protocol: server accepts [${named}]`);
}

export function acceptSpdy(upgrade: Upgrade, protocol: string): Duplex {
  const socket = upgrade.take();
  socket.write(
    `HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\n${PROTOCOL}: ${protocol}\r\n\r\n`,
  );
  return socket;
}

/** Undefined if the handshake fails. */
export function acceptWebSocket(upgrade: Upgrade, protocol: string): Promise<WebSocket | undefined> {
  const server = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: MAX_MESSAGE_BYTES });
  // ws would refuse the slash in one of kubectl's protocols.
  delete upgrade.request.headers['sec-websocket-protocol'];
  server.on('headers', (lines) => protocol && lines.push(`Sec-WebSocket-Protocol: ${protocol}`));
  const socket = upgrade.take();
  return new Promise((resolve) => {
    socket.once('close', () => resolve(undefined));
    server.handleUpgrade(upgrade.request, socket, Buffer.alloc(0), (accepted) =>
      resolve(accepted.on('error', () => accepted.terminate())),
    );
  });
}

export const tunnelOf = (socket: WebSocket): Duplex => createWebSocketStream(socket);

/** The byte streams that share a WebSocket. Each message begins with the number of its channel. */
export function channelsOf(socket: WebSocket, protocol: string): (channel: number) => Duplex {
  const isText = protocol.includes('base64');
  const inputs = new Map<number, PassThrough>();
  socket.on('message', (message: Buffer) => {
    const channel = (message[0] ?? -1) - (isText ? 48 : 0);
    if (channel === 255 && protocol.startsWith('v5')) return void inputs.get(message[1] ?? -1)?.end();
    const input = inputs.get(channel);
    const bytes = isText ? Buffer.from(message.toString('latin1', 1), 'base64') : message.subarray(1);
    if (input?.writable && !input.write(bytes)) socket.pause();
  });
  socket.on('close', () => {
    for (const input of inputs.values()) input.end();
  });
  return (channel) => {
    const readable = new PassThrough();
    for (const event of ['drain', 'close']) readable.on(event, () => socket.resume());
    inputs.set(channel, readable);
    const writable = new Writable({
      write: (chunk: Buffer, _, done) =>
        socket.send(isText ? `${channel}${chunk.toString('base64')}` : Buffer.concat([Buffer.of(channel), chunk]), () =>
          done(),
        ),
    });
    return Duplex.from({ readable: readable as Readable, writable }).on('error', () => {});
  };
}

/** Asks a server for SPDY. A refusal is thrown with the server's words. */
export async function requestSpdy(url: string, protocol: string, options: https.RequestOptions): Promise<Duplex> {
  const headers = { connection: 'Upgrade', upgrade: 'SPDY/3.1', [PROTOCOL]: protocol };
  const response = await sendRequest({
    ...urlToHttpOptions(new URL(url)),
    ...options,
    agent: false,
    method: 'POST',
    headers,
  });
  const { statusCode = 500, socket } = response;
  if (statusCode !== 101) throw new StatusError(statusCode, '', (await text(response)).trim());
  if (options.signal?.aborted) socket.destroy();
  options.signal?.addEventListener('abort', () => socket.destroy());
  return socket.setNoDelay();
}
