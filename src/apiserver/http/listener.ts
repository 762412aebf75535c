import { once } from 'node:events';
import http from 'node:http';
import http2 from 'node:http2';
import type { AddressInfo, Socket } from 'node:net';
import tls from 'node:tls';
import { perObject } from '../../base/lazy.ts';
import type { KeyPair } from '../../pki/certificates.ts';
import type { Peer } from '../../registry/authenticator.ts';
import type { Exchange } from './exchange.ts';
import { Http1Exchange, Http2Exchange } from './protocols.ts';

export interface ListenOptions {
  host: string;
  /** 0 for any free port. */
  port: number;
  serving: KeyPair;
  clientCa: string;
}

export interface Listener {
  port: number;
  /** Drops every connection, open watches included. */
  close(): Promise<void>;
  /** As `close`, until the function that it returns is called. */
  pause(): () => Promise<void>;
}

const MAX_HEADER_BYTES = 1024 * 1024;
const WINDOW_BYTES = 4 * 1024 * 1024;

/** A client's broken connection is its own business: each stream learns of it by being closed. */
const ignore = (): void => {};

const peerOf = perObject((socket: Socket): Peer => {
  const secure = socket as tls.TLSSocket;
  return {
    address: socket.remoteAddress ?? '',
    certificate: secure.getPeerX509Certificate(),
    verified: secure.authorized,
  };
});

function http1Server(handle: (exchange: Exchange) => void): http.Server {
  const serve = (request: http.IncomingMessage, response: http.ServerResponse): void =>
    handle(new Http1Exchange(request.on('error', ignore), response.on('error', ignore), peerOf(request.socket)));
  const server = http.createServer(
    { maxHeaderSize: MAX_HEADER_BYTES, keepAliveTimeout: 90_000, requireHostHeader: false },
    serve,
  );
  // An upgrade that is refused gets an ordinary answer, which is the connection's last.
  return server.on('upgrade', (request, socket, head) => {
    socket.unshift(head);
    const response = new http.ServerResponse(request);
    response.shouldKeepAlive = false;
    response.assignSocket(request.socket);
    serve(
      request,
      response.on('finish', () => request.socket.end()),
    );
  });
}

function http2Server(handle: (exchange: Exchange) => void): http2.Http2Server {
  const settings = { initialWindowSize: WINDOW_BYTES, maxHeaderListSize: MAX_HEADER_BYTES };
  // Node refuses new streams while a session has more than this many megabytes queued, as one long list can.
  const limits = { maxSessionMemory: 4096, maxSendHeaderBlockLength: MAX_HEADER_BYTES };
  // Clients cancel watches in bursts, which Node would otherwise take for an attack and answer by hanging up.
  const resets = { streamResetBurst: 100_000, streamResetRate: 10_000 };
  return http2.createServer({ settings, ...limits, ...resets }).on('session', (session) => {
    const peer = peerOf(session.socket);
    session.setLocalWindowSize(WINDOW_BYTES);
    session.on('error', ignore);
    session.on('stream', (stream, headers, _flags, rawHeaders: string[] = []) =>
      handle(new Http2Exchange(stream.on('error', ignore), headers, rawHeaders, peer)),
    );
  });
}

/** Serves HTTP/2 and HTTP/1.1 on one TLS port. A client certificate is asked for, but not required. */
export async function listen(options: ListenOptions, handle: (exchange: Exchange) => void): Promise<Listener> {
  const [version1, version2] = [http1Server(handle), http2Server(handle)];
  const clients = { ca: options.clientCa, requestCert: true, rejectUnauthorized: false };
  const server = tls.createServer({ ...options.serving, ...clients, ALPNProtocols: ['h2', 'http/1.1'], noDelay: true });
  server.on('secureConnection', (socket) => {
    (socket.alpnProtocol === 'h2' ? version2 : version1).emit('connection', socket.on('error', ignore));
  });
  const sockets = new Set<Socket>();
  server.on('connection', (socket: Socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  await once(server.listen(options.port, options.host), 'listening');

  const { port } = server.address() as AddressInfo;
  let [pauses, isClosed] = [0, false];
  let settling: Promise<unknown> = Promise.resolve();

  /** Listens or stops, as is wanted by then. */
  function settle(): Promise<void> {
    const step = settling.then(async () => {
      if (server.listening === (pauses === 0 && !isClosed)) return;
      if (!server.listening) return void (await once(server.listen(port, options.host), 'listening'));
      const closed = once(server.close(), 'close');
      for (const socket of sockets) socket.destroy();
      await closed;
    });
    settling = step.catch(ignore);
    return step;
  }

  return {
    port,
    close() {
      isClosed = true;
      return settle();
    },
    pause() {
      pauses++;
      // Whoever asked for it over HTTP gets an answer first.
      setTimeout(settle, 20).unref();
      return () => {
        pauses--;
        return settle();
      };
    },
  };
}
