// Which release a cluster is: the one that it is asked to be, or else the one that its objects were written by.
import type { Release } from '../api/release.ts';
import { factsOf, releaseOf } from '../api/releases/index.ts';
import { checkMove, FIRST_VERSION } from '../api/releases/moving.ts';
import { idleKeys } from '../api/releases/runtime-config.ts';
import { DEFAULT_VERSION, type KubernetesVersion, versionNamed } from '../api/version.ts';
import { readIdentity } from '../storage/disk/data-directory.ts';
import type { Identity } from './identity.ts';
import type { Settings } from './settings.ts';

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

export async function chooseRelease(settings: Settings): Promise<Release> {
  const { kubernetesVersion, featureGates, runtimeConfig } = settings;
  const [holder, written = FIRST_VERSION] = writerOf(settings) ?? [];
  const name: KubernetesVersion =
    versionNamed(kubernetesVersion) ?? (holder ? versionNamed(written) : undefined) ?? DEFAULT_VERSION;
  if (holder) checkMove(holder, written, name);
  const release = await releaseOf(name, featureGates, runtimeConfig);
  for (const key of idleKeys(await factsOf(name), runtimeConfig ?? {}))
    settings.warn?.(`--runtime-config: ${key} names no API of Kubernetes ${name}`);
  return release;
}
