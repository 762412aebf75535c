import https from 'node:https';
import type { Service } from '../../api/generated/core-v1.ts';
import { quote } from '../../api/go-format.ts';
import { type Address, mappedAddress, type ServiceMap } from '../../api/service-map.ts';
import { lazy } from '../../base/lazy.ts';
import { messageOf } from '../../base/log.ts';
import type { Store } from '../../storage/store.ts';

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
  /** Where to connect for a Service, and the name that its certificate must have. */
  resolve(service: ServiceRef): Promise<Address & { servername: string }>;
}

const UNKNOWN_AUTHORITY = /^(UNABLE_TO_(VERIFY|GET_ISSUER)|DEPTH_ZERO_SELF_SIGNED|SELF_SIGNED|CERT_SIGNATURE)/;

/** Says what went wrong with a connection as Go does, since people and tools search logs for those words. */
export function networkProblem(error: unknown): string {
  const {
    code = '',
    address,
    port,
    host,
    hostname,
  } = error as NodeJS.ErrnoException & Record<string, string | undefined>;
  const unverified = 'tls: failed to verify certificate: x509:';
  if (code === 'ECONNREFUSED')
    return `dial tcp ${address ? `${address}:${port}` : 'localhost'}: connect: connection refused`;
  if (code === 'ENOTFOUND' || code === 'EAI_AGAIN') return `dial tcp: lookup ${hostname}: no such host`;
  if (code === 'ECONNRESET') return 'EOF';
  if (code === 'ABORT_ERR') return 'context deadline exceeded';
  if (code === 'EPROTO') return 'http: server gave HTTP response to HTTPS client';
  if (code === 'CERT_HAS_EXPIRED' || code === 'CERT_NOT_YET_VALID')
    return `${unverified} certificate has expired or is not yet valid`;
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') {
    const names = (error as { cert: { subjectaltname?: string } }).cert.subjectaltname?.match(/(?<=DNS:)[^,]+/g);
    return `${unverified} certificate is ${names ? `valid for ${names.join(', ')}, not` : 'not valid for'} ${host}`;
  }
  return UNKNOWN_AUTHORITY.test(code) ? `${unverified} certificate signed by unknown authority` : messageOf(error);
}

/** A bundle may hold the server's own certificate and not its CA's. */
export const trusting = (caBundle: string | null | undefined): https.RequestOptions =>
  caBundle ? ({ ca: Buffer.from(caBundle, 'base64'), allowPartialTrustChain: true } as https.RequestOptions) : {};

export function createDialer(store: Store, map: ServiceMap, signal: AbortSignal): Dialer {
  const agent = lazy(() => {
    const pool = new https.Agent({ keepAlive: true });
    signal.addEventListener('abort', () => pool.destroy());
    return pool;
  });

  async function resolve({ namespace, name, port = 443 }: ServiceRef): Promise<Address & { servername: string }> {
    const servername = `${name}.${namespace}.svc`;
    const mapped = mappedAddress(map, namespace, name, port);
    if (mapped) return { ...mapped, servername };
    const { spec } = ((await store.get('services/specs', `${namespace}/${name}`)) ?? {}) as Partial<Service>;
    if (!spec) throw new Error(`service ${quote(name)} not found`);
    if (spec.type === 'ExternalName') return { host: spec.externalName ?? '', port, servername };
    if (spec.clusterIP === 'None') throw new Error('cannot route to service with ClusterIP "None"');
    if (!spec.ports?.some((each) => each.port === port))
      throw new Error(`no service port ${port} found for service ${quote(name)}`);
    // Nothing is behind a cluster IP here, and on this machine's network the address may be somebody else's.
    const hint = `simulated pods serve nothing: map this Service to a local address with --map-service ${namespace}/${name}=127.0.0.1:PORT or the mapServices option`;
    throw new Error(`dial tcp ${spec.clusterIP}:${port}: connect: connection refused (${hint})`);
  }
  return {
    agent,
    resolve,
    isMapped: ({ namespace, name, port }) => Boolean(mappedAddress(map, namespace, name, port)),
  };
}
