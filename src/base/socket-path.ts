import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

const MAX_SOCKET_PATH = 100;
const MAX_NAME = 14;

/** Socket paths are short, so a deep directory is reached through a link. */
export async function withShortPath<T>(directory: string, use: (short: string) => Promise<T>): Promise<T> {
  if (Buffer.byteLength(directory) + MAX_NAME <= MAX_SOCKET_PATH) return use(directory);
  const home = fs.mkdtempSync(path.join(os.tmpdir().length < 60 ? os.tmpdir() : '/tmp', 'coracle-'));
  fs.symlinkSync(directory, path.join(home, 'd'));
  return use(path.join(home, 'd')).finally(() => fs.rmSync(home, { recursive: true }));
}
