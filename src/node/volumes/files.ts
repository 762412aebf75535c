// Volumes on the node's disk.
import fs from 'node:fs';
import path from 'node:path';
import type { HostPathVolumeSource } from '../../api/generated/core-v1.ts';
import type { Payload } from './payload.ts';

const DATA = '..data';

/** Throws if the path, with its links followed, is not in the folder. */
function inside(folder: string, file: string): string {
  const [root, real] = [fs.realpathSync(folder), fs.realpathSync(file)];
  if (real !== root && !real.startsWith(path.join(root, '/'))) throw new Error(`${file} is outside of the volume`);
  return real;
}

/** Makes a folder for a pod's `fsGroup`, if this process may give files away. */
export function makeShared(folder: string, group: number | undefined): void {
  if (fs.existsSync(folder)) return;
  fs.mkdirSync(folder, { recursive: true });
  if (group !== undefined && process.getuid?.() === 0) fs.chownSync(folder, 0, group);
  fs.chmodSync(folder, group === undefined ? 0o777 : 0o2777);
}

/**
 * Replaces all the files at once, in the layout that programs expect when they watch for that: each name is a link
 * through `..data`, which is a link to the latest folder.
 */
export function writePayload(folder: string, payload: Payload, group: number | undefined): void {
  makeShared(folder, group);
  const fresh = fs.mkdtempSync(path.join(folder, `..${new Date().toISOString().slice(0, 19).replace(/\D/g, '_')}.`));
  const shared = group === undefined ? 0 : 0o440;
  fs.chmodSync(fresh, group === undefined ? 0o755 : 0o2755);
  for (const [name, { bytes, mode }] of payload) {
    const file = path.join(fresh, name);
    if (!file.startsWith(`${fresh}/`) || name.startsWith('..')) throw new Error(`invalid path: ${name}`);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, bytes);
    fs.chmodSync(file, mode | shared);
  }
  fs.rmSync(path.join(folder, `${DATA}_tmp`), { force: true });
  fs.symlinkSync(path.basename(fresh), path.join(folder, `${DATA}_tmp`));
  fs.renameSync(path.join(folder, `${DATA}_tmp`), path.join(folder, DATA));
  const names = new Set(fs.readdirSync(fresh));
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    // Anything else is a mount point, for a volume within this one.
    const isOurs = entry.isSymbolicLink() || entry.name.startsWith('..');
    if (isOurs && !names.delete(entry.name) && entry.name !== DATA && entry.name !== path.basename(fresh))
      fs.rmSync(path.join(folder, entry.name), { recursive: true });
  }
  for (const name of names)
    if (!fs.existsSync(path.join(folder, name))) fs.symlinkSync(path.join(DATA, name), path.join(folder, name));
}

/** The real path of a subPath, which is made if need be. No link that a container has left can lead it out. */
export function resolveSubPath(volume: string, subPath: string): string {
  if (path.isAbsolute(subPath) || subPath.split('/').includes('..'))
    throw new Error(`${subPath} is outside of the volume`);
  let reached = volume;
  for (const step of subPath.split('/')) {
    const next = path.join(reached, step);
    if (!fs.lstatSync(next, { throwIfNoEntry: false })) {
      fs.mkdirSync(next);
      fs.chmodSync(next, fs.statSync(volume).mode);
    }
    reached = inside(volume, next);
  }
  return reached;
}

const TYPES: Record<string, [test: (stats: fs.Stats) => boolean, noun: string]> = {
  Directory: [(stats) => stats.isDirectory(), 'directory'],
  File: [(stats) => stats.isFile(), 'file'],
  Socket: [(stats) => stats.isSocket(), 'socket file'],
  CharDevice: [(stats) => stats.isCharacterDevice(), 'character device'],
  BlockDevice: [(stats) => stats.isBlockDevice(), 'block device'],
};

export function prepareHostPath({ path: file, type = '' }: HostPathVolumeSource): string {
  if (!fs.existsSync(file) && (type === '' || type === 'DirectoryOrCreate')) fs.mkdirSync(file, { recursive: true });
  if (!fs.existsSync(file) && type === 'FileOrCreate') fs.writeFileSync(file, '');
  const [test, noun] = TYPES[type.replace('OrCreate', '')] ?? [];
  if (test && !(fs.existsSync(file) && test(fs.statSync(file))))
    throw new Error(`hostPath type check failed: ${file} is not a ${noun}`);
  return file;
}

/** A container may have left folders that even their owner cannot write to. */
export async function removeTree(folder: string): Promise<void> {
  const unlock = (each: string): void => {
    fs.chmodSync(each, 0o700);
    for (const entry of fs.readdirSync(each, { withFileTypes: true }))
      if (entry.isDirectory()) unlock(path.join(each, entry.name));
  };
  await fs.promises.rm(folder, { recursive: true, force: true }).catch(() => {
    unlock(folder);
    return fs.promises.rm(folder, { recursive: true, force: true });
  });
}

const probes = new Map<string, Promise<void>>();

/** The files here are written on the main thread, which must not begin to while their disk is stalled. */
export function untilWritable(folder: string): Promise<void> {
  const probe =
    probes.get(folder) ?? fs.promises.utimes(folder, new Date(), new Date()).finally(() => probes.delete(folder));
  probes.set(folder, probe);
  return probe;
}
