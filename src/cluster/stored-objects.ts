// Objects that come from a file, and so may be anything. The rest of Coracle trusts what is in the store.

import { keyOf } from '../api/object.ts';
import type { Release } from '../api/release.ts';
import { releaseOf } from '../api/releases/index.ts';
import { checkMove } from '../api/releases/moving.ts';
import { structShape } from '../api/schema.ts';
import { DEFAULT_VERSION, shortVersion, versionNamed } from '../api/version.ts';
import { mapInSlices } from '../base/in-slices.ts';
import { share } from '../base/json.ts';
import { messageOf } from '../base/log.ts';
import { normalize } from '../codec/normalize.ts';
import { strictProblems } from '../codec/strict.ts';
import { applyDefaults, storedKindOf } from '../resources/index.ts';
import { chargeFor, clusterFull, defaultCapacity } from '../storage/capacity.ts';
import type { Image, ImageHeader, RowCheck } from '../storage/image.ts';
import type { Write } from '../storage/journal.ts';

/**
 * The row with its object in the form that today's writes give it, and `unknown` is told of fields that this drops.
 * Throws if the object is not of its collection's kind, or not under its own name.
 */
export function conformRow(release: Release, row: Write, unknown?: (problems: string[]) => void): Write {
  const { collection, key, object } = row;
  if (!object) return row;
  const { apiVersion = '', kind = '' } = object;
  const expected = storedKindOf(collection);
  if (expected ? kind !== expected : !collection.startsWith(`${apiVersion.split('/')[0]}/`))
    throw new Error(`a ${apiVersion} ${kind} does not belong there`);
  const shape = expected ? release.schema.kind(apiVersion, kind) : undefined;
  if (expected && !shape) throw new Error(`there is no ${kind} in ${apiVersion}`);
  // A custom resource is pruned as it is read.
  const draft = shape
    ? normalize<typeof object>(shape, object, { onDropped: () => unknown?.(strictProblems({ value: object }, shape)) })
    : { ...object, metadata: normalize<typeof object.metadata>(structShape('meta.v1.ObjectMeta'), object.metadata) };
  if (keyOf(draft.metadata) !== key) throw new Error(`the object calls itself ${keyOf(draft.metadata)}`);
  const conforming = share(object, draft);
  if (conforming === object || !shape) return { ...row, object: conforming };
  applyDefaults(draft, release);
  return { ...row, object: normalize(shape, draft) };
}

/** A check for the rows of one snapshot, which refuses whatever a cluster of its release could not have written. */
export async function snapshotCheck({ kubernetesVersion }: ImageHeader): Promise<RowCheck> {
  checkMove('it', kubernetesVersion);
  const release = await releaseOf(versionNamed(kubernetesVersion) ?? DEFAULT_VERSION);
  const places = new Set<string>();
  // A full cluster may be a little over its limit.
  const limit = 1.5 * defaultCapacity();
  let charged = 0;
  const refuse = ([first]: string[]): void => {
    if (first) throw new Error(first);
  };
  return (row) => {
    const place = `${row.collection} ${row.key}`;
    charged += chargeFor(row.size);
    if (charged > limit) throw clusterFull(defaultCapacity());
    try {
      if (places.has(place)) throw new Error('it is there twice');
      places.add(place);
      return conformRow(release, row, refuse);
    } catch (cause) {
      throw new Error(`${place}: ${messageOf(cause)}`, { cause });
    }
  };
}

/** The image with its objects in the form that the release gives them. Throws if it is of a later one. */
export async function imageIn(release: Release, image: Image): Promise<Image> {
  const kubernetesVersion = shortVersion(release.version);
  checkMove('the snapshot', image.kubernetesVersion, kubernetesVersion);
  if ((image.kubernetesVersion ?? kubernetesVersion) === kubernetesVersion) return image;
  return {
    ...image,
    kubernetesVersion,
    contents: await mapInSlices(image.contents, (row) => conformRow(release, row)),
  };
}
