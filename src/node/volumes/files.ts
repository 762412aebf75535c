// Volumes on the node's disk. Nothing here is synchronous, so a stalled disk never holds the thread.
import type { Stats } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import type { HostPathVolumeSource } from '../../api/generated/core-v1.ts';
import { makeWithin } from '../../runtime/confined.ts';
import { statIfPresent } from '../../runtime/host.ts';
import { mountTmpfs } from '../../runtime/tmpfs.ts';
import type { Payload } from './payload.ts';

const DATA = '..data';

async function share(folder: string, group: number | undefined, mode: number): Promise<void> {
  if (group !== undefined && process.getuid?.() === 0) await fs.chown(folder, 0, group);
  await fs.chmod(folder, group === undefined ? mode : mode | 0o2000);
}

/** Makes a folder for a pod's `fsGroup`, if this process may give files away. */
export async function makeShared(folder: string, group: number | undefined): Promise<void> {
  if (await fs.mkdir(folder, { recursive: true })) await share(folder, group, 0o777);
}

/** The same, in memory. */
export async function makeSharedTmpfs(folder: string, group: number | undefined, bytes: number): Promise<void> {
  if (await mountTmpfs(folder, bytes)) await share(folder, group, 0o1777);
}

/**
 * Replaces all the files at once, in the layout that programs expect when they watch for that: each name is a link
 * through `..data`, which is a link to the latest folder.
 */
export async function writePayload(folder: string, payload: Payload, group: number | undefined): Promise<void> {
  await makeShared(folder, group);
  const fresh = await fs.mkdtemp(path.join(folder, `..${new Date().toISOString().slice(0, 19).replace(/\D/g, '_')}.`));
  const shared = group === undefined ? 0 : 0o440;
  await fs.chmod(fresh, group === undefined ? 0o755 : 0o2755);
  for (const [name, { bytes, mode, owner }] of payload) {
    const file = path.join(fresh, name);
    if (!file.startsWith(`${fresh}/`) || name.startsWith('..')) throw new Error(`invalid path: ${name}`);
    await fs.mkdir(path.dirname(file), { recursive: true });
    await fs.writeFile(file, bytes);
    if (owner !== undefined) await fs.chown(file, owner, -1);
    await fs.chmod(file, mode | shared);
  }
  await fs.rm(path.join(folder, `${DATA}_tmp`), { force: true });
  await fs.symlink(path.basename(fresh), path.join(folder, `${DATA}_tmp`));
  await fs.rename(path.join(folder, `${DATA}_tmp`), path.join(folder, DATA));
  const names = new Set(await fs.readdir(fresh));
  for (const entry of await fs.readdir(folder, { withFileTypes: true })) {
    // Anything else is a mount point, for a volume within this one.
    const isOurs = entry.isSymbolicLink() || entry.name.startsWith('..');
    if (!names.delete(entry.name) && isOurs && entry.name !== DATA && entry.name !== path.basename(fresh))
      await fs.rm(path.join(folder, entry.name), { recursive: true });
  }
  for (const name of names) await fs.symlink(path.join(DATA, name), path.join(folder, name));
}

/** The real path of a subPath, which is made if need be. No link that a container has left can lead it out. */
export async function resolveSubPath(volume: string, subPath: string): Promise<string> {
  return makeWithin(volume, subPath, { mode: (await fs.stat(volume)).mode });
}

const TYPES: Record<string, [test: (stats: Stats) => boolean, noun: string]> = {
  Directory: [(stats) => stats.isDirectory(), 'directory'],
  File: [(stats) => stats.isFile(), 'file'],
  Socket: [(stats) => stats.isSocket(), 'socket file'],
  CharDevice: [(stats) => stats.isCharacterDevice(), 'character device'],
  BlockDevice: [(stats) => stats.isBlockDevice(), 'block device'],
};

export async function prepareHostPath({ path: file, type = '' }: HostPathVolumeSource): Promise<string> {
  // A link that leads nowhere counts as there: what it names is not to be made.
  const isMissing = !(await fs.lstat(file).catch(() => undefined));
  if (isMissing && (type === '' || type === 'DirectoryOrCreate')) await fs.mkdir(file, { recursive: true });
  if (isMissing && type === 'FileOrCreate') await makeWithin(path.dirname(file), path.basename(file), { isFile: true });
  const [test, noun] = TYPES[type.replace('OrCreate', '')] ?? [];
  const stats = await statIfPresent(file);
  if (test && !(stats && test(stats))) throw new Error(`hostPath type check failed: ${file} is not a ${noun}`);
  return file;
}

async function unlock(folder: string): Promise<void> {
  await fs.chmod(folder, 0o700);
  for (const entry of await fs.readdir(folder, { withFileTypes: true }))
    if (entry.isDirectory()) await unlock(path.join(folder, entry.name));
}

/** A container may have left folders that even their owner cannot write to. */
export async function removeTree(folder: string): Promise<void> {
  const remove = (): Promise<void> => fs.rm(folder, { recursive: true, force: true });
  await remove().catch(() => unlock(folder).then(remove));
}

const probes = new Map<string, Promise<void>>();

/** While the disk is stalled, pods wait here together. Otherwise each would take up one of Node's few I/O threads. */
export function untilWritable(folder: string): Promise<void> {
  const probe = probes.get(folder) ?? fs.utimes(folder, new Date(), new Date()).finally(() => probes.delete(folder));
  probes.set(folder, probe);
  return probe;
}
