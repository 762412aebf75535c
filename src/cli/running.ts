// The clusters that `coracle up` is running. Each answers on a socket of its own, so a crash leaves no stale
// record, and no signal is ever sent to a process id that may have been reused.
import net from 'node:net';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { messageOf } from '../base/log.ts';
import type { KubeconfigUser } from '../cluster/cluster.ts';
import { allSockets, listenOnNewSocket, removeSocket, withAddress } from './control-socket.ts';
import { DEFAULT_NAME, isSameFolder } from './state.ts';

export interface Description {
  name: string;
  status: 'starting' | 'running' | 'stopped';
  store: string;
  pid?: number;
  url?: string;
  kubeconfig?: string;
  dataDir?: string;
}

export type Question = { ask: 'describe' | 'stop' } | { ask: 'kubeconfig'; as?: KubeconfigUser };
export type Running = Description & { socket: string };

const PATIENCE_MS = 60_000;
const UNNAMED = 'unnamed-';

export const nameForUnnamed = (): string => `${UNNAMED}${process.pid}`;

export function ask<T>(socket: string, question: Question): Promise<T> {
  return withAddress(socket, async (address) => {
    const connection = net.connect(address);
    connection.setTimeout(PATIENCE_MS, () => connection.destroy(new Error('the cluster does not answer')));
    connection.write(`${JSON.stringify(question)}\n`);
    const { value, error } = JSON.parse((await text(connection)) || '{}');
    if (error) throw new Error(error);
    return value;
  });
}

export async function runningClusters(except?: string): Promise<Running[]> {
  const sockets = await allSockets();
  const describe = async (socket: string): Promise<Running[]> => {
    try {
      const description = await ask<Description | undefined>(socket, { ask: 'describe' });
      return description ? [{ ...description, socket }] : [];
    } catch (error) {
      const isDead = ['ECONNREFUSED', 'ENOENT'].includes((error as NodeJS.ErrnoException).code ?? '');
      if (isDead) removeSocket(socket);
      return [];
    }
  };
  return (await Promise.all(sockets.filter((each) => each !== except).map(describe))).flat();
}

/** With neither a name nor a folder, it is the default cluster, or else the only one that was given no name. */
export async function findRunning({
  name,
  dataDir,
}: {
  name?: string;
  dataDir?: string;
}): Promise<Running | undefined> {
  const all = await runningClusters();
  if (dataDir !== undefined) return all.find((each) => isSameFolder(each.dataDir, dataDir));
  const unnamed = all.filter((each) => name === undefined && each.name.startsWith(UNNAMED));
  return all.find((each) => each.name === (name ?? DEFAULT_NAME)) ?? (unnamed.length === 1 ? unnamed[0] : undefined);
}

/** Answers questions until `close` is called. A connection that gets no answer lasts as long as the process. */
export async function announce(answer: (question: Question) => unknown): Promise<{ socket: string; close(): void }> {
  const server = net.createServer((connection) => {
    connection.unref();
    createInterface(connection)
      .on('error', () => {})
      .once('line', (line) => {
        try {
          const value = answer(JSON.parse(line));
          if (value !== undefined) connection.end(JSON.stringify({ value }));
        } catch (error) {
          connection.end(JSON.stringify({ error: messageOf(error) }));
        }
      });
  });
  const socket = await listenOnNewSocket(server);
  return { socket, close: () => removeSocket(socket) };
}
