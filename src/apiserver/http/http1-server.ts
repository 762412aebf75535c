import http from 'node:http';
import type { Socket } from 'node:net';
import { perObject } from '../../base/lazy.ts';
import { type Handle, ignore, MAX_HEADER_BYTES, peerOf } from './connection.ts';
import { Http1Exchange } from './http1-exchange.ts';

const MAX_PIPELINED = 1000;
/** Node may stop reading a connection on which a request waits, and would then not notice its client going. */
const PIPELINE_PATIENCE_MS = 3000;

/** The requests of one connection that have not been answered in full, of which only the first has begun. */
const pipelineOf = perObject((_: Socket): (() => void)[] => []);

/**
 * Begins a request once those before it on its connection are over, as upstream does. Node would begin them all, and
 * never tell those that are still waiting that the connection has gone.
 */
function inTurn(socket: Socket, begin: () => http.ServerResponse): void {
  const pipeline = pipelineOf(socket);
  const patience = pipeline.length ? setTimeout(() => socket.destroy(), PIPELINE_PATIENCE_MS).unref() : undefined;
  const run = (): void => {
    clearTimeout(patience);
    if (!socket.writable) return void socket.destroy();
    begin().once('close', () => {
      pipeline.shift();
      pipeline[0]?.();
    });
  };
  if (pipeline.push(run) === 1) run();
  else if (pipeline.length > MAX_PIPELINED) socket.destroy();
}

/** A server that is given its connections, and does not listen itself. Close it to end its timer. */
export function http1Server(handle: Handle, headersTimeout: number): http.Server {
  const serve = (request: http.IncomingMessage, response: http.ServerResponse): http.ServerResponse => {
    handle(new Http1Exchange(request, response.on('error', ignore), peerOf(request.socket)));
    return response;
  };
  const timeouts = {
    headersTimeout,
    connectionsCheckingInterval: Math.ceil(headersTimeout / 8),
    keepAliveTimeout: 90_000,
  };
  const server = http.createServer({ maxHeaderSize: MAX_HEADER_BYTES, requireHostHeader: false, ...timeouts });
  server.on('request', (request, response) =>
    inTurn(request.on('error', ignore).socket, () => serve(request, response)),
  );
  server.on('checkExpectation', (request, response) => inTurn(request.socket, () => response.writeHead(417).end()));
  server.on('upgrade', (request, socket, head) => {
    socket.unshift(head);
    inTurn(request.on('error', ignore).socket, () => {
      // An upgrade that is refused gets an ordinary answer, which is the connection's last.
      const response = new http.ServerResponse(request);
      response.shouldKeepAlive = false;
      response.assignSocket(request.socket);
      return serve(
        request,
        response.on('finish', () => request.socket.destroySoon()),
      );
    });
  });
  // Node checks its timeouts only from this event on.
  server.emit('listening');
  return server;
}
