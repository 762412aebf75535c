import { FIRST_VERSION } from '../api/releases/moving.ts';
import { shortVersion } from '../api/version.ts';
import { silentLog } from '../base/log.ts';
import { scopedClock } from '../base/scoped-clock.ts';
import { SkippingClock } from '../base/skipping-clock.ts';
import type { HistorySources } from '../history/history.ts';
import { SimulationNotes } from '../node/simulation/notes.ts';
import { checkDevicesServed, countOf, ownNodes, type Pool, readPools } from '../rules/node-pools.ts';
import { readRules } from '../runtime/simulated/outcome.ts';
import { repairLater } from './address-repair.ts';
import { serveAdminApi } from './admin-api.ts';
import { bootstrap, bootstrapAgain, keepBasics } from './bootstrap.ts';
import { Components } from './components.ts';
import { type ControlPlane, openControlPlane } from './control-plane.ts';
import { Explainer } from './explanation.ts';
import { foldersOf } from './folders.ts';
import { nodesRecord } from './identity.ts';
import { checkKubeconfig, clearKubeconfig } from './kubeconfig.ts';
import { notingRetries, recordHistory } from './record-history.ts';
import { type Snapshots, snapshotsOf } from './restore.ts';
import type { ClusterClock, Settings } from './settings.ts';
import { type Defer, openStorage } from './storage.ts';

/** The parts of a cluster that is running. */
export interface ClusterParts {
  settings: Settings;
  clock: ClusterClock;
  plane: ControlPlane;
  components: Components;
  snapshots: Snapshots;
  history: HistorySources;
  explainer: Explainer;
  kubeconfigPath: string;
  /** The nodes that it runs, or ran last. */
  nodes: number | Pool[];
  /** Until this is called, /readyz fails. */
  setReady(): Promise<void>;
}

async function seed({ server, authorization, network, clientCa }: ControlPlane, settings: Settings): Promise<void> {
  const { origin, warn } = settings;
  await bootstrap(server, authorization, network(), clientCa);
  if (server.registry.store.isShared)
    repairLater(server.loopback, scopedClock(server.clock, server.signal), server.log);
  if (origin?.dump) await (await import('./load-dump.ts')).loadDump(server, origin.dump, warn);
  else keepBasics(server, network);
}

function chooseNodes({ nodes, apiOnly, runtime }: Settings, before: number | Pool[] = 1): number | Pool[] {
  if (nodes !== undefined && !apiOnly) return typeof nodes === 'number' ? nodes : readPools(nodes);
  return runtime === 'cri' && countOf(before) !== 1 ? 1 : before;
}

/** Starts the store, the API server and the components, in that order. They stop in the opposite one. */
export async function startParts(settings: Settings, defer: Defer): Promise<ClusterParts> {
  const { origin, apiOnly, clock = new SkippingClock(origin?.image?.time), log = silentLog } = settings;
  const { controllers = apiOnly ? [] : ['*'] } = settings;
  const rules = readRules(settings.simulate ?? []);
  const manager = apiOnly && controllers.length === 0 ? undefined : await import('./launch.ts');
  const chosen = manager?.chooseParts(controllers, apiOnly) ?? new Set<string>();
  const folders = foldersOf(settings, defer);
  if (settings.kubeconfig) await checkKubeconfig(folders.kubeconfigPath);
  const storage = await openStorage(settings, folders.dataDir, clock, log, defer);

  let isReady = false;
  const components = new Components();
  const servesMetrics = chosen.has(manager?.METRICS_SERVER ?? '');
  const scheduler = chosen.has(manager?.SCHEDULER ?? '');
  const componentStatuses = { scheduler, controllerManager: chosen.size > Number(scheduler) + Number(servesMetrics) };
  const planeParts = { storage, clock, components, servesMetrics, componentStatuses, isReady: () => isReady };
  const plane = await openControlPlane(settings, planeParts, defer);
  const { server, endpoint } = plane;

  const inImage = (origin?.image && manager?.ownNodesIn(origin.image)) || [];
  const recorded = storage.identity?.pools ?? storage.identity?.nodes;
  // With no nodes to run, they are kept for a later start.
  const nodes = chooseNodes(settings, recorded ?? (manager?.optionFor(inImage) || undefined));
  if (!apiOnly) checkDevicesServed(nodes, server.registry.release);
  const own = ownNodes(nodes);
  const notes = new SimulationNotes();
  const snapshots = snapshotsOf(
    server,
    plane.store,
    storage.local,
    components,
    () => saveIdentity(),
    async (image, hasMovedUp) => {
      if (hasMovedUp) await plane.authorization.bootstrap(clock.now(), server.random);
      await bootstrapAgain(server, plane.network());
      if (!apiOnly) await manager?.retireNodes(server.loopback, manager.ownNodesIn(image), own);
      explainer.beginAfresh();
      notes.restored();
    },
  );
  defer(async () => {
    await server.faults.clear();
    await snapshots.close();
    // They go before the API server, which they need to give up a Lease.
    await components.stop(settings.dataDir === undefined);
  });

  await clearKubeconfig(folders.kubeconfigPath);
  await seed(plane, settings);
  const history = recordHistory(server, storage.store, settings);
  const explainer = new Explainer(history, notes);
  serveAdminApi(server, snapshots, history);
  endpoint.open(server);
  if (!apiOnly) await manager?.retireNodes(server.loopback, recorded === undefined ? inImage : ownNodes(recorded), own);
  const wanted = { chosen, rules, notes, nodes: apiOnly ? undefined : own, directory: folders.nodes };
  await components.start(manager?.launcher(plane, settings, wanted, notingRetries(history, log, settings.retryLog)));

  const skipping = clock instanceof SkippingClock ? clock : undefined;
  const version = shortVersion(server.registry.release.version);
  // A move up cannot be undone, so it counts only once the start has succeeded.
  let written = storage.identity?.nodes === undefined ? version : (storage.identity.kubernetesVersion ?? FIRST_VERSION);
  const saveIdentity = async (): Promise<void> =>
    storage.saveIdentity?.({
      ...plane.credentials,
      port: endpoint.port,
      kubernetesVersion: written,
      ...nodesRecord(nodes),
      clockLead: skipping?.lead || undefined,
      epoch: server.random.epoch || undefined,
    });
  await saveIdentity();
  if (skipping) skipping.beforeSkip = saveIdentity;
  if (storage.identity?.nodes === undefined) await components.workers?.settled();
  explainer.beginAfresh();
  defer(() => {
    if (!isReady) notes.forgetRules();
    for (const line of notes.lines('life')) settings.onSimulationNote?.(line);
  });
  const setReady = async (): Promise<void> => {
    if (written !== version) {
      settings.warn?.(`the cluster has moved up from Kubernetes ${written} to ${version}, and cannot move back`);
      written = version;
      await saveIdentity();
    }
    isReady = true;
  };
  return {
    settings,
    clock,
    plane,
    components,
    snapshots,
    history,
    explainer,
    kubeconfigPath: folders.kubeconfigPath,
    nodes,
    setReady,
  };
}
