// The `proxy` subresources of pods, Services and nodes.
import http from 'node:http';
import https from 'node:https';
import type { Node, Pod, Service } from '../../api/generated/core-v1.ts';
import { networkProblem } from '../../api/network-problem.ts';
import type { Address } from '../../api/service-map.ts';
import { badRequest, notFound, StatusError } from '../../api/status.ts';
import { admitConnectUnchanged } from '../../registry/admit.ts';
import { find } from '../../registry/get.ts';
import { splice } from '../../streams/port-forward.ts';
import { endToEnd, framingOf } from '../http/forwarding.ts';
import { chooseBackend, liveAddress } from '../outbound/live-pods.ts';
import type { Reply } from '../reply.ts';
import type { ApiServer } from '../server.ts';
import type { Call } from '../verbs.ts';
import { passBack } from './proxy-answer.ts';
import type { Route } from './proxy-links.ts';

const NOT_FORWARDED = /^(impersonate-|(authorization|host|expect|content-length)$)/;
const KUBELET_PORT = 10_250;

const unavailable = (message: string): StatusError => new StatusError(503, 'ServiceUnavailable', message);
const NOT_LIVE = 'error trying to reach service: its pods are simulated or out of reach, so nothing answers';

async function podAddress(server: ApiServer, pod: Pod, port: string): Promise<Address> {
  if (!pod.status.podIP) throw badRequest('address not allowed');
  const host = await liveAddress(server, pod);
  if (!host) throw unavailable(NOT_LIVE);
  const declared = pod.spec.containers?.flatMap(({ ports = [] }) => ports)[0]?.containerPort;
  if (port && !(Number(port) > 0 && Number(port) < 65_536)) throw badRequest(`invalid port "${port}"`);
  return { host, port: Number(port) || (declared ?? 80) };
}

async function serviceAddress(server: ApiServer, service: Service, port: string, id: string): Promise<Address> {
  const chosen = service.spec.ports?.find((each) => String(each.port) === port || (each.name ?? '') === port);
  if (!chosen && /^\d+$/.test(port))
    throw unavailable(`no service port ${port} found for service "${service.metadata.name}"`);
  const backend = chosen && (await chooseBackend(server, service, chosen.name));
  if (backend === 'simulated') throw unavailable(NOT_LIVE);
  if (!backend) throw unavailable(`no endpoints available for service "${id}"`);
  return backend;
}

/** `path` is the one that is asked for behind the proxy. */
function forwardedHeaders({ exchange }: Reply, { prefix, front }: Route, path: string): http.OutgoingHttpHeaders {
  return {
    ...endToEnd(exchange.headers, (name) => NOT_FORWARDED.test(name)),
    ...(front && { host: front }),
    'x-forwarded-for': [exchange.headers['x-forwarded-for'] ?? [], exchange.peer.address ?? []].flat().join(', '),
    'x-forwarded-uri': `${prefix}${path.split('?')[0]}`,
  };
}

async function askNode(
  server: ApiServer,
  reply: Reply,
  node: Node,
  port: string,
  path: string,
  route: Route,
): Promise<void> {
  const { exchange } = reply;
  // With an upgrade, the right to read a node's pages would be the right to run commands in its pods.
  if (exchange.headers.upgrade)
    throw badRequest("a node's proxy takes no upgrades: use the pod's exec, attach or portforward");
  if (port && Number(port) !== (node.status.daemonEndpoints.kubeletEndpoint.Port || KUBELET_PORT))
    throw badRequest(`a node's proxy reaches only the kubelet's port, and not "${port}"`);
  const over = new AbortController();
  exchange.whenOver(() => over.abort());
  const framing = framingOf(exchange);
  const headers = { ...forwardedHeaders(reply, route, path), ...framing };
  const request = { method: exchange.method, path, headers, body: framing && exchange.input };
  try {
    await passBack(reply, await (await server.nodes(node.metadata.name ?? '')).page(request, over.signal), route);
  } finally {
    over.abort();
  }
}

function relay(reply: Reply, options: https.RequestOptions, route: Route): Promise<void> {
  const { exchange } = reply;
  const upgrade = exchange.upgrade?.();
  const headers = {
    ...forwardedHeaders(reply, route, options.path ?? ''),
    ...(upgrade ? { connection: 'Upgrade', upgrade: exchange.headers.upgrade } : framingOf(exchange)),
  };
  const fields = {
    ...options,
    method: exchange.method,
    headers,
    agent: false,
    servername: '',
    rejectUnauthorized: false,
  };
  const request = (options.protocol === 'https:' ? https : http).request(fields);
  if (upgrade) request.end();
  else exchange.input.pipe(request);
  return new Promise((resolve, reject) => {
    request.on('error', (error) => reject(unavailable(`error trying to reach service: ${networkProblem(error)}`)));
    exchange.whenOver(() => request.destroy());
    request.on('upgrade', ({ rawHeaders }, socket, head) => {
      const lines = rawHeaders.map((text, index) => (index % 2 ? `${text}\r\n` : `${text}: `));
      socket
        .on('error', () => {})
        .unshift(Buffer.concat([Buffer.from(`HTTP/1.1 101 Switching Protocols\r\n${lines.join('')}\r\n`), head]));
      resolve(upgrade ? splice(upgrade.take(), socket) : void socket.destroy());
    });
    request.on('response', (response) => {
      const page = { code: response.statusCode ?? 502, headers: response.headers, body: response };
      resolve(passBack(reply, page, route).finally(() => response.destroy()));
    });
  });
}

export async function serveProxy({ server, reply, request: open }: Call): Promise<void> {
  const request = open();
  const { resource, name: id } = request;
  const [, prefix = '', path = '', search = ''] =
    /^((?:\/[^/?]*){2}(?:\/namespaces\/[^/?]*)?(?:\/[^/?]*){3})([^?]*)(.*)$/.exec(reply.exchange.url) ?? [];
  const parts = id.split(':');
  const [scheme, name = '', port = ''] = parts.length === 3 ? parts : ['http', ...parts];
  if (!name || parts.length > 3 || (scheme !== 'http' && scheme !== 'https'))
    throw badRequest(`invalid ${resource.kind.toLowerCase()} request "${id}"`);
  await admitConnectUnchanged(request, { path: path || undefined });
  const object = await find({ ...request, name, subresource: '' });
  if (!object) throw notFound(resource, name);
  const target = `${path || '/'}${search}`;

  const { method, headers } = reply.exchange;
  const address =
    resource.plural === 'nodes'
      ? undefined
      : await (resource.plural === 'pods'
          ? podAddress(server, object as Pod, port)
          : serviceAddress(server, object as Service, port, id));
  const route = {
    prefix,
    front: String(headers[':authority'] ?? headers.host ?? '') || undefined,
    back: address && `${address.host}:${address.port}`,
  };

  // Without the slash, a browser would take the page's relative links to be beside the proxy and not below it.
  if (!path && !headers.upgrade && (method === 'GET' || method === 'HEAD'))
    reply.exchange.respond(301, { location: `${prefix}/${search}`, 'audit-id': reply.auditId }, Buffer.alloc(0));
  else if (address)
    await relay(reply, { ...address, protocol: `${scheme}:`, path: target, signal: server.signal }, route);
  else await askNode(server, reply, object as Node, port, target, route);
  reply.trail?.respond('ResponseComplete', 200);
}
