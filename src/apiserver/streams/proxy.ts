// The `proxy` subresources of pods, Services and nodes.

import type http from 'node:http';
import type { Node, Pod, Service } from '../../api/generated/core-v1.ts';
import { networkProblem } from '../../api/network-problem.ts';
import { KUBELET_PORT } from '../../api/node-api.ts';
import type { Address } from '../../api/service-map.ts';
import { badRequest, notFound, StatusError } from '../../api/status.ts';
import { admitConnectUnchanged } from '../../registry/admit.ts';
import { find } from '../../registry/get.ts';
import { type OutboundRequest, sendRequest } from '../../streams/http-request.ts';
import { splice } from '../../streams/port-forward.ts';
import { endToEnd, framingOf, NOT_FORWARDED, switchingProtocols } from '../http/forwarding.ts';
import { chooseBackend, liveAddress } from '../outbound/live-pods.ts';
import type { Reply } from '../reply.ts';
import type { ApiServer } from '../server.ts';
import type { Call } from '../verbs.ts';
import { passBack } from './proxy-answer.ts';
import type { Route } from './proxy-links.ts';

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

async function relay(server: ApiServer, reply: Reply, target: OutboundRequest, route: Route): Promise<void> {
  const { exchange } = reply;
  const upgrade = exchange.upgrade?.();
  const over = new AbortController();
  server.signal.throwIfAborted();
  server.signal.addEventListener('abort', () => over.abort(), { signal: over.signal });
  exchange.whenOver(() => over.abort());
  const response = await sendRequest({
    ...target,
    method: exchange.method,
    headers: {
      ...forwardedHeaders(reply, route, target.path ?? ''),
      ...(upgrade ? { connection: 'Upgrade', upgrade: exchange.headers.upgrade } : framingOf(exchange)),
    },
    body: upgrade ? undefined : exchange.input,
    agent: false,
    servername: '',
    rejectUnauthorized: false,
    signal: over.signal,
  }).catch((error) => {
    throw unavailable(`error trying to reach service: ${networkProblem(error)}`);
  });
  const { statusCode: code = 502, headers, socket } = response;
  if (!upgrade || code !== 101)
    return passBack(reply, { code, headers, body: response }, route).finally(() => response.destroy());
  socket.unshift(switchingProtocols(response));
  return splice(upgrade.take(), socket);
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
  else if (address) await relay(server, reply, { ...address, protocol: `${scheme}:`, path: target }, route);
  else await askNode(server, reply, object as Node, port, target, route);
  reply.trail?.respond('ResponseComplete', 200);
}
