import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { StatusError } from '../api/status.ts';
import type { ApiServer } from '../apiserver/server.ts';
import { openAuthorization } from '../auth/authorizer.ts';
import { lazy } from '../base/lazy.ts';
import { silentLog } from '../base/log.ts';
import { scopedClock } from '../base/scoped-clock.ts';
import { SkippingClock } from '../base/skipping-clock.ts';
import type { Client } from '../client/client.ts';
import type { RemoteApi } from '../client/http/index.ts';
import { issueClientCertificate } from '../pki/certificates.ts';
import { readRules } from '../runtime/simulated/outcome.ts';
import { paced } from '../storage/paced.ts';
import { stallable } from '../storage/stallable.ts';
import { repairLater } from './address-repair.ts';
import { applyManifests } from './apply-manifests.ts';
import { bootstrap, bootstrapAgain, keepBasics } from './bootstrap.ts';
import type { Cluster } from './cluster.ts';
import { createApiServer, privilegedClient, serveApi } from './control-plane.ts';
import { copyingClient } from './copying-client.ts';
import { type Crew, crewOf } from './crew.ts';
import { forkSettings, withOrigin } from './descent.ts';
import { newCredentials } from './identity.ts';
import { checkKubeconfig, clearKubeconfig, kubeconfigText, userKubeconfig, writeKubeconfig } from './kubeconfig.ts';
import type { ServiceNetwork } from './kubernetes-service.ts';
import { type Snapshots, snapshotsOf } from './restore.ts';
import { advertisedAddress, HOST, isWildcard } from './serving-names.ts';
import { authSettingsOf, type Settings } from './settings.ts';
import { snapshotOf } from './snapshot.ts';
import { type Defer, openStorage } from './storage.ts';
import { testControls } from './test-controls.ts';

const SERVICE_CIDR = '10.96.0.0/16';
/** Host processes can reach a Service only at a loopback address. */
const LOOPBACK_SERVICE_CIDR = '127.96.0.0/16';

