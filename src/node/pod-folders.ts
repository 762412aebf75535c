// The folders that a node keeps for its pods, as `pods/UID` in its own.
import fs from 'node:fs/promises';
import path from 'node:path';
import type { Pod } from '../api/generated/core-v1.ts';
import { unmountVolumes } from '../runtime/tmpfs.ts';
import { removeTree } from './volumes/files.ts';

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const PARTS = ['hosts', 'logs', 'messages', 'runs'];

/** The uids of the pods that have a folder. A folder with any other sort of name is not the node's. */
export async function podsWithFolders(directory: string): Promise<string[]> {
  const entries = await fs.readdir(path.join(directory, 'pods'), { withFileTypes: true }).catch(() => []);
  return entries.filter((entry) => entry.isDirectory() && UUID.test(entry.name)).map(({ name }) => name);
}

export const volumeFolder = (directory: string, { metadata }: Pod, name: string): string =>
  path.join(directory, 'pods', metadata.uid ?? '', 'volumes', name);

/** Gives back the memory and the disk that a pod's own volumes take. */
export async function removeVolumes(directory: string, uid: string): Promise<void> {
  if (!/^[\w-]+$/.test(uid)) return;
  const folder = path.join(directory, 'pods', uid, 'volumes');
  await unmountVolumes(folder);
  await removeTree(folder);
}

/** Removes what the node put there, and the folder too unless someone else has put something in it. */
export async function removePodFolder(directory: string, uid: string): Promise<void> {
  if (!/^[\w-]+$/.test(uid)) return;
  const folder = path.join(directory, 'pods', uid);
  await removeVolumes(directory, uid);
  for (const part of PARTS) await removeTree(path.join(folder, part));
  await fs.rmdir(folder).catch((error) => {
    if (error.code !== 'ENOENT' && error.code !== 'ENOTEMPTY') throw error;
  });
}
