// Between the two stand-ins. The one for etcd has the store and so runs every API server; the one for kube-apiserver
// sends it settings, and its server lasts as long as their connection. Both send lines of JSON.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import type { Socket } from 'node:net';
import path from 'node:path';
import { json } from 'node:stream/consumers';

export const DATA_DIR_PATH = '/coracle/data-dir';

/** What a running API server tells the program that asked for it. */
export interface Report {
  isReady?: true;
  stdout?: string;
  stderr?: string;
  failure?: string;
}

/** Settings name files to read and write, so only whoever can read this one may send any. */
export const tokenFileIn = (dataDir: string): string => path.join(dataDir, 'coracle.token');

export async function connectToEtcd(url: string, signal: AbortSignal): Promise<Socket> {
  const [response] = await once(http.get(new URL(DATA_DIR_PATH, url), { agent: false, signal }), 'response');
  const { dataDir } = (await json(response).catch(() => ({}))) as { dataDir?: unknown };
  if (typeof dataDir !== 'string') throw new Error('something else answers there');
  const authorization = fs.readFileSync(tokenFileIn(dataDir), 'utf8');
  const headers = { connection: 'upgrade', upgrade: 'coracle', authorization };
  const [, socket] = await once(http.get(url, { agent: false, headers }), 'upgrade', { signal });
  return socket;
}
