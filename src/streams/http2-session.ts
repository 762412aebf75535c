import http2 from 'node:http2';
import net from 'node:net';
import { Duplex } from 'node:stream';
import tls from 'node:tls';

export type SessionOptions = Pick<
  tls.ConnectionOptions,
  'ca' | 'cert' | 'key' | 'servername' | 'rejectUnauthorized'
> & {
  /** A Unix socket to connect to, in place of the origin's address. */
  path?: string;
};

const SESSION_MIB = 1024;
const STREAM_WINDOW_BYTES = 4 << 20;
const SESSION_WINDOW_BYTES = 64 << 20;

/** Each of its streams reports its errors. */
export function openSession(origin: string, { path, ...secure }: SessionOptions = {}): http2.ClientHttp2Session {
  const { protocol, hostname, port: given } = new URL(origin);
  const host = hostname.replace(/[[\]]/g, '');
  const port = Number(given || (protocol === 'https:' ? 443 : 80));
  const servername = secure.servername ?? (net.isIP(host) ? undefined : host);
  const socket =
    protocol === 'https:'
      ? tls.connect({ ...secure, servername, host, port, ALPNProtocols: ['h2'] })
      : net.connect(path ? { path } : { host, port });
  // Given the socket itself, Node overlooks a write that fails, and its streams then wait for ever.
  const wrapper = Duplex.from({ readable: socket, writable: socket });
  const settings = { initialWindowSize: STREAM_WINDOW_BYTES };
  const session = http2.connect(origin, { createConnection: () => wrapper, maxSessionMemory: SESSION_MIB, settings });
  socket.setNoDelay().prependListener('error', (error: Error) => session.destroy(error));
  session.on('connect', () => session.destroyed || session.setLocalWindowSize(SESSION_WINDOW_BYTES));
  return session.on('close', () => socket.destroy()).on('error', () => {});
}
