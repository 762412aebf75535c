import { setTimeout as sleep } from 'node:timers/promises';
import type { Input, KubeObject } from '../api/object.ts';
import { hasReason } from '../api/status.ts';
import type { ApiServer } from '../apiserver/server.ts';
import type { Authorization } from '../auth/authorizer.ts';
import { publishTracking } from '../auth/tokens/tracking.ts';
import { scopedClock } from '../base/scoped-clock.ts';
import type { Client } from '../client/client.ts';
import { ensureFlowControl } from '../resources/flowcontrol/defaults.ts';
import { SYSTEM_CLASSES } from '../resources/scheduling/system-classes.ts';
import { ENDPOINTS, ensureKubernetesEndpoints, KUBERNETES_KEY, SLICES } from './kubernetes-endpoints.ts';
import { ensureKubernetesService, type ServiceNetwork } from './kubernetes-service.ts';

const RACES = 10;
/** Upstream looks every ten seconds. */
const REPAIR_MS = 5000;
const SYSTEM_NAMESPACES = ['default', 'kube-node-lease', 'kube-public', 'kube-system'];

async function ensure(client: Client, object: Input<KubeObject> & { apiVersion: string; kind: string }): Promise<void> {
  const resource = client.resource(object.apiVersion, object.kind);
  if (!(await resource.find(object.metadata ?? {}))) await resource.create(object);
}

async function createBasics(
  { loopback: client, registry: { store }, random }: ApiServer,
  network: ServiceNetwork,
  isStart = true,
): Promise<void> {
  const namespaces = SYSTEM_NAMESPACES.map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }));
  const classes = SYSTEM_CLASSES.map((each) => ({
    ...each,
    apiVersion: 'scheduling.k8s.io/v1',
    kind: 'PriorityClass',
  }));
  const basics = Promise.all([...namespaces, ...classes].map((object) => ensure(client, object)));
  const { address } = network;
  await Promise.all([
    ensureKubernetesService(client, network, basics, isStart),
    // Servers that share a store would take turns for ever, so there the last to start is named.
    address && ensureKubernetesEndpoints(store, random, { ...network, address }, isStart || !store.isShared),
  ]);
}

/** Makes the system namespaces, the `kubernetes` Service and its endpoints again, a little after someone has changed them. */
export function keepBasics(server: ApiServer, network: () => ServiceNetwork): void {
  const { registry, signal, log } = server;
  const clock = scopedClock(server.clock, signal);
  let isDue = false;
  const repairSoon = (): void => {
    if (isDue) return;
    isDue = true;
    clock.after(REPAIR_MS, () => {
      isDue = false;
      createBasics(server, network(), false).catch((error) => {
        if (!hasReason(error, 'AlreadyExists', 'Conflict') && !signal.aborted)
          log.error(error, 'Failed to repair the kubernetes Service');
        repairSoon();
      });
    });
  };
  for (const collection of ['namespaces', 'services/specs', ENDPOINTS, SLICES])
    registry.store.watch(collection, registry.store.revision, ({ key, object }) => {
      if (key === KUBERNETES_KEY || (!object && SYSTEM_NAMESPACES.includes(key))) repairSoon();
    });
}

async function followOthers({ registry: { catalog, store } }: ApiServer): Promise<void> {
  for (const { collection, follow } of catalog.all.filter((resource) => resource.follow)) {
    const follower = await follow?.();
    store.watch(collection, store.revision, ({ object, previous }) => follower?.changed(object, previous));
  }
}

/** Creates the objects that every API server starts with, where they are missing, and starts what reads them. */
export async function bootstrap(
  server: ApiServer,
  authorization: Authorization,
  network: ServiceNetwork,
  clientCa: string,
): Promise<void> {
  const { loopback: client, registry } = server;
  const { now } = network;
  // Another server may be starting too, and win any of these writes.
  const basics = async (tries = 0): Promise<void> =>
    createBasics(server, network).catch((error) =>
      registry.store.isShared && tries < RACES ? sleep(100).then(() => basics(tries + 1)) : Promise.reject(error),
    );
  if (registry.store.isShared) await followOthers(server);
  await Promise.all([
    basics(),
    authorization.bootstrap(now, server.random),
    ensureFlowControl(registry.store, now, server.random, registry.release).then(() => server.flow.start()),
    server.aggregator.start(clientCa),
    publishTracking(registry.store, server.clock, server.random, server.log, server.signal),
  ]);
  await Promise.all(registry.catalog.all.map((resource) => resource.start?.({ client, now })));
}

/** After a restore, which may have been of another cluster's objects. */
export async function bootstrapAgain(server: ApiServer, network: ServiceNetwork): Promise<void> {
  const { loopback: client, registry } = server;
  await createBasics(server, network);
  await Promise.all(registry.catalog.all.map((resource) => resource.start?.({ client, now: network.now })));
}
