import { once } from 'node:events';
import fs from 'node:fs';

const SOCKET_WAIT_MS = 1000;

/**
 * Whether standard input has anything, which is left there to be read. A shell's pipe is waited for, however slow
 * its writer. A socket is what Node gives a child process, and often stays open with nothing in it.
 */
export async function hasPipedInput(): Promise<boolean> {
  if (process.stdin.isTTY) return false;
  const signal = fs.fstatSync(0).isSocket() ? AbortSignal.timeout(SOCKET_WAIT_MS) : undefined;
  await once(process.stdin, 'readable', { signal }).catch(() => {});
  if (process.stdin.readableLength > 0) return true;
  process.stdin.destroy();
  return false;
}
