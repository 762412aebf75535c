import { randomBytes } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';

/** What the name of a half-written file ends with. */
export const PARTIAL = '.partial';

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
    await fs.rename(partial, file);
  } catch (error) {
    await fs.unlink(partial).catch(() => {});
    throw error;
  }
  // Windows cannot open a directory, and needs no sync of one.
  if (!durable || process.platform === 'win32') return;
  const directory = await fs.open(path.dirname(file));
  await directory.sync().finally(() => directory.close());
}
