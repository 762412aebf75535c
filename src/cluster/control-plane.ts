import { setMaxListeners } from 'node:events';
import { admissionSteps } from '../admission/index.ts';
import { handleExchange } from '../apiserver/handler.ts';
import { type Listener, listen } from '../apiserver/http/listener.ts';
import { LOOPBACK_USER, localClient } from '../apiserver/local-client.ts';
import type { ApiServer } from '../apiserver/server.ts';
import { certificateAuthenticator } from '../auth/authenticator.ts';
import { groupAuthorizer } from '../auth/authorizer.ts';
import { lazy } from '../base/lazy.ts';
import { messageOf } from '../base/log.ts';
import type { Client } from '../client/client.ts';
import { issueServingCertificate, type KeyPair } from '../pki/certificates.ts';
import { Catalog } from '../registry/catalog.ts';
import { builtInResources } from '../resources/index.ts';
import type { Store } from '../storage/store.ts';

export const HOST = '127.0.0.1';
const SERVING_NAMES = [
  HOST,
  'localhost',
  'kubernetes',
  'kubernetes.default',
  'kubernetes.default.svc',
  'kubernetes.default.svc.cluster.local',
];

type Parts = Pick<ApiServer, 'clock' | 'log' | 'signal' | 'isReady'> & {
  store: Store;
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

export function createApiServer({ store, serviceCidrs, ...parts }: Parts): ApiServer {
  // Every in-process watch listens for the end.
  setMaxListeners(0, parts.signal);
  const registry = {
    store,
    catalog: new Catalog((catalog) => builtInResources({ serviceCidrs, catalog })),
    admission: admissionSteps(),
  };
  const loopback = lazy(() => privilegedClient(server, LOOPBACK_USER, 'kube-apiserver'));
  const server: ApiServer = {
    ...parts,
    registry,
    authenticator: certificateAuthenticator,
    authorizer: groupAuthorizer,
    get loopback() {
      return loopback();
    },
  };
  return server;
}

/** Listens on the first of `ports` that is free. */
export async function serveApi(server: ApiServer, authority: KeyPair, ports: readonly number[]): Promise<Listener> {
  const serving = issueServingCertificate(authority, 'kube-apiserver', SERVING_NAMES);
  for (let index = 0; ; index++) {
    const port = ports[index] ?? 0;
    try {
      return await listen({ host: HOST, port, serving, clientCa: authority.cert }, (exchange) =>
        handleExchange(server, exchange),
      );
    } catch (cause) {
      if (index + 1 < ports.length) continue;
      const why =
        (cause as NodeJS.ErrnoException).code === 'EADDRINUSE' ? 'the port is already in use' : messageOf(cause);
      throw new Error(`cannot listen on ${HOST}:${port}: ${why}`, { cause });
    }
  }
}
