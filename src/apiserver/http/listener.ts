import { once } from 'node:events';
import type http from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import tls from 'node:tls';
import { type Log, silentLog } from '../../base/log.ts';
import type { KeyPair } from '../../pki/certificates.ts';
import { OpenConnections } from '../../streams/open-connections.ts';
import { type Handle, HEADERS_TIMEOUT_MS, ignore } from './connection.ts';
import { http1Server } from './http1-server.ts';
import { Http2Session } from './http2/session.ts';

export interface ListenOptions {
  host: string;
  /** 0 for any free port. */
  port: number;
  serving: KeyPair;
  clientCa: string;
  log?: Log;
  /** How long a client may take over its handshake, and over a request's headers. */
  headersTimeoutMs?: number;
}

export interface Listener {
  port: number;
  /** Drops every connection, open watches included. */
  close(): Promise<void>;
  /** As `close`, until the function that it returns is called. */
  pause(): () => Promise<void>;
}

/** Serves HTTP/2 and HTTP/1.1 on one TLS port. A client certificate is asked for, but not required. */
export async function listen(options: ListenOptions, serve: Handle): Promise<Listener> {
  const { headersTimeoutMs = HEADERS_TIMEOUT_MS, log = silentLog } = options;
  let version1: http.Server | undefined;
  let pauses = 0;
  let pausing: Promise<unknown> = Promise.resolve();
  // A request that comes while the connections are about to be dropped goes with them.
  const handle: Handle = (exchange) =>
    pauses ? void pausing.then(() => server.listening && serve(exchange)) : serve(exchange);
  const clients = { ca: options.clientCa, requestCert: true, rejectUnauthorized: false };
  const server = tls.createServer({
    ...options.serving,
    ...clients,
    ALPNProtocols: ['h2', 'http/1.1'],
    noDelay: true,
    handshakeTimeout: headersTimeoutMs,
  });
  server.on('tlsClientError', (_, socket) => socket.destroy());
  server.on('secureConnection', (socket) => {
    socket.on('error', ignore);
    if (socket.alpnProtocol === 'h2') return void new Http2Session(socket, handle, headersTimeoutMs, log);
    version1 ??= http1Server(handle, headersTimeoutMs);
    version1.emit('connection', socket);
  });
  const connections = new OpenConnections();
  server.on('connection', (socket: Socket) => connections.add(socket));
  await once(server.listen(options.port, options.host), 'listening');

  const { port } = server.address() as AddressInfo;
  let isClosed = false;
  let settling: Promise<unknown> = Promise.resolve();

  /** Listens or stops, as is wanted by then. */
  function settle(): Promise<void> {
    const step = settling.then(async () => {
      if (server.listening === (pauses === 0 && !isClosed)) return;
      if (!server.listening) return void (await once(server.listen(port, options.host), 'listening'));
      const closed = once(server.close(), 'close');
      connections.destroyAll();
      await closed;
    });
    settling = step.catch(ignore);
    return step;
  }

  return {
    port,
    close() {
      isClosed = true;
      version1?.close();
      return settle();
    },
    pause() {
      pauses++;
      // Whoever asked for it over HTTP gets an answer first.
      pausing = sleep(20, undefined, { ref: false }).then(settle).catch(ignore);
      return () => {
        pauses--;
        return settle();
      };
    },
  };
}
