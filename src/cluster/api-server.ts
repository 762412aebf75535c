import { setMaxListeners } from 'node:events';
import { admissionSteps } from '../admission/index.ts';
import { selectSteps } from '../admission/selection.ts';
import { DEFAULT_RELEASE } from '../api/releases/index.ts';
import { Aggregator } from '../apiserver/aggregation/aggregator.ts';
import { FaultInjector, type FaultInjectorParts } from '../apiserver/faults/injector.ts';
import { FlowControl } from '../apiserver/flow/flow-control.ts';
import { LOOPBACK_USER } from '../apiserver/local-call.ts';
import { localClient } from '../apiserver/local-client.ts';
import { Monitor } from '../apiserver/observe/monitor.ts';
import { createDialer } from '../apiserver/outbound/dialer.ts';
import { webhookCaller } from '../apiserver/outbound/webhooks.ts';
import { standardFilters } from '../apiserver/pipeline/filters.ts';
import { Pipeline } from '../apiserver/pipeline/pipeline.ts';
import type { ApiServer } from '../apiserver/server.ts';
import { createAuthenticator } from '../auth/authenticator.ts';
import type { Authorization } from '../auth/authorizer.ts';
import type { AuthSettings } from '../auth/settings.ts';
import { createTokens } from '../auth/tokens/index.ts';
import { useRecorder } from '../auth/tokens/tracking.ts';
import { lazy } from '../base/lazy.ts';
import type { Client } from '../client/client.ts';
import { Catalog } from '../registry/catalog.ts';
import { inRelease } from '../registry/resource.ts';
import type { Components } from '../resources/core/component-status.ts';
import { builtInResources, type ResourceSettings } from '../resources/index.ts';
import { metricsResources } from '../resources/metrics/metrics.ts';
import type { Store } from '../storage/store.ts';
import type { Settings } from './settings.ts';

export type ServerParts = Pick<
  ApiServer,
  'clock' | 'random' | 'log' | 'signal' | 'isReady' | 'latencyMs' | 'auditor' | 'nodes' | 'proxyAuthority'
> & {
  effectOf: FaultInjectorParts['effectOf'];
  servesMetrics: boolean;
  withPrerelease: ResourceSettings['withPrerelease'];
  componentStatuses: Components;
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
  withPrerelease,
  componentStatuses: components,
  auth,
  tokenKey,
  authorization,
  effectOf,
  ...parts
}: ServerParts): ApiServer {
  // Every in-process watch listens for the end.
  setMaxListeners(0, parts.signal);
  const dialer = createDialer(store, settings.mapServices ?? {}, () => server, parts.signal);
  const caller = webhookCaller(dialer, parts.signal, settings.allowWebhooks);
  const { release = DEFAULT_RELEASE } = settings;
  const registry = {
    release,
    store,
    catalog: new Catalog((catalog) => [
      ...builtInResources({ ...settings, release, serviceCidrs, store, catalog, caller, components, withPrerelease }),
      ...(servesMetrics
        ? metricsResources(parts.nodes).map((each) => ({ ...inRelease(release, each), served: true }))
        : []),
    ]),
    admission: [...selectSteps(admissionSteps({ caller, log: parts.log }, release), settings), authorization.guard],
  };
  const loopback = lazy(() => privilegedClient(server, LOOPBACK_USER, 'kube-apiserver'));
  const tokens = createTokens(store, parts.clock, tokenKey, auth, useRecorder(loopback, parts.clock, parts.log));
  const aggregator = lazy(() => new Aggregator(server, dialer));
  const server: ApiServer = {
    ...parts,
    registry,
    pipeline: new Pipeline(),
    administration: new Map(),
    flow: new FlowControl(registry, settings.seats),
    monitor: new Monitor(registry, parts.log),
    faults: new FaultInjector({ ...parts, effectOf }),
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
  server.pipeline.use(...standardFilters(server));
  return server;
}
