import type { Socket } from 'node:net';

const SWEEP_MS = 2000;

/** Asks the kernel. `remoteAddress` would give the answer that it kept from the first time. */
function isConnected(socket: Socket): boolean {
  const { _handle: handle } = socket as { _handle?: { getpeername(address: object): number } | null };
  return handle?.getpeername({}) === 0;
}

/**
 * A listener's TCP connections, of which those that have been reset are destroyed.
 *
 * Node does not always do that. It overlooks the failure of a write that TLS or HTTP/2 makes, and no later write then
 * finishes. If it has stopped reading too, as it does behind a full buffer or a pending write, it never learns that the
 * client has gone, and the connection would keep its requests and watches.
 */
export class OpenConnections {
  readonly #sockets = new Set<Socket>();
  #sweeper: NodeJS.Timeout | undefined;

  add(socket: Socket): void {
    if (this.#sockets.size === 0) this.#sweeper = setInterval(() => this.#sweep(), SWEEP_MS).unref();
    this.#sockets.add(socket);
    socket.once('close', () => {
      this.#sockets.delete(socket);
      if (this.#sockets.size === 0) clearInterval(this.#sweeper);
    });
  }

  destroyAll(): void {
    for (const socket of this.#sockets) socket.destroy();
  }

  #sweep(): void {
    for (const socket of this.#sockets) if (!isConnected(socket)) socket.destroy();
  }
}
