// The kubelet's API, for a node that is not in the API server's process.
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import type { TLSSocket } from 'node:tls';
import type { UserInfo } from '../api/generated/authentication-v1.ts';
import type { Pod } from '../api/generated/core-v1.ts';
import type { NodeApi } from '../api/node-api.ts';
import { StatusError, unauthorized } from '../api/status.ts';
import { messageOf } from '../base/log.ts';
import type { Client } from '../client/client.ts';
import type { KeyPair } from '../pki/certificates.ts';
import { commandServer } from '../streams/command.ts';
import { OpenConnections } from '../streams/open-connections.ts';
import { portForwardServer } from '../streams/port-forward.ts';
import type { Upgrade } from '../streams/upgrade.ts';

const DEADLINES = { handshakeTimeout: 30_000, headersTimeout: 30_000, connectionsCheckingInterval: 5000 };

const VERBS: Record<string, string> = { GET: 'get', HEAD: 'get', PUT: 'update', PATCH: 'patch', DELETE: 'delete' };

export interface ServerOptions {
  name: string;
  host: string;
  port: number;
  serving: KeyPair;
  /** Signs the certificates of those who may call. */
  clientCa: string;
  client: Client;
  /** Undefined until the agent has started. */
  api(): NodeApi | undefined;
  pod(key: string): Pod | undefined;
  signal: AbortSignal;
}

async function callerOf({ client }: ServerOptions, request: http.IncomingMessage): Promise<UserInfo> {
  const socket = request.socket as TLSSocket;
  const { subject } = socket.getPeerCertificate();
  // A resumed session counts as authorized even if it had no certificate.
  if (socket.authorized && subject) {
    const { CN, O = [] } = subject;
    return { username: String(CN), groups: [O, 'system:authenticated'].flat() };
  }
  const token = /^Bearer (.+)/i.exec(request.headers.authorization ?? '')?.[1];
  const review = token
    ? await client.resource('authentication.k8s.io/v1', 'TokenReview').create({ spec: { token } })
    : undefined;
  if (!review?.status.authenticated) throw unauthorized();
  return review.status.user;
}

/** The cluster's own rules decide. Running a command needs `create` on `nodes/proxy`, by whatever method it is asked. */
async function authorize(options: ServerOptions, request: http.IncomingMessage, route: string): Promise<void> {
  const { username: user, ...rest } = await callerOf(options, request);
  const verb = ['exec', 'attach', 'portForward'].includes(route) ? 'create' : (VERBS[request.method ?? ''] ?? 'create');
  const subresource = route === 'stats' ? 'stats' : 'proxy';
  const resourceAttributes = { verb, version: 'v1', resource: 'nodes', subresource, name: options.name };
  const { status } = await options.client
    .resource('authorization.k8s.io/v1', 'SubjectAccessReview')
    .create({ spec: { user, ...rest, resourceAttributes } });
  if (!status.allowed)
    throw new StatusError(
      403,
      'Forbidden',
      `Forbidden (user=${user}, verb=${verb}, resource=nodes, subresource(s)=[${subresource}])`,
    );
}

async function serve(
  options: ServerOptions,
  request: http.IncomingMessage,
  response: http.ServerResponse,
  signal: AbortSignal,
): Promise<void> {
  const { pathname, searchParams: query } = new URL(`https://node${request.url}`);
  const [, route = '', namespace, name, container = ''] = pathname.split('/');
  await authorize(options, request, route);
  const api = options.api();
  if (!api) throw new StatusError(503, 'ServiceUnavailable', 'the node is starting');
  if (!['containerLogs', 'exec', 'attach', 'portForward'].includes(route)) {
    const { code, headers, body } = await api.page({ method: request.method ?? 'GET', path: pathname }, signal);
    return pipeline(body, response.writeHead(code, headers));
  }
  const pod = options.pod(`${namespace}/${name}`);
  if (!pod) throw new StatusError(404, 'NotFound', 'pod does not exist');
  const flag = (key: string): boolean => ['1', 'true'].includes(query.get(key) ?? '');
  const number = (key: string): number | undefined =>
    /^\d+$/.test(query.get(key) ?? '') ? Number(query.get(key)) : undefined;
  const take: Upgrade['take'] = () => {
    response.detachSocket(request.socket);
    return request.socket;
  };
  if (route === 'containerLogs') {
    const since = Date.parse(query.get('sinceTime') ?? '') || Date.now() - (number('sinceSeconds') ?? Infinity) * 1000;
    const flags = { follow: flag('follow'), previous: flag('previous'), timestamps: flag('timestamps') };
    const log = await api.logs(
      pod,
      container,
      { ...flags, since, tailLines: number('tailLines'), limitBytes: number('limitBytes') },
      signal,
    );
    response.writeHead(200, { 'content-type': 'text/plain' }).flushHeaders();
    return pipeline(log, response);
  }
  if (route === 'portForward')
    return portForwardServer({ request, take }, query.getAll('port'))(await api.forward(pod, signal));
  const command = route === 'exec' ? query.getAll('command') : undefined;
  const streamOptions = {
    command,
    stdin: flag('input'),
    stdout: flag('output'),
    stderr: flag('error') && !flag('tty'),
    tty: flag('tty'),
  };
  return commandServer({ request, take }, streamOptions)(await api.command(pod, container, streamOptions, signal));
}

/** Resolves to the port. It serves until the signal aborts. */
export async function serveNode(options: ServerOptions): Promise<number> {
  const served = new WeakSet<object>();
  /** A connection carries one request. A client that sends another without waiting for the answer is cut off. */
  const isFirst = ({ socket }: http.IncomingMessage): boolean => {
    const isNew = !served.has(socket);
    if (isNew) served.add(socket.on('error', () => {}));
    else socket.destroy();
    return isNew;
  };
  const handle = (request: http.IncomingMessage, response: http.ServerResponse): void => {
    const over = new AbortController();
    request.socket.once('close', () => over.abort());
    response.shouldKeepAlive = false;
    serve(options, request, response, over.signal).catch((error) => {
      if (response.headersSent || !response.socket) request.socket.destroy();
      else response.writeHead(error instanceof StatusError ? error.code : 500).end(messageOf(error));
    });
  };
  const server = https.createServer(
    { ...options.serving, ...DEADLINES, ca: options.clientCa, requestCert: true, rejectUnauthorized: false },
    (request, response) => isFirst(request) && handle(request, response),
  );
  server.on('upgrade', (request, socket, head) => {
    if (!isFirst(request)) return;
    socket.unshift(head);
    const response = new http.ServerResponse(request);
    try {
      response.assignSocket(request.socket);
    } catch {
      // Node answers some malformed requests by itself, and such an answer still has the connection.
      return void socket.destroy();
    }
    handle(
      request,
      response.on('finish', () => request.socket.destroySoon()),
    );
  });
  const connections = new OpenConnections();
  server.on('connection', (socket: Socket) => connections.add(socket));
  options.signal.addEventListener('abort', () => connections.destroyAll());
  await once(server.listen({ host: options.host, port: options.port, signal: options.signal }), 'listening');
  // A connection that cannot be accepted, as when there are too many, is lost by itself.
  server.on('error', () => {});
  return (server.address() as AddressInfo).port;
}
