// The settings of a cluster that comes from another: from its snapshot, its dump, or a fork of it.
import type { Image } from '../storage/image.ts';
import { chooseRelease } from './choose-release.ts';
import { hasRealPods } from './real-pods.ts';
import type { ClusterClock, Settings } from './settings.ts';
import { imageIn } from './stored-objects.ts';

const WEBHOOKS = ['MutatingAdmissionWebhook', 'ValidatingAdmissionWebhook'];

/** Reads what `from` names. Nothing acts on a dump's objects, and no address in it is called. */
export async function withOrigin({ from, ...settings }: Settings): Promise<Settings> {
  if (from === undefined) return settings;
  const origin = await (await import('./origin.ts')).readOrigin(from, settings.warn);
  if (!origin.dump) return { ...settings, origin };
  if (settings.nodes || settings.runtime || hasRealPods(settings))
    throw new Error(`${from} is a dump, which is served as it is, with no nodes or runtime`);
  const disableAdmissionPlugins = [...(settings.disableAdmissionPlugins ?? []), ...WEBHOOKS];
  return { ...settings, origin, apiOnly: true, disableAdmissionPlugins };
}

/** Settles the release, and moves a snapshot up to it. */
export async function withRelease(settings: Settings): Promise<Settings> {
  const { origin, release = await chooseRelease(settings) } = settings;
  return {
    ...settings,
    release,
    origin: origin?.image ? { ...origin, image: await imageIn(release, origin.image) } : origin,
  };
}

export function forkSettings(
  parent: Settings,
  image: Image,
  clock: ClusterClock,
  credentials: Settings['credentials'],
): Settings {
  const { store, dataDir, port, kubeconfig, manifests, auditLogPath, ...inherited } = parent;
  if (hasRealPods(parent)) {
    const cause = (parent.runtime ?? 'simulated') === 'simulated' ? 'images' : `the ${parent.runtime} runtime`;
    throw new Error(`a cluster with ${cause} cannot be forked: its pods would run twice`);
  }
  return { ...inherited, clock: clock.fork(), credentials, origin: { image, dump: parent.origin?.dump && [] } };
}
