import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** macOS allows 103 bytes, and Linux 107. */
const MAX_SOCKET_PATH = 100;
const MAX_NAME = 14;

/** What Windows has in place of a socket's path. */
export const pipePath = (name: string): string => `\\\\.\\pipe\\coracle-${name}`;

/** Socket paths are short, so a deep directory is reached through a link. */
export async function withShortPath<T>(directory: string, use: (short: string) => Promise<T>): Promise<T> {
  if (Buffer.byteLength(directory) + MAX_NAME <= MAX_SOCKET_PATH) return use(directory);
  const home = fs.mkdtempSync(path.join(Buffer.byteLength(os.tmpdir()) < 60 ? os.tmpdir() : '/tmp', 'coracle-'));
  fs.symlinkSync(path.resolve(directory), path.join(home, 'd'));
  return use(path.join(home, 'd')).finally(() => fs.rmSync(home, { recursive: true }));
}
