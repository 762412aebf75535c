import https from 'node:https';
import tls from 'node:tls';
import type { Service } from '../../api/generated/core-v1.ts';
import { quote } from '../../api/go-format.ts';
import { type Address, mappedAddress, type ServiceMap } from '../../api/service-map.ts';
import { lazy } from '../../base/lazy.ts';
import type { Store } from '../../storage/store.ts';
import type { ApiServer } from '../server.ts';
import { chooseBackend } from './live-pods.ts';

export interface ServiceRef {
  namespace: string;
  name: string;
  port?: number;
}

/** How the API server reaches webhooks and aggregated APIs. */
export interface Dialer {
  /** Its connections close when the cluster stops. */
  agent(): https.Agent;
  isMapped(service: Required<ServiceRef>): boolean;
  /** Where to connect for a Service, and the name that its certificate must have. `advice` ends the error if no pod serves it. */
  resolve(service: ServiceRef, advice?: string): Promise<Address & { servername: string }>;
}

/** A bundle may hold the server's own certificate and not its CA's. */
export const trusting = (caBundle: string | null | undefined): https.RequestOptions =>
  caBundle ? ({ ca: Buffer.from(caBundle, 'base64'), allowPartialTrustChain: true } as https.RequestOptions) : {};

/** Go takes no notice of a certificate's Common Name. */
function checkAlternativeNames(host: string, certificate: tls.PeerCertificate): Error | undefined {
  const error = tls.checkServerIdentity(host, { ...certificate, subject: {} as tls.Certificate });
  return error && Object.assign(error, { cert: certificate });
}

export function createDialer(store: Store, map: ServiceMap, server: () => ApiServer, signal: AbortSignal): Dialer {
  const agent = lazy(() => {
    const pool = new https.Agent({ keepAlive: true, checkServerIdentity: checkAlternativeNames });
    signal.addEventListener('abort', () => pool.destroy());
    return pool;
  });

  async function resolve(
    { namespace, name, port = 443 }: ServiceRef,
    advice = '',
  ): Promise<Address & { servername: string }> {
    const servername = `${name}.${namespace}.svc`;
    const mapped = mappedAddress(map, namespace, name, port);
    if (mapped) return { ...mapped, servername };
    const service = (await store.get('services/specs', `${namespace}/${name}`)) as Service | undefined;
    if (!service) throw new Error(`service ${quote(name)} not found`);
    const { spec } = service;
    if (spec.type === 'ExternalName') return { host: spec.externalName ?? '', port, servername };
    if (spec.clusterIP === 'None') throw new Error('cannot route to service with ClusterIP "None"');
    const served = spec.ports?.find((each) => each.port === port);
    if (!served) throw new Error(`no service port ${port} found for service ${quote(name)}`);
    const backend = await chooseBackend(server(), service, served.name);
    if (typeof backend === 'object') return { ...backend, servername };
    // Nothing is behind a cluster IP here, and on this machine's network the address may be somebody else's.
    const hint = `no pod really serves this Service: map it to a local address with --map-service ${namespace}/${name}=127.0.0.1:PORT or the mapServices option`;
    throw new Error(`dial tcp ${spec.clusterIP}:${port}: connect: connection refused (${hint}${advice})`);
  }
  return {
    agent,
    resolve,
    isMapped: ({ namespace, name, port }) => Boolean(mappedAddress(map, namespace, name, port)),
  };
}
