import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { pipeline } from 'node:stream/promises';
import type { APIService } from '../../api/generated/apiregistration-v1.ts';
import { networkProblem } from '../../api/network-problem.ts';
import type { User } from '../../api/object.ts';
import { StatusError } from '../../api/status.ts';
import type { Action } from '../../registry/authorizer.ts';
import { availabilityOf } from '../../rules/api-service.ts';
import { endToEnd, framingOf } from '../http/forwarding.ts';
import type { Reply } from '../reply.ts';
import type { Backends } from './backends.ts';
import { isIdentityHeader } from './front-proxy.ts';

const NOT_FORWARDED = /^(impersonate-|(authorization|sec-websocket-protocol|host|expect|content-length)$)/;
const LONG_RUNNING = ['attach', 'exec', 'log', 'portforward', 'proxy'];

export interface Proxied {
  reply: Reply;
  user: User;
  action: Action;
  /** For the whole answer, or only for its beginning if it is a watch or the like. */
  deadlineMs: number;
}

function requestHeaders({ exchange, auditId }: Reply, path: string): OutgoingHttpHeaders {
  const { headers, peer } = exchange;
  return {
    ...endToEnd(headers, (name) => NOT_FORWARDED.test(name) || isIdentityHeader(name)),
    ...framingOf(exchange),
    'audit-id': auditId,
    'x-forwarded-for': [headers['x-forwarded-for'] ?? [], peer.address].flat().join(', '),
    'x-forwarded-proto': 'https',
    'x-forwarded-uri': encodeURI(path),
  };
}

async function relay(response: IncomingMessage, reply: Reply): Promise<void> {
  const { statusCode: status = 0, headers } = response;
  if (status < 200 || status > 599) throw new Error(`malformed HTTP status code "${status}"`);
  if (status >= 300 && status < 400 && headers.location)
    return reply.text(502, 'the backend attempted to redirect this request, which is not permitted');
  const { 'content-type': _, ...ours } = reply.headers('');
  const channel = await reply.exchange.open({ ...ours, ...endToEnd(headers) }, false, status);
  if (!channel) return;
  const { trail } = reply;
  reply.trail = undefined;
  // Either side may go away, and the other then sees its stream cut.
  await pipeline(response, channel.output).catch(() => {});
  trail?.respond('ResponseComplete', status);
}

/** Passes a request to an aggregated API as its user, and streams the answer back. */
export async function forward(backends: Backends, apiService: APIService, proxied: Proxied): Promise<void> {
  const { reply, user, action, deadlineMs } = proxied;
  const { method, url, headers, input } = reply.exchange;
  const available = availabilityOf(apiService)?.status === 'True';
  const backend = available && (await backends.locate(apiService).catch(() => undefined));
  if (!backend) return reply.text(503, 'service unavailable\n');
  if (headers.upgrade)
    throw new StatusError(501, 'NotImplemented', 'Coracle does not pass connection upgrades on to aggregated APIs');

  let response: IncomingMessage | undefined;
  const ending = new AbortController();
  const timer = setTimeout(() => ending.abort(), deadlineMs).unref();
  reply.exchange.whenOver(() => response?.readableEnded || ending.abort());
  try {
    response = await backends.send(backend, {
      method,
      path: url,
      headers: requestHeaders(reply, action.path),
      user,
      body: framingOf(reply.exchange) && input,
      signal: ending.signal,
    });
    if (action.verb === 'watch' || LONG_RUNNING.includes(action.subresource)) {
      clearTimeout(timer);
      reply.trail?.respond('ResponseStarted', response.statusCode ?? 0);
    }
    await relay(response, reply);
  } catch (error) {
    reply.text(503, `error trying to reach service: ${networkProblem(error)}\n`);
  } finally {
    clearTimeout(timer);
    if (!response?.readableEnded) response?.destroy();
    input.resume();
  }
}
