import { setTimeout as sleep } from 'node:timers/promises';
import type { Input, KubeObject } from '../api/object.ts';
import type { ApiServer } from '../apiserver/server.ts';
import type { Authorization } from '../auth/authorizer.ts';
import { publishTracking } from '../auth/tokens/tracking.ts';
import type { Client } from '../client/client.ts';
import { ensureFlowControl } from '../resources/flowcontrol/defaults.ts';
import { SYSTEM_CLASSES } from '../resources/scheduling/system-classes.ts';
import { ensureKubernetesService, type ServiceNetwork } from './kubernetes-service.ts';

const RACES = 10;
const SYSTEM_NAMESPACES = ['default', 'kube-node-lease', 'kube-public', 'kube-system'];

async function ensure(client: Client, object: Input<KubeObject> & { apiVersion: string; kind: string }): Promise<void> {
  const resource = client.resource(object.apiVersion, object.kind);
  if (!(await resource.find(object.metadata ?? {}))) await resource.create(object);
}

async function createBasics(client: Client, network: ServiceNetwork): Promise<void> {
  const namespaces = SYSTEM_NAMESPACES.map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }));
  const classes = SYSTEM_CLASSES.map((each) => ({
    ...each,
    apiVersion: 'scheduling.k8s.io/v1',
    kind: 'PriorityClass',
  }));
  const basics = Promise.all([...namespaces, ...classes].map((object) => ensure(client, object)));
  await ensureKubernetesService(client, network, basics);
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
    createBasics(client, network).catch((error) =>
      registry.store.isShared && tries < RACES ? sleep(100).then(() => basics(tries + 1)) : Promise.reject(error),
    );
  if (registry.store.isShared) await followOthers(server);
  await Promise.all([
    basics(),
    authorization.bootstrap(now),
    ensureFlowControl(registry.store, now).then(() => server.flow.start()),
    server.aggregator.start(clientCa),
    publishTracking(registry.store, server.clock, server.log, server.signal),
  ]);
  await Promise.all(registry.catalog.all.map((resource) => resource.start?.({ client, now })));
}

/** After a restore, which may have been of another cluster's objects. */
export async function bootstrapAgain(
  { loopback: client, registry }: ApiServer,
  network: ServiceNetwork,
): Promise<void> {
  await createBasics(client, network);
  await Promise.all(registry.catalog.all.map((resource) => resource.start?.({ client, now: network.now })));
}
