import type { Client } from '../client.ts';
import type { Access } from './access.ts';
import { Discovery } from './discovery.ts';
import { resourceClient } from './resource-client.ts';
import { type HttpRequest, Transport } from './transport.ts';

/** An API server that is reached over HTTP. */
export interface RemoteApi {
  /** `agent`, such as `kubelet`, is the default field manager. */
  clientFor(agent: string): Client;
  /** The JSON at any path. */
  read(path: string, query?: HttpRequest['query']): Promise<unknown>;
}

/** Connects on first use, and disconnects when `signal` aborts. */
export function remoteApi(access: Access, signal: AbortSignal): RemoteApi {
  const transport = new Transport(access, signal);
  const discovery = new Discovery(transport);
  return {
    clientFor: (agent) => ({
      resource: (apiVersion: string, kind: string) =>
        resourceClient({ transport, discovery, agent, apiVersion, kind }) as never,
      discover: (onUnavailable) => discovery.all(onUnavailable),
    }),
    read: (path, query) => transport.call({ method: 'GET', path, query }),
  };
}
