// Where a running cluster is asked: a socket in one private folder. Windows has only named pipes, which are in no
// folder, so there an empty file stands for each. Only a pipe's owner may write to it.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import type net from 'node:net';
import path from 'node:path';
import { IS_WINDOWS } from '../base/platform.ts';
import { pipePath, withShortPath } from '../base/socket-path.ts';
import { stateFolder } from './state.ts';

const folder = (): string => stateFolder('.running');

export const allSockets = (): Promise<string[]> => fs.promises.readdir(folder()).catch(() => []);

export const removeSocket = (socket: string): void => fs.rmSync(path.join(folder(), socket), { force: true });

export const withAddress = <T>(socket: string, use: (address: string) => Promise<T>): Promise<T> =>
  IS_WINDOWS ? use(pipePath(socket)) : withShortPath(folder(), (short) => use(path.join(short, socket)));

/** Resolves to the socket's name. */
export async function listenOnNewSocket(server: net.Server): Promise<string> {
  const socket = randomBytes(5).toString('hex');
  fs.mkdirSync(folder(), { recursive: true, mode: 0o700 });
  await withAddress(socket, (address) => once(server.listen(address).unref(), 'listening'));
  if (IS_WINDOWS) fs.writeFileSync(path.join(folder(), socket), '');
  return socket;
}
