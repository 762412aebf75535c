import { localClient } from '../apiserver/local-client.ts';
import { authenticated } from '../auth/users.ts';
import { lazy } from '../base/lazy.ts';
import type { SimulationRule } from '../runtime/simulated/outcome.ts';
import { privilegedClient } from './api-server.ts';
import { applyManifests } from './apply-manifests.ts';
import type { Cluster } from './cluster.ts';
import { serveControls } from './controls-api.ts';
import { copyingClient } from './copying-client.ts';
import { nodesRecord } from './identity.ts';
import { forkSettings, withOrigin, withRelease } from './inherited-settings.ts';
import { kubeconfigText, userKubeconfig, userOf, writeKubeconfig } from './kubeconfig.ts';
import type { Settings } from './settings.ts';
import { snapshotOf } from './snapshot.ts';
import { type ClusterParts, startParts } from './start.ts';
import { testControls } from './test-controls.ts';

type Parts = ClusterParts & { rules(): readonly SimulationRule[] };

const assembled = new WeakMap<Cluster, Parts>();

/** What lies behind a Cluster, for the commands and the project's own tests. */
export const partsOf = (cluster: Cluster): Parts => assembled.get(cluster) as Parts;

/** Applies the manifests, and gives the running parts the face that users know. */
async function present(parts: ClusterParts, stop: () => Promise<void>): Promise<Cluster> {
  const { settings, plane, snapshots, history, explainer, kubeconfigPath, nodes } = parts;
  const { server, credentials } = plane;
  const { url, rootCa } = plane.endpoint;
  const { faults } = server;
  const warningListeners = new Set(settings.warn && [settings.warn]);
  const warn = (text: string): void => {
    for (const hear of warningListeners) hear(text);
  };
  const admin = privilegedClient(server, 'admin', 'coracle', warn);
  const client = copyingClient(admin);
  const { rules, ...controls } = testControls(client, parts);
  const kubeconfigFor: Cluster['kubeconfigFor'] = (user) => userKubeconfig(url, rootCa, credentials.authority, user);
  const explain = async (): Promise<string> => (await explainer.lines()).join('\n');
  serveControls(server, { ...controls, kubeconfigFor, explain }, rules);
  await applyManifests(admin, settings.manifests ?? [], controls.settled, settings.progress);

  await parts.setReady();
  const kubeconfig = kubeconfigText(url, rootCa, credentials.admin);
  await writeKubeconfig(kubeconfigPath, kubeconfig);
  const cluster: Cluster = {
    url,
    kubeconfig,
    kubeconfigPath,
    client,
    onWarning(hear) {
      warningListeners.add(hear);
      return () => void warningListeners.delete(hear);
    },
    ...controls,
    faults: {
      add: (spec) => faults.add(spec),
      list: () => faults.list(),
      remove: (id) => faults.remove(id),
      clear: () => faults.clear(),
    },
    kubeconfigFor,
    clientFor: (who) =>
      copyingClient(localClient(server, { user: authenticated(userOf(who)), agent: 'coracle', warn })),
    history: async (query) => (await (await import('../history/history.ts')).readHistory(history, query)).entries,
    permissionsUsed: async (user) => (await import('../history/history.ts')).readPermissions(history, user),
    explain,
    snapshot: async () => snapshotOf(snapshots.take()),
    restore: async (from) => snapshots.restore(await (await import('./origin.ts')).readImage(from)),
    fork: async () =>
      assembleCluster(forkSettings(settings, snapshots.take(), parts.clock, { ...credentials, ...nodesRecord(nodes) })),
    stop,
    [Symbol.asyncDispose]: stop,
  };
  assembled.set(cluster, { ...parts, rules });
  return cluster;
}

/** Starts a cluster. If that fails, it leaves nothing running. */
export async function assembleCluster(settings: Settings): Promise<Cluster> {
  const cleanUps: (() => unknown)[] = [];
  const stop = lazy(async () => {
    const failures: unknown[] = [];
    for (const cleanUp of cleanUps.reverse()) await (async () => cleanUp())().catch((error) => failures.push(error));
    if (failures.length) throw failures[0];
  });
  try {
    const parts = await startParts(await withRelease(await withOrigin(settings)), (cleanUp) => cleanUps.push(cleanUp));
    return await present(parts, stop);
  } catch (error) {
    await stop();
    throw error;
  }
}
