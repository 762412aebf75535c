import { randomUUID, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { lazy } from '../../base/lazy.ts';
import { interruption, untilAborted } from '../lifetime.ts';
import { say } from '../output.ts';
import { Flags, unsupported } from './flags.ts';
import type { Host } from './host.ts';
import { INERT_FOR_ETCD } from './inert-flags.ts';
import { DATA_DIR_PATH, tokenFileIn } from './link.ts';

/** The one that the default release of Kubernetes comes with. */
const VERSION = '3.6.4';

/** A cluster is full before it reaches this, so a larger quota makes no difference. */
const DEFAULT_QUOTA = 2 ** 31;

const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, '');

const isToken = (given: string, token: string): boolean =>
  Buffer.byteLength(given) === token.length && timingSafeEqual(Buffer.from(given), Buffer.from(token));

/** The stand-in for etcd. envtest never speaks etcd's protocol, so this answers only health checks and the other stand-in. */
export async function runEtcd(args: readonly string[]): Promise<void> {
  const flags = new Flags(args);
  if (flags.boolean('version')) return say(`etcd Version: ${VERSION}`, "This is Coracle's stand-in.");
  const interrupted = interruption(true);
  const url = new URL(flags.list('listen-client-urls')?.[0] ?? 'http://127.0.0.1:2379');
  if (url.protocol !== 'http:') throw new Error('--listen-client-urls must be an http URL');
  const given = flags.text('data-dir');
  const noFsync = flags.boolean('unsafe-no-fsync') ?? true;
  const quota = flags.text('quota-backend-bytes') ?? '0';
  if (quota !== '0' && !(Number(quota) >= DEFAULT_QUOTA))
    throw unsupported(`--quota-backend-bytes=${quota} (only ${DEFAULT_QUOTA} or more)`);
  flags.refuseTheRest(INERT_FOR_ETCD);

  const dataDir = path.resolve(given ?? fs.mkdtempSync(path.join(os.tmpdir(), 'coracle-etcd-')));
  const token = randomUUID();
  let hosting: Promise<Host> | undefined;
  const host = lazy(() => {
    hosting = import('./host.ts').then(({ Host }) => new Host(path.join(dataDir, 'coracle'), noFsync));
    return hosting;
  });
  const answers = new Map<string, object>([
    ['/health', { health: 'true' }],
    [DATA_DIR_PATH, { dataDir }],
  ]);
  const server = http.createServer((request, response) => {
    const answer = answers.get(request.url?.split('?')[0] ?? '');
    response.writeHead(answer ? 200 : 501, { 'content-type': 'application/json' });
    // The server's code loads while the launcher starts the other stand-in.
    response.end(
      JSON.stringify(answer ?? { error: "this is Coracle's stand-in, which does not speak etcd's protocol" }),
      host,
    );
  });
  server.on('upgrade', async ({ headers }, socket) => {
    socket.on('error', () => {});
    if (!isToken(headers.authorization ?? '', token)) return socket.destroy();
    const ready = await host();
    if (interrupted.aborted) return socket.destroy();
    socket.write('HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: coracle\r\n\r\n');
    return ready.accept(socket);
  });
  try {
    await once(server.listen(Number(url.port || 80), hostOf(url)), 'listening');
    fs.mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    fs.rmSync(tokenFileIn(dataDir), { force: true });
    fs.writeFileSync(tokenFileIn(dataDir), token, { mode: 0o600, flag: 'wx' });
    await untilAborted(interrupted);
  } finally {
    server.close().closeAllConnections();
    await (await hosting)?.close();
    if (!given) fs.rmSync(dataDir, { recursive: true, force: true });
  }
}
