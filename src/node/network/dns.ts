// The node's name server, over UDP and TCP.
import dgram from 'node:dgram';
import { once } from 'node:events';
import net from 'node:net';
import { pipeline } from 'node:stream/promises';
import { replyTo, type Zone } from './dns-reply.ts';

const IDLE_MS = 10_000;
const MAX_CONNECTIONS = 1000;
/** On a connection, each message has its length before it. */
const LENGTH_BYTES = 2;

export interface DnsPorts {
  udp: number;
  tcp: number;
}

async function* replies(zone: Zone, chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let held: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    held = Buffer.concat([held, chunk]);
    while (held.length >= LENGTH_BYTES && held.length >= LENGTH_BYTES + held.readUInt16BE()) {
      const end = LENGTH_BYTES + held.readUInt16BE();
      const reply = await replyTo(zone, held.subarray(LENGTH_BYTES, end), 'tcp');
      held = held.subarray(end);
      yield Buffer.concat([Buffer.of(reply.length >> 8, reply.length & 0xff), reply]);
    }
  }
}

async function serveDatagrams(zone: Zone, address: string, signal: AbortSignal): Promise<number> {
  const socket = dgram.createSocket({ type: 'udp4', signal });
  socket.on('message', (message, from) => {
    if (zone.isOurs(from.address))
      replyTo(zone, message, 'udp')
        .then((reply) => socket.send(reply, from.port, from.address))
        .catch(() => {});
  });
  await once(socket.bind(0, address), 'listening');
  return socket.on('error', () => {}).address().port;
}

async function serveConnections(zone: Zone, host: string, signal: AbortSignal): Promise<number> {
  const server = net.createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    if (!zone.isOurs(socket.remoteAddress ?? '')) return void socket.destroy();
    socket.setTimeout(IDLE_MS, () => socket.destroy());
    const queries = socket.iterator({ destroyOnReturn: false });
    pipeline(replies(zone, queries), socket, { signal }).catch(() => socket.destroy());
  });
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen({ host, port: 0, signal }), 'listening');
  // A connection that cannot be accepted is lost by itself.
  return (server.on('error', () => {}).address() as net.AddressInfo).port;
}

/** Only askers at the zone's own addresses are answered. */
export async function serveNames(zone: Zone, address: string, signal: AbortSignal): Promise<DnsPorts> {
  return { udp: await serveDatagrams(zone, address, signal), tcp: await serveConnections(zone, address, signal) };
}
