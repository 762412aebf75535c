// Which release a cluster is: the one that it is asked to be, or else the one that its objects were written by.
import type { Release } from '../api/release.ts';
import { releaseOf } from '../api/releases/index.ts';
import { DEFAULT_VERSION, type KubernetesVersion, minorOf, versionNamed } from '../api/version.ts';
import { readIdentity } from '../storage/disk/data-directory.ts';
import type { Identity } from './identity.ts';
import type { Settings } from './settings.ts';

/** What does not say its release was written when there was only this one. */
const FIRST_VERSION = '1.34';

/** Throws unless a cluster of `wanted` can hold what `holder` has. An older release would lose fields. */
export function checkMove(holder: string, written: string = FIRST_VERSION, wanted: string = DEFAULT_VERSION): void {
  if (minorOf(wanted) < minorOf(written))
    throw new Error(
      `${holder} holds a cluster of Kubernetes ${written}, which cannot move down to 1.${minorOf(wanted)}`,
    );
}

function writerOf({ origin, storage, dataDir }: Settings): [holder: string, version?: string] | undefined {
  if (origin?.image) return ['the snapshot', origin.image.kubernetesVersion];
  if (storage) return storage.identity && ['etcd', storage.identity.kubernetesVersion];
  if (dataDir === undefined) return undefined;
  try {
    return [`the data directory ${dataDir}`, readIdentity(dataDir, (json) => json as Identity).kubernetesVersion];
  } catch {
    // It is new, or opening it will say what is wrong.
    return undefined;
  }
}

export function chooseRelease(settings: Settings): Promise<Release> {
  const { kubernetesVersion, featureGates, runtimeConfig } = settings;
  const [holder, written = FIRST_VERSION] = writerOf(settings) ?? [];
  const name: KubernetesVersion =
    versionNamed(kubernetesVersion) ?? (holder ? versionNamed(written) : undefined) ?? DEFAULT_VERSION;
  if (holder) checkMove(holder, written, name);
  return releaseOf(name, featureGates, runtimeConfig);
}
