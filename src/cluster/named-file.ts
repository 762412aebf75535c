// Files whose names the user gives. A slip of the shell can make that any file, so only one of ours is ever replaced.
import fs from 'node:fs/promises';
import path from 'node:path';
import { writeAtomically } from '../base/atomic-file.ts';

const HEAD_BYTES = 4096;

/** Rethrows unless the error is that there is no such file. */
export function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
  return undefined;
}

/** Where a name leads, even if nothing is there yet. A rename onto the name itself would replace a link. */
export async function targetOf(file: string): Promise<string> {
  const real = await fs.realpath(file).catch(unlessMissing);
  if (real) return real;
  const link = await fs.readlink(file).catch(() => undefined);
  return link ? targetOf(path.resolve(await fs.realpath(path.dirname(file)), link)) : file;
}

async function headOf(file: string): Promise<Buffer> {
  const handle = await fs.open(file);
  const { buffer, bytesRead } = await handle.read(Buffer.alloc(HEAD_BYTES)).finally(() => handle.close());
  return buffer.subarray(0, bytesRead);
}

export interface FileKind {
  /** Such as "a snapshot". */
  name: string;
  begins(head: Buffer): boolean;
  /** For a new file. Without it the file is private, whatever the one that it replaces was. */
  mode?: number;
}

/** Writes a new file, or replaces one that is empty or of the same kind. A pipe or a device is written to. */
export async function writeNamedFile(file: string, content: string | Buffer, kind: FileKind): Promise<void> {
  const stats = await fs.stat(file).catch(unlessMissing);
  if (stats && !stats.isFile()) return fs.writeFile(file, content);
  if (stats?.size && !kind.begins(await headOf(file))) throw new Error(`it is not ${kind.name}, and would be lost`);
  return writeAtomically(await targetOf(file), [content], {
    durable: true,
    mode: kind.mode && (stats?.mode ?? kind.mode),
  });
}
