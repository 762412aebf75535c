// The `proxy` subresources of pods, Services and nodes.
import http from 'node:http';
import https from 'node:https';
import { pipeline } from 'node:stream/promises';
import type { Pod, Service } from '../../api/generated/core-v1.ts';
import { networkProblem } from '../../api/network-problem.ts';
import type { Address } from '../../api/service-map.ts';
import { badRequest, methodNotSupported, notFound, StatusError } from '../../api/status.ts';
import { admitConnect } from '../../registry/admit.ts';
import { find } from '../../registry/get.ts';
import { splice } from '../../streams/port-forward.ts';
import { endToEnd, framingOf } from '../http/forwarding.ts';
import { chooseBackend, liveAddress } from '../outbound/live-pods.ts';
import type { Reply } from '../reply.ts';
import type { ApiServer } from '../server.ts';
import type { Call } from '../verbs.ts';

const NOT_FORWARDED = /^(impersonate-|(authorization|host|expect|content-length)$)/;
const KINDS: Record<string, string> = {
  pods: 'PodProxyOptions',
  services: 'ServiceProxyOptions',
  nodes: 'NodeProxyOptions',
};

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

/** `prefix` is the part of the client's path that led here, which a redirect must keep. */
function relay(reply: Reply, options: https.RequestOptions, prefix: string): Promise<void> {
  const { exchange } = reply;
  const upgrade = exchange.upgrade?.();
  const headers = {
    ...endToEnd(exchange.headers, (name) => NOT_FORWARDED.test(name)),
    ...(upgrade ? { connection: 'Upgrade', upgrade: exchange.headers.upgrade } : framingOf(exchange)),
    'x-forwarded-for': exchange.peer.address,
    'x-forwarded-uri': `${prefix}${options.path?.split('?')[0]}`,
  };
  const fields = { ...options, method: exchange.method, headers, agent: false, rejectUnauthorized: false };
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
      const { location } = response.headers;
      const answer = {
        ...endToEnd(response.headers),
        ...(location?.startsWith('/') && { location: `${prefix}${location}` }),
      };
      const send = async (): Promise<void> => {
        const channel = await exchange.open({ ...answer, 'audit-id': reply.auditId }, undefined, response.statusCode);
        if (channel) await pipeline(response, channel.output).catch(() => {});
      };
      resolve(send().finally(() => response.destroy()));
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
  await admitConnect(request, { apiVersion: 'v1', kind: KINDS[resource.plural], path: path || undefined });
  const object = await find({ ...request, name, subresource: '' });
  if (!object) throw notFound(resource, name);
  const target = `${path || '/'}${search}`;

  if (resource.plural === 'nodes') {
    if (reply.exchange.method !== 'GET' || reply.exchange.headers.upgrade)
      throw methodNotSupported(resource, 'proxy of anything but GET');
    const over = new AbortController();
    reply.exchange.whenOver(() => over.abort());
    const { code, type, body } = await (await server.nodes(name)).page(target, over.signal);
    const channel = await reply.exchange.open(reply.headers(type), undefined, code);
    if (channel) await pipeline(body, channel.output).catch(() => {});
    over.abort();
  } else {
    const address = await (resource.plural === 'pods'
      ? podAddress(server, object as Pod, port)
      : serviceAddress(server, object as Service, port, id));
    await relay(reply, { ...address, protocol: `${scheme}:`, path: target, signal: server.signal }, prefix);
  }
  reply.trail?.respond('ResponseComplete', 200);
}
