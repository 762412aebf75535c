import { Writable } from 'node:stream';
import { acceptWebSocket, type Upgrade } from '../../streams/upgrade.ts';

/** Completes the upgrade, and gives a stream on which each write is one message. Undefined if the handshake fails. */
export async function messageWriter(upgrade: Upgrade, binary: boolean): Promise<Writable | undefined> {
  const [offered = ''] = upgrade.request.headers['sec-websocket-protocol']?.split(/\s*,\s*/) ?? [];
  const socket = await acceptWebSocket(upgrade, offered);
  if (!socket) return undefined;
  const output = new Writable({
    write: (message, _, done) => socket.send(message, { binary }, () => done()),
    destroy(_, done) {
      socket.close(1000);
      done(null);
    },
  });
  socket.on('close', () => output.destroy());
  return output;
}
