import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { ApiServer } from '../apiserver/server.ts';
import { openAuthorization } from '../auth/authorizer.ts';
import { lazy } from '../base/lazy.ts';
import { silentLog } from '../base/log.ts';
import { SkippingClock } from '../base/skipping-clock.ts';
import type { Client } from '../client/client.ts';
import type { RemoteApi } from '../client/http/index.ts';
import { issueClientCertificate } from '../pki/certificates.ts';
import { ensureFlowControl } from '../resources/flowcontrol/defaults.ts';
import { readRules } from '../runtime/simulated/outcome.ts';
import { openDataDirectory } from '../storage/disk/data-directory.ts';
import { LocalStore } from '../storage/local-store.ts';
import { applyManifests } from './apply-manifests.ts';
import { bootstrap } from './bootstrap.ts';
import type { Cluster } from './cluster.ts';
import { createApiServer, HOST, isWildcard, privilegedClient, serveApi } from './control-plane.ts';
import { newCredentials, parseIdentity } from './identity.ts';
import { clearKubeconfig, kubeconfigText, userKubeconfig, writeKubeconfig } from './kubeconfig.ts';
import { authSettingsOf, type Settings } from './settings.ts';
import { testControls } from './test-controls.ts';
import type { Workers } from './workers.ts';

type Defer = (cleanUp: () => unknown) => void;

const SERVICE_CIDR = '10.96.0.0/16';
/** Host processes can reach a Service only at a loopback address. */
const LOOPBACK_SERVICE_CIDR = '127.96.0.0/16';

async function start(settings: Settings, defer: Defer): Promise<Omit<Cluster, 'stop' | typeof Symbol.asyncDispose>> {
  const {
    clock = new SkippingClock(),
    log = silentLog,
    serviceCidrs = [settings.runtime === 'process' ? LOOPBACK_SERVICE_CIDR : SERVICE_CIDR],
    apiOnly,
    freeze,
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

  const directory = dataDir === undefined ? undefined : await openDataDirectory(dataDir, parseIdentity, log);
  defer(() => directory?.unlock());
  const store = new LocalStore({ clock, journal: directory?.journal, freeze });
  defer(() => store.close());

  const { auditPolicyFile, auditLogPath, bind: host = HOST, serving } = settings;
  const auditor =
    auditPolicyFile && auditLogPath
      ? await (await import('./audit-log.ts')).openAuditLog(auditPolicyFile, auditLogPath, log)
      : undefined;
  defer(() => auditor?.close());

  const stopping = new AbortController();
  const { signal } = stopping;
  let ready = false;
  let workers: Workers | undefined;
  const earlier = directory?.identity;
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
    mapServices: settings.mapServices,
    plugins: settings,
    auditor,
    clock,
    log,
    signal,
    isReady: () => ready,
    servesMetrics: chosen.has(manager?.METRICS_SERVER ?? ''),
    nodes: async (name) =>
      workers?.nodes.get(name) ??
      (await import('../apiserver/outbound/kubelet.ts')).remoteNode(server.loopback, name, kubeletClient()),
  });
  const ports = settings.port === undefined && earlier ? [earlier.port, 0] : [settings.port ?? 0];
  const listener = await serveApi(server, { authority, serving, clientCa: auth.clientCa, host, ports, serviceCidrs });
  defer(listener.close);
  defer(async () => {
    stopping.abort();
    await Promise.all([...(workers?.nodes.values() ?? [])].map((node) => node.close(settings.dataDir === undefined)));
  });
  await clearKubeconfig(kubeconfigPath);

  const client = privilegedClient(server, 'admin', 'coracle', settings.warn);
  // With no nodes to run, the number is kept for a later start.
  const nodes = (apiOnly ? undefined : settings.nodes) ?? (settings.runtime === 'cri' ? 1 : earlier?.nodes) ?? 1;
  await Promise.all([
    bootstrap(server.loopback, { serviceCidrs, port: listener.port, now: clock.now() }),
    authorization.bootstrap(clock.now()),
    ensureFlowControl(store, clock.now()),
    server.aggregator.start(`${authority.cert}${auth.clientCa ?? ''}`),
  ]);
  await Promise.all(
    server.registry.catalog.all.map((resource) => resource.start?.({ client: server.loopback, now: clock.now() })),
  );
  listener.open();

  const rootCa = (serving ?? authority).cert;
  const apiServer = { host: isWildcard(host) ? HOST : host, port: listener.port };
  const url = `https://${apiServer.host.includes(':') ? `[${host}]` : apiServer.host}:${listener.port}`;
  const kubeconfig = kubeconfigText(url, rootCa, admin);
  const overHttp = lazy(async () =>
    (await import('../client/http/index.ts')).remoteApi({ server: url, ca: rootCa, ...admin }, signal),
  );
  const read: RemoteApi['read'] = async (...request) => (await overHttp()).read(...request);
  const clientFor = (component: string): Client => privilegedClient(server, `system:${component}`, component);
  if (!apiOnly) await manager?.retireNodes(client, nodes, earlier?.nodes ?? 0);
  const parts = { clientFor, read, clock, log, signal, rootCa, authority, secretToken: server.tokens.issueForSecret };
  const { runtime, criEndpoint, images } = settings;
  const nodeOptions = {
    runtime,
    criEndpoint,
    images,
    rules,
    apiServer,
    directory: () => path.resolve(dataDir ?? scratch(), 'nodes'),
  };
  const address = /^(127\.|0\.|.*:)/.test(host) ? undefined : host;
  workers = await manager?.startWorkers(parts, { chosen, nodes: apiOnly ? 0 : nodes, address, ...nodeOptions });
  const controls = testControls(client, clock, workers);
  const { settled } = controls;
  await directory?.saveIdentity({ authority, admin, tokenKey, port: listener.port, nodes });
  await (earlier ? undefined : settled());
  await applyManifests(client, settings.manifests ?? [], settled);

  ready = true;
  await writeKubeconfig(kubeconfigPath, kubeconfig);
  return {
    url,
    kubeconfig,
    kubeconfigPath,
    client,
    ...controls,
    kubeconfigFor: (user) => userKubeconfig(url, rootCa, authority, user),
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
    return { ...(await start(settings, (cleanUp) => cleanUps.push(cleanUp))), stop, [Symbol.asyncDispose]: stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
