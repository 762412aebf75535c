import { writeAtomically } from '../base/atomic-file.ts';
import { encodeImage, type Image } from '../storage/image.ts';
import type { Snapshot } from './cluster.ts';

const images = new WeakMap<object, Image>();

export function snapshotOf(image: Image): Snapshot {
  const snapshot = {
    save: async (file: string) => writeAtomically(file, [await encodeImage(image)], { durable: true }),
  };
  images.set(snapshot, image);
  return snapshot;
}

export const imageOf = (snapshot: unknown): Image | undefined => images.get(snapshot as object);
