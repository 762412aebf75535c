import { handleExchange } from '../apiserver/handler.ts';
import type { Exchange } from '../apiserver/http/exchange.ts';
import { type Listener, listen } from '../apiserver/http/listener.ts';
import type { ApiServer } from '../apiserver/server.ts';
import { type Log, messageOf } from '../base/log.ts';
import { issueServingCertificate, type KeyPair } from '../pki/certificates.ts';
import { HOST, isWildcard, servingNames } from './serving-names.ts';

export interface EndpointOptions {
  authority: KeyPair;
  /** In place of a certificate from `authority`. */
  serving?: KeyPair;
  /** Trusted for client certificates, as `authority` is. */
  clientCa?: string;
  host: string;
  /** The first of these that is free is used. */
  ports: readonly number[];
  serviceCidrs: readonly string[];
  log: Log;
}

/** Where the API is served. */
export interface Endpoint extends Listener {
  /** Where this machine reaches it. */
  host: string;
  url: string;
  /** What verifies its certificate. */
  rootCa: string;
  /** Requests are held back until this is called, since a server that is still starting gives wrong answers. */
  open(server: ApiServer): void;
}

export async function openEndpoint(options: EndpointOptions): Promise<Endpoint> {
  const { authority, host, ports, serviceCidrs, log } = options;
  const serving =
    options.serving ?? issueServingCertificate(authority, 'kube-apiserver', servingNames(host, serviceCidrs));
  const clientCa = `${authority.cert}\n${options.clientCa ?? ''}`;
  const held: Exchange[] = [];
  let opened: ApiServer | undefined;
  const handle = (exchange: Exchange): unknown => (opened ? handleExchange(opened, exchange) : held.push(exchange));
  const open = (server: ApiServer): void => {
    opened = server;
    for (const exchange of held.splice(0)) handle(exchange);
  };
  const reachable = isWildcard(host) ? HOST : host;
  for (let index = 0; ; index++) {
    const port = ports[index] ?? 0;
    try {
      const listener = await listen({ host, port, serving, clientCa, log }, handle);
      const url = `https://${reachable.includes(':') ? `[${reachable}]` : reachable}:${listener.port}`;
      return { ...listener, host: reachable, url, rootCa: (options.serving ?? authority).cert, open };
    } catch (cause) {
      if (index + 1 < ports.length) continue;
      const why =
        (cause as NodeJS.ErrnoException).code === 'EADDRINUSE' ? 'the port is already in use' : messageOf(cause);
      throw new Error(`cannot listen on ${host}:${port}: ${why}`, { cause });
    }
  }
}
