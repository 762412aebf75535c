import { DEFAULT_RELEASE } from '../api/releases/index.ts';
import { StatusError } from '../api/status.ts';
import type { ApiServer } from '../apiserver/server.ts';
import { type Authorization, openAuthorization } from '../auth/authorizer.ts';
import type { Clock } from '../base/clock.ts';
import { lazy } from '../base/lazy.ts';
import { silentLog } from '../base/log.ts';
import { Random } from '../base/random.ts';
import { issueClientCertificate } from '../pki/certificates.ts';
import { loadPrerelease } from '../resources/index.ts';
import { paced } from '../storage/paced.ts';
import { type StallableStore, stallable } from '../storage/stallable.ts';
import { createApiServer, type ServerParts } from './api-server.ts';
import type { Components } from './components.ts';
import { type Endpoint, openEndpoint } from './endpoint.ts';
import { newCredentials } from './identity.ts';
import type { ServiceNetwork } from './kubernetes-service.ts';
import { hasHostProcesses } from './real-pods.ts';
import { advertisedAddress, HOST } from './serving-names.ts';
import { authSettingsOf, type Settings, type Storage } from './settings.ts';
import type { Defer } from './storage.ts';

const SERVICE_CIDR = '10.96.0.0/16';
/** Host processes can reach a Service only at a loopback address. */
const LOOPBACK_SERVICE_CIDR = '127.96.0.0/16';

/** An API server that listens, and has yet to be bootstrapped and opened. */
export interface ControlPlane {
  server: ApiServer;
  store: StallableStore;
  endpoint: Endpoint;
  authorization: Authorization;
  credentials: ReturnType<typeof newCredentials>;
  /** What signs the certificates of the clients that it trusts. */
  clientCa: string;
  network(): ServiceNetwork;
}

export interface ControlPlaneParts extends Pick<ServerParts, 'isReady' | 'servesMetrics' | 'componentStatuses'> {
  storage: Storage;
  clock: Clock;
  components: Components;
}

function nodeApis({ origin }: Settings, components: Components, plane: () => ControlPlane): ApiServer['nodes'] {
  const kubeletClient = lazy(() =>
    issueClientCertificate(plane().credentials.authority, {
      commonName: 'kube-apiserver-kubelet-client',
      organizations: ['system:masters'],
    }),
  );
  return async (name) => {
    if (origin?.dump) throw new StatusError(503, 'ServiceUnavailable', 'this cluster is a dump: its nodes are gone');
    return (
      components.node(name) ??
      (await import('../apiserver/outbound/kubelet.ts')).remoteNode(plane().server.loopback, name, kubeletClient())
    );
  };
}

export async function openControlPlane(
  settings: Settings,
  { storage, components, ...parts }: ControlPlaneParts,
  defer: Defer,
): Promise<ControlPlane> {
  const { auditPolicyFile, auditLogPath, bind: host = HOST, serving, port, latencyMs = 0, log = silentLog } = settings;
  const { serviceCidrs = [hasHostProcesses(settings) ? LOOPBACK_SERVICE_CIDR : SERVICE_CIDR] } = settings;
  const store = stallable(latencyMs ? paced(storage.store, latencyMs) : storage.store);
  const auditor =
    auditPolicyFile && auditLogPath
      ? await (await import('./audit-log.ts')).openAuditLog(auditPolicyFile, auditLogPath, log, settings.stdout)
      : undefined;
  defer(() => auditor?.close());

  const earlier = storage.identity;
  const { authority, admin, tokenKey } = earlier ?? newCredentials();
  const auth = authSettingsOf(settings);
  const ports = port === undefined && earlier?.port ? [earlier.port, 0] : [port ?? 0];
  const endpoint = await openEndpoint({ authority, serving, clientCa: auth.clientCa, host, ports, serviceCidrs, log });
  defer(endpoint.close);
  const stopper = new AbortController();
  defer(() => stopper.abort());

  const authorization = await openAuthorization(store, settings.release ?? DEFAULT_RELEASE, auth.authorizationModes);
  const server: ApiServer = createApiServer({
    random: new Random(settings.seed, storage.epoch),
    ...parts,
    auth,
    authorization,
    withPrerelease: await loadPrerelease(settings.release ?? DEFAULT_RELEASE),
    tokenKey,
    store,
    serviceCidrs,
    settings,
    auditor,
    log,
    signal: stopper.signal,
    latencyMs,
    proxyAuthority: earlier?.frontProxy,
    nodes: nodeApis(settings, components, () => plane),
    effectOf: async (spec) =>
      (await import('./fault-effects.ts')).effectOf(spec, { store, endpoint, components, client: server.loopback }),
  });
  const plane: ControlPlane = {
    server,
    store,
    endpoint,
    authorization,
    credentials: { authority, admin, tokenKey },
    clientCa: `${authority.cert}${auth.clientCa ?? ''}`,
    network: () => ({
      serviceCidrs,
      port: endpoint.port,
      address:
        settings.publishesEndpoints === false ? undefined : (settings.advertiseAddress ?? advertisedAddress(host)),
      now: parts.clock.now(),
      isShared: storage.store.isShared,
    }),
  };
  return plane;
}
