import { constants, gunzipSync } from 'node:zlib';
import { encodeImage, IMAGE_START, type Image } from '../storage/image.ts';
import type { Snapshot } from './cluster.ts';
import { writeNamedFile } from './named-file.ts';

function beginsSnapshot(head: Buffer): boolean {
  try {
    return gunzipSync(head, { finishFlush: constants.Z_SYNC_FLUSH }).toString('latin1').startsWith(IMAGE_START);
  } catch {
    return false;
  }
}

export const writeSnapshot = (file: string, bytes: Buffer): Promise<void> =>
  writeNamedFile(file, bytes, { name: 'a snapshot', begins: beginsSnapshot });

const images = new WeakMap<object, Image>();

export function snapshotOf(image: Image): Snapshot {
  const snapshot = {
    save: async (file: string) => writeSnapshot(file, await encodeImage(image)),
  };
  images.set(snapshot, image);
  return snapshot;
}

export const imageOf = (snapshot: unknown): Image | undefined => images.get(snapshot as object);
