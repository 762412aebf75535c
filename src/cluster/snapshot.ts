import { writeAtomically } from '../base/atomic-file.ts';
import { encodeImage, type Image } from '../storage/image.ts';

/** A cluster's objects at one moment. Later changes leave it alone, and it can be used any number of times. */
export interface Snapshot {
  /** Writes it to a file that only its owner can read, since it holds the Secrets. */
  save(file: string): Promise<void>;
}

const images = new WeakMap<object, Image>();

export function snapshotOf(image: Image): Snapshot {
  const snapshot = {
    save: async (file: string) => writeAtomically(file, [await encodeImage(image)], { durable: true }),
  };
  images.set(snapshot, image);
  return snapshot;
}

export const imageOf = (snapshot: unknown): Image | undefined => images.get(snapshot as object);
