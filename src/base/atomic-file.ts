import { randomBytes } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { IS_WINDOWS } from './platform.ts';

/** What the name of a half-written file ends with. */
export const PARTIAL = '.partial';

const IN_USE = ['EPERM', 'EACCES', 'EBUSY'];
const IN_USE_WAIT_MS = 2000;

/** Windows refuses while anyone has either file open, as a virus scanner or a reader does for a moment. */
async function replace(from: string, to: string): Promise<void> {
  for (const deadline = Date.now() + IN_USE_WAIT_MS; ; await sleep(20)) {
    try {
      return await fs.rename(from, to);
    } catch (error) {
      if (!IS_WINDOWS || !IN_USE.includes((error as NodeJS.ErrnoException).code ?? '') || Date.now() > deadline)
        throw error;
    }
  }
}

/**
 * Replaces a file, by default readable by its owner only, so that readers see all of the old content or all of the new.
 * With `durable` that also holds after a power cut.
 */
export async function writeAtomically(
  file: string,
  content: string | Iterable<string | Buffer>,
  { durable = false, mode = 0o600 } = {},
): Promise<void> {
  const partial = `${file}.${randomBytes(4).toString('hex')}${PARTIAL}`;
  try {
    await fs.writeFile(partial, content, { mode, flag: 'wx', flush: durable });
    await replace(partial, file);
  } catch (error) {
    await fs.unlink(partial).catch(() => {});
    throw error;
  }
  // Windows cannot open a directory, and needs no sync of one.
  if (!durable || IS_WINDOWS) return;
  const directory = await fs.open(path.dirname(file));
  await directory.sync().finally(() => directory.close());
}
