import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { IS_WINDOWS } from '../../base/platform.ts';
import { pipePath, withShortPath } from '../../base/socket-path.ts';

export const isLockFile = (name: string): boolean => /^lock-[0-9a-f]{8}$/.test(name);

async function listen(address: string): Promise<net.Server> {
  const server = net
    .createServer((socket) => socket.destroy())
    .listen(address)
    .unref();
  await once(server, 'listening');
  return server;
}

function isHeld(address: string): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = net.connect(address, () => resolve(Boolean(socket.destroy())));
    socket.on('error', ({ code }: NodeJS.ErrnoException) => resolve(code !== 'ECONNREFUSED' && code !== 'ENOENT'));
  });
}

/**
 * Takes a directory for this process, or resolves to undefined if another has it. Node has no file locks, so the lock
 * is a listening socket, which the kernel closes however its process ends. Each contender listens first and looks for
 * others second, so two can never both win.
 */
export async function lockDirectory(directory: string): Promise<(() => void) | undefined> {
  if (IS_WINDOWS) {
    // One spelling for every case and short name.
    const real = fs.realpathSync.native(directory).toLowerCase();
    const pipe = pipePath(createHash('sha256').update(real).digest('hex'));
    // Windows refuses a second listener, but Wine does not.
    if (await isHeld(pipe)) return undefined;
    return listen(pipe).then(
      (server) => () => void server.close(),
      () => undefined,
    );
  }
  const mine = `lock-${randomBytes(4).toString('hex')}`;
  return withShortPath(directory, async (short) => {
    const server = await listen(path.join(short, mine));
    const release = (): void => {
      server.close();
      fs.rmSync(path.join(directory, mine), { force: true });
    };
    for (const other of fs.readdirSync(directory).filter((name) => isLockFile(name) && name !== mine)) {
      if (await isHeld(path.join(short, other))) return void release();
      fs.rmSync(path.join(directory, other), { force: true });
    }
    return release;
  });
}
