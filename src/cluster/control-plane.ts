import { setMaxListeners } from 'node:events';
import { admissionSteps } from '../admission/index.ts';
import { selectSteps } from '../admission/selection.ts';
import { Aggregator } from '../apiserver/aggregation/aggregator.ts';
import { Stage, type StageParts } from '../apiserver/faults/stage.ts';
import { FlowControl } from '../apiserver/flow/flow-control.ts';
import { handleExchange } from '../apiserver/handler.ts';
import type { Exchange } from '../apiserver/http/exchange.ts';
import { type Listener, listen } from '../apiserver/http/listener.ts';
import { LOOPBACK_USER } from '../apiserver/local-call.ts';
import { localClient } from '../apiserver/local-client.ts';
import { Monitor } from '../apiserver/observe/monitor.ts';
import { createDialer } from '../apiserver/outbound/dialer.ts';
import { webhookCaller } from '../apiserver/outbound/webhooks.ts';
import type { ApiServer } from '../apiserver/server.ts';
import { createAuthenticator } from '../auth/authenticator.ts';
import type { Authorization } from '../auth/authorizer.ts';
import type { AuthSettings } from '../auth/settings.ts';
import { createTokens } from '../auth/tokens/index.ts';
import { useRecorder } from '../auth/tokens/tracking.ts';
import { lazy } from '../base/lazy.ts';
import { messageOf } from '../base/log.ts';
import type { Client } from '../client/client.ts';
import { issueServingCertificate, type KeyPair } from '../pki/certificates.ts';
import { Catalog } from '../registry/catalog.ts';
import type { Components } from '../resources/core/component-status.ts';
import { builtInResources } from '../resources/index.ts';
import { metricsResources } from '../resources/metrics/metrics.ts';
import type { Store } from '../storage/store.ts';
import { servingNames } from './serving-names.ts';
import type { Settings } from './settings.ts';

type Parts = Pick<
  ApiServer,
  'clock' | 'log' | 'signal' | 'isReady' | 'latencyMs' | 'auditor' | 'nodes' | 'proxyAuthority' | 'snapshots'
> & {
  effectOf: StageParts['effectOf'];
  servesMetrics: boolean;
  components: Components;
  settings: Settings;
  store: Store;
  auth: AuthSettings;
  authorization: Authorization;
  tokenKey: string;
  serviceCidrs: readonly string[];
};

/** An in-process client with every permission. `agent` is its field manager. */
export function privilegedClient(
  server: ApiServer,
  name: string,
  agent: string,
  warn: (text: string) => void = () => {},
): Client {
  return localClient(server, { user: { name, groups: ['system:masters', 'system:authenticated'] }, agent, warn });
}

export function createApiServer({
  store,
  serviceCidrs,
  settings,
  servesMetrics,
  components,
  auth,
  tokenKey,
  authorization,
  effectOf,
  ...parts
}: Parts): ApiServer {
  // Every in-process watch listens for the end.
  setMaxListeners(0, parts.signal);
  const dialer = createDialer(store, settings.mapServices ?? {}, () => server, parts.signal);
  const caller = webhookCaller(dialer, parts.signal);
  const registry = {
    store,
    catalog: new Catalog((catalog) => [
      ...builtInResources({ ...settings, serviceCidrs, store, catalog, caller, components }),
      ...(servesMetrics ? metricsResources(parts.nodes) : []),
    ]),
    admission: [...selectSteps(admissionSteps({ caller, log: parts.log }), settings), authorization.guard],
  };
  const loopback = lazy(() => privilegedClient(server, LOOPBACK_USER, 'kube-apiserver'));
  const tokens = createTokens(store, parts.clock, tokenKey, auth, useRecorder(loopback, parts.clock, parts.log));
  const aggregator = lazy(() => new Aggregator(server, dialer));
  const server: ApiServer = {
    ...parts,
    registry,
    flow: new FlowControl(registry, settings.seats),
    monitor: new Monitor(registry, parts.log),
    faults: new Stage({ ...parts, effectOf }),
    tokens,
    authenticator: createAuthenticator(tokens, auth.anonymous),
    authorizer: authorization.authorizer,
    get aggregator() {
      return aggregator();
    },
    get loopback() {
      return loopback();
    },
  };
  return server;
}

export interface Endpoint {
  authority: KeyPair;
  /** In place of a certificate from `authority`. */
  serving?: KeyPair;
  /** Trusted for client certificates, as `authority` is. */
  clientCa?: string;
  host: string;
  /** The first of these that is free is used. */
  ports: readonly number[];
  serviceCidrs: readonly string[];
}

/** Listens, and holds requests back until `open` is called, since a server that is still starting gives wrong answers. */
export async function serveApi(server: ApiServer, endpoint: Endpoint): Promise<Listener & { open(): void }> {
  const {
    authority,
    host,
    ports,
    serving = issueServingCertificate(authority, 'kube-apiserver', servingNames(host, endpoint.serviceCidrs)),
  } = endpoint;
  const clientCa = `${authority.cert}\n${endpoint.clientCa ?? ''}`;
  let held: Exchange[] | undefined = [];
  const handle = (exchange: Exchange): unknown => held?.push(exchange) ?? handleExchange(server, exchange);
  const open = (): void => {
    const waiting = held ?? [];
    held = undefined;
    for (const exchange of waiting) handle(exchange);
  };
  for (let index = 0; ; index++) {
    const port = ports[index] ?? 0;
    try {
      return { ...(await listen({ host, port, serving, clientCa }, handle)), open };
    } catch (cause) {
      if (index + 1 < ports.length) continue;
      const why =
        (cause as NodeJS.ErrnoException).code === 'EADDRINUSE' ? 'the port is already in use' : messageOf(cause);
      throw new Error(`cannot listen on ${host}:${port}: ${why}`, { cause });
    }
  }
}
