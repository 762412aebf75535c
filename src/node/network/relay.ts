import { once } from 'node:events';
import net from 'node:net';
import type { Address } from '../../api/service-map.ts';

export interface Relay {
  port: number;
  close(): void;
}

/** Passes each TCP connection on to where `choose` says, or drops it. */
export async function openRelay(at: Address, choose: (from: string) => Address | undefined): Promise<Relay> {
  const sockets = new Set<net.Socket>();
  const server = net.createServer({ allowHalfOpen: true, noDelay: true }, (near) => {
    const target = choose(near.remoteAddress ?? '');
    if (!target) return near.destroy();
    const far = net.connect({ host: target.host, port: target.port, allowHalfOpen: true, noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.add(from);
      from
        .on('error', () => to.destroy())
        .on('close', () => sockets.delete(from))
        .pipe(to);
    }
    return undefined;
  });
  await once(server.listen(at), 'listening');
  // A connection that cannot be accepted, as when there are too many, is lost by itself.
  server.on('error', () => {});
  return {
    port: (server.address() as net.AddressInfo).port,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
