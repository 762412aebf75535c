// What a cluster can start from: a snapshot, or what `kubectl get -o yaml` printed on some other cluster.

import fs from 'node:fs';
import { messageOf } from '../base/log.ts';
import { type Dumped, holdsObjects, readDump } from '../diagnose/input/objects.ts';
import { readSources } from '../diagnose/input/sources.ts';
import { decodeImage, IMAGE_START, type Image } from '../storage/image.ts';
import type { Snapshot } from './cluster.ts';
import { imageOf } from './snapshot.ts';
import { snapshotCheck } from './stored-objects.ts';

export interface Origin {
  image?: Image;
  dump?: Dumped[];
}

export async function readImage(from: string | Snapshot): Promise<Image> {
  const image = imageOf(from);
  if (image) return image;
  if (typeof from !== 'string') throw new TypeError('a snapshot must be the path of one, or what snapshot() gave');
  return fs.promises
    .readFile(from)
    .then((file) => decodeImage(file, snapshotCheck))
    .catch((cause) => {
      throw new Error(`cannot use ${from}: ${messageOf(cause)}`, { cause });
    });
}

export async function readOrigin(from: string | Snapshot, warn: (text: string) => void = () => {}): Promise<Origin> {
  if (typeof from !== 'string') return { image: await readImage(from) };
  const dump: Dumped[] = [];
  const problems: string[] = [];
  let isSnapshot = false;
  await readSources([from], {
    skip: (name, why) => problems.push(`${name}: ${why}`),
    async read(name, head, chunks) {
      isSnapshot ||= name === from && head.toString().startsWith(IMAGE_START);
      if (!holdsObjects(head)) throw new Error('it holds no Kubernetes objects');
      const { objects, losses } = await readDump(chunks);
      for (const object of objects) dump.push(object);
      if (losses > 0) problems.push(`${name}: ${losses} of its parts could not be read`);
    },
  });
  if (isSnapshot) return { image: await readImage(from) };
  if (dump.length === 0) throw new Error(`cannot start from ${problems[0] ?? `${from}: it holds no objects`}`);
  for (const problem of problems) warn(problem);
  return { dump };
}