async function start(settings: Settings, defer: Defer): Promise<Omit<Cluster, 'stop' | typeof Symbol.asyncDispose>> {
  const {
    origin,
    clock = new SkippingClock(origin?.image?.time),
    log = silentLog,
    serviceCidrs = [settings.runtime === 'process' ? LOOPBACK_SERVICE_CIDR : SERVICE_CIDR],
    apiOnly,
  } = settings;
  const rules = readRules(settings.simulate ?? []);
  const { controllers = apiOnly ? [] : ['*'] } = settings;
  const manager = apiOnly && controllers.length === 0 ? undefined : await import('./workers.ts');
  const chosen = manager?.chooseParts(controllers, apiOnly) ?? new Set();
  const scratch = lazy(() => {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'coracle-'));
    defer(() => fs.rmSync(folder, { recursive: true, force: true }));
    return folder;
  });
  const dataDir = settings.dataDir ?? (settings.store === 'disk' ? scratch() : undefined);
  const kubeconfigPath = path.resolve(settings.kubeconfig ?? path.join(dataDir ?? scratch(), 'kubeconfig'));

  if (settings.kubeconfig) await checkKubeconfig(kubeconfigPath);
  const storage = await openStorage(settings, dataDir, clock, log, defer);
  let ready = false;
  const { latencyMs = 0 } = settings;
  const store = stallable(latencyMs ? paced(storage.store, latencyMs) : storage.store);

  const { auditPolicyFile, auditLogPath, bind: host = HOST, serving } = settings;
  const auditor =
    auditPolicyFile && auditLogPath
      ? await (await import('./audit-log.ts')).openAuditLog(auditPolicyFile, auditLogPath, log, settings.stdout)
      : undefined;
  defer(() => auditor?.close());

  const stopping = new AbortController();
  const { signal } = stopping;
  const earlier = storage.identity;
  const { authority, admin, tokenKey } = earlier ?? newCredentials();
  const kubeletClient = lazy(() =>
    issueClientCertificate(authority, {
      commonName: 'kube-apiserver-kubelet-client',
      organizations: ['system:masters'],
    }),
  );
  const auth = authSettingsOf(settings);
  const authorization = await openAuthorization(store, auth.authorizationModes);
  const server: ApiServer = createApiServer({
    auth,
    authorization,
    tokenKey,
    store,
    serviceCidrs,
    settings,
    auditor,
    clock,
    log,
    signal,
    latencyMs,
    isReady: () => ready,
    proxyAuthority: earlier?.frontProxy,
    effectOf: async (spec) =>
      (await import('./fault-effects.ts')).effectOf(spec, {
        store,
        listener,
        client,
        node: (name) => crew.workers?.nodes.get(name),
      }),
    servesMetrics: chosen.has(manager?.METRICS_SERVER ?? ''),
    components: {
      controllerManager: [...chosen].some((name) => name !== manager?.SCHEDULER && name !== manager?.METRICS_SERVER),
      scheduler: chosen.has(manager?.SCHEDULER ?? ''),
    },
    snapshots: {
      take: () => snapshots.take(),
      read: (file) => snapshots.read(file),
      restore: (image) => snapshots.restore(image),
    },
    async nodes(name) {
      if (origin?.dump) throw new StatusError(503, 'ServiceUnavailable', 'this cluster is a dump: its nodes are gone');
      return (
        crew.workers?.nodes.get(name) ??
        (await import('../apiserver/outbound/kubelet.ts')).remoteNode(server.loopback, name, kubeletClient())
      );
    },
  });
  const ports = settings.port === undefined && earlier?.port ? [earlier.port, 0] : [settings.port ?? 0];
  const listener = await serveApi(server, { authority, serving, clientCa: auth.clientCa, host, ports, serviceCidrs });
  defer(listener.close);
  defer(() => stopping.abort());

  const warningListeners = new Set(settings.warn && [settings.warn]);
  const client = privilegedClient(server, 'admin', 'coracle', (text) => {
    for (const hear of warningListeners) hear(text);
  });
  const usersClient = copyingClient(client);
  const before = earlier?.nodes ?? ((origin?.image && manager?.ownNodesIn(origin.image)) || undefined);
  // With no nodes to run, the number is kept for a later start.
  const nodes = (apiOnly ? undefined : settings.nodes) ?? (settings.runtime === 'cri' ? 1 : before) ?? 1;
  const network = (): ServiceNetwork => ({
    serviceCidrs,
    port: listener.port,
    address: settings.publishesEndpoints === false ? undefined : (settings.advertiseAddress ?? advertisedAddress(host)),
    now: clock.now(),
    isShared: storage.store.isShared,
  });

  const rootCa = (serving ?? authority).cert;
  const apiServer = { host: isWildcard(host) ? HOST : host, port: listener.port };
  const url = `https://${apiServer.host.includes(':') ? `[${host}]` : apiServer.host}:${listener.port}`;
  const kubeconfig = kubeconfigText(url, rootCa, admin);
  const overHttp = lazy(async () =>
    (await import('../client/http/index.ts')).remoteApi({ server: url, ca: rootCa, ...admin }, signal),
  );
  const read: RemoteApi['read'] = async (...request) => (await overHttp()).read(...request);
  const clientFor = (component: string): Client => privilegedClient(server, `system:${component}`, component);
  const { runtime, criEndpoint, images } = settings;
  const crew: Crew = crewOf(
    manager?.[store.isShared ? 'electWorkers' : 'startWorkers'],
    { clientFor, read, clock, log, rootCa, authority, secretToken: server.tokens.issueForSecret },
    {
      chosen,
      nodes: apiOnly ? 0 : nodes,
      address: /^(127\.|0\.|.*:)/.test(host) ? undefined : host,
      runtime,
      criEndpoint,
      images,
      rules,
      apiServer,
      directory: () => path.resolve(dataDir ?? scratch(), 'nodes'),
    },
  );
  const snapshots: Snapshots = snapshotsOf(server, store, storage.local, crew, async (image) => {
    await bootstrapAgain(server, network());
    if (!apiOnly) await manager?.retireNodes(client, nodes, manager.ownNodesIn(image));
  });
  defer(async () => {
    await server.faults.clear();
    await snapshots.close();
    // The workers go before the API server, which they need to give up a Lease.
    await crew.stop(settings.dataDir === undefined);
  });

  await clearKubeconfig(kubeconfigPath);
  await bootstrap(server, authorization, network(), `${authority.cert}${auth.clientCa ?? ''}`);
  if (storage.store.isShared) repairLater(server.loopback, scopedClock(clock, signal), log);
  if (origin?.dump) await (await import('./load-dump.ts')).loadDump(server, origin.dump, settings.warn);
  else keepBasics(server, network);
  listener.open();
  if (!apiOnly) await manager?.retireNodes(client, nodes, before ?? 0);
  await crew.start();
  const controls = testControls(usersClient, clock, crew);
  const { settled } = controls;
  const skipping = clock instanceof SkippingClock ? clock : undefined;
  const saveIdentity = async (): Promise<void> =>
    storage.saveIdentity?.({
      authority,
      admin,
      tokenKey,
      port: listener.port,
      nodes,
      clockLead: skipping?.lead || undefined,
    });
  await saveIdentity();
  if (skipping) skipping.beforeSkip = saveIdentity;
  await (earlier?.nodes === undefined ? settled() : undefined);
  await applyManifests(client, settings.manifests ?? [], settled, settings.progress);

  ready = true;
  await writeKubeconfig(kubeconfigPath, kubeconfig);
  return {
    url,
    kubeconfig,
    kubeconfigPath,
    client: usersClient,
    onWarning(hear) {
      warningListeners.add(hear);
      return () => void warningListeners.delete(hear);
    },
    ...controls,
    faults: {
      add: (spec) => server.faults.add(spec),
      list: () => server.faults.list(),
      remove: (id) => server.faults.remove(id),
      clear: () => server.faults.clear(),
    },
    kubeconfigFor: (user) => userKubeconfig(url, rootCa, authority, user),
    snapshot: async () => snapshotOf(snapshots.take()),
    restore: async (from) => snapshots.restore(await (await import('./origin.ts')).readImage(from)),
    fork: async () => assembleCluster(forkSettings(settings, snapshots.take(), { authority, admin, tokenKey, nodes })),
  };
}

/** The only place that constructs a cluster's parts and connects them. If it fails, it leaves nothing running. */
export async function assembleCluster(settings: Settings): Promise<Cluster> {
  const cleanUps: (() => unknown)[] = [];
  const stop = lazy(async () => {
    const failures: unknown[] = [];
    for (const cleanUp of cleanUps.reverse()) await (async () => cleanUp())().catch((error) => failures.push(error));
    if (failures.length) throw failures[0];
  });
  try {
    return {
      ...(await start(await withOrigin(settings), (cleanUp) => cleanUps.push(cleanUp))),
      stop,
      [Symbol.asyncDispose]: stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
