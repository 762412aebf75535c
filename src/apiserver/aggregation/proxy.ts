import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { pipeline } from 'node:stream/promises';
import type { APIService } from '../../api/generated/apiregistration-v1.ts';
import { networkProblem } from '../../api/network-problem.ts';
import type { User } from '../../api/object.ts';
import type { Action } from '../../registry/authorizer.ts';
import { endToEnd, framingOf, NOT_FORWARDED } from '../http/forwarding.ts';
import type { Reply } from '../reply.ts';
import type { Backends } from './backends.ts';
import { isIdentityHeader } from './front-proxy.ts';
import { joinUpgraded } from './upgrade.ts';

const LONG_RUNNING = ['attach', 'exec', 'log', 'portforward', 'proxy'];

export interface Proxied {
  reply: Reply;
  user: User;
  action: Action;
  /** For the whole answer, or only for its beginning if it is a watch or the like. */
  deadlineMs: number;
}

function requestHeaders({ exchange, auditId }: Reply, path: string, isUpgrade: boolean): OutgoingHttpHeaders {
  const { headers, peer } = exchange;
  return {
    ...endToEnd(headers, (name) => NOT_FORWARDED.test(name) || isIdentityHeader(name)),
    'audit-id': auditId,
    'x-forwarded-for': [headers['x-forwarded-for'] ?? [], peer.address].flat().join(', '),
    ...(isUpgrade
      ? { connection: 'Upgrade', upgrade: headers.upgrade }
      : { ...framingOf(exchange), 'x-forwarded-proto': 'https', 'x-forwarded-uri': encodeURI(path) }),
  };
}

async function relay(response: IncomingMessage, reply: Reply): Promise<void> {
  const { statusCode: status = 0, headers } = response;
  if (status < 200 || status > 599) throw new Error(`malformed HTTP status code "${status}"`);
  if (status >= 300 && status < 400 && headers.location)
    return reply.text(502, 'the backend attempted to redirect this request, which is not permitted');
  const { 'content-type': _, ...ours } = reply.headers('');
  const channel = await reply.exchange.open({ ...ours, ...endToEnd(headers) }, undefined, status);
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
  const { method, url, input } = reply.exchange;
  const backend = await backends.available(apiService);
  if (!backend) return reply.text(503, 'service unavailable\n');
  const upgrade = reply.exchange.upgrade?.();

  let response: IncomingMessage | undefined;
  const ending = new AbortController();
  const timer = setTimeout(() => ending.abort(), deadlineMs).unref();
  reply.exchange.whenOver(() => response?.readableEnded || ending.abort());
  try {
    response = await backends.send(backend, {
      method,
      path: url,
      headers: requestHeaders(reply, action.path, !!upgrade),
      user,
      body: upgrade ? undefined : framingOf(reply.exchange) && input,
      signal: ending.signal,
    });
    if (action.verb === 'watch' || LONG_RUNNING.includes(action.subresource)) {
      clearTimeout(timer);
      reply.trail?.respond('ResponseStarted', response.statusCode ?? 0);
    }
    const { statusCode = 0 } = response;
    if (upgrade && statusCode === 101) {
      // The request is over, and gives up its seat and its deadline, however long the connection lasts.
      joinUpgraded(reply, upgrade, response);
      response = undefined;
    } else if (upgrade && statusCode < 400) reply.text(503, `invalid upgrade response: status code ${statusCode}\n`);
    else await relay(response, reply);
  } catch (error) {
    reply.text(503, `error trying to reach service: ${networkProblem(error)}\n`);
  } finally {
    clearTimeout(timer);
    if (!response?.readableEnded) response?.destroy();
    input.resume();
  }
}
