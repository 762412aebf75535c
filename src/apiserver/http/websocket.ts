import type { IncomingMessage } from 'node:http';
import { Writable } from 'node:stream';
import { WebSocketServer } from 'ws';

/** Completes the upgrade, and gives a stream on which each write is one message. Undefined if the handshake fails. */
export function acceptWebSocket(request: IncomingMessage, binary: boolean): Promise<Writable | undefined> {
  // Nothing that a watcher sends is read, so it has no reason to be large.
  const server = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: 64 * 1024 });
  return new Promise((resolve) => {
    request.socket.once('close', () => resolve(undefined));
    server.handleUpgrade(request, request.socket, Buffer.alloc(0), (socket) => {
      const output = new Writable({
        write: (message, _, done) => socket.send(message, { binary }, () => done()),
        destroy(_, done) {
          socket.close(1000);
          done(null);
        },
      });
      socket.on('close', () => output.destroy()).on('error', () => output.destroy());
      resolve(output);
    });
  });
}
