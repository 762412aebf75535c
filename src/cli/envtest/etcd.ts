import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { messageOf } from '../../base/log.ts';
import { interruption, untilAborted } from '../lifetime.ts';
import { Flags } from './flags.ts';

const DATA_DIR_PATH = '/coracle/data-dir';

const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, '');

/**
 * The stand-in for etcd. envtest never speaks etcd's protocol, so this only answers health checks, and tells the API
 * server where to keep its data. The data then lives as long as etcd's would, through restarts of the API server.
 */
export async function runEtcd(args: readonly string[]): Promise<void> {
  const flags = new Flags(args);
  const interrupted = interruption(true);
  const url = new URL(flags.list('listen-client-urls')?.[0] ?? 'http://127.0.0.1:2379');
  if (url.protocol !== 'http:') throw new Error('--listen-client-urls must be an http URL');
  const given = flags.text('data-dir');
  // A single member has no use for these.
  for (const name of [
    'advertise-client-urls',
    'listen-peer-urls',
    'initial-advertise-peer-urls',
    'initial-cluster',
    'name',
  ])
    flags.all(name);
  flags.warnOfTheRest();

  const home = given ?? fs.mkdtempSync(path.join(os.tmpdir(), 'coracle-etcd-'));
  const answers = new Map([
    ['/health', { health: 'true' }],
    [DATA_DIR_PATH, { dataDir: path.resolve(home, 'coracle') }],
  ] as [string, object][]);
  const server = http.createServer((request, response) => {
    const answer = answers.get(request.url?.split('?')[0] ?? '');
    response.writeHead(answer ? 200 : 501, { 'content-type': 'application/json' });
    response.end(
      JSON.stringify(answer ?? { error: "this is Coracle's stand-in, which does not speak etcd's protocol" }),
    );
  });
  try {
    await once(server.listen(Number(url.port || 80), hostOf(url)), 'listening');
    await untilAborted(interrupted);
  } finally {
    server.close().closeAllConnections();
    if (!given) fs.rmSync(home, { recursive: true, force: true });
  }
}

/** Asks the stand-in at `etcdUrl` where the data is kept. */
export async function dataDirOf(etcdUrl: string): Promise<string> {
  try {
    const [response] = await once(
      http.get(new URL(DATA_DIR_PATH, etcdUrl), { agent: false, signal: AbortSignal.timeout(10_000) }),
      'response',
    );
    const { dataDir } = (await json(response).catch(() => ({}))) as { dataDir?: unknown };
    if (typeof dataDir !== 'string') throw new Error('something else answers there');
    return dataDir;
  } catch (cause) {
    throw new Error(`--etcd-servers must name the etcd from the same folder as this program: ${messageOf(cause)}`, {
      cause,
    });
  }
}
