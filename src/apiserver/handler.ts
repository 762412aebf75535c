import { setTimeout as sleep } from 'node:timers/promises';
import { quote } from '../api/go-format.ts';
import { apiVersionOf, type User } from '../api/object.ts';
import { badRequest, methodNotSupported, noSuchPath, notFound, timeout } from '../api/status.ts';
import { parseDuration } from '../api/time.ts';
import { pathSegment } from '../api/validation/formats.ts';
import { perText } from '../base/lazy.ts';
import type { Action } from '../registry/authorizer.ts';
import { subresourceOf, verbsOf } from '../registry/endpoint.ts';
import type { Verb } from '../registry/resource.ts';
import { narrowed, type Route, routeOf } from './action.ts';
import { statusOf } from './failure.ts';
import type { Exchange } from './http/exchange.ts';
import { takeProtocolToken } from './http/protocol-token.ts';
import { actingUser } from './impersonation.ts';
import { delayOf } from './pace.ts';
import { methodNotAllowed, servePath, unknownPath } from './paths.ts';
import { Query } from './query.ts';
import { Reply } from './reply.ts';
import { type ApiServer, authorize, type Caller, requestFor } from './server.ts';
import { type Call, VERB_HANDLERS } from './verbs.ts';

const REQUEST_TIMEOUT_MS = 60_000;
const LONG_RUNNING = ['attach', 'exec', 'log', 'portforward', 'proxy'];

/** `?timeout=` can only shorten the limit. */
function deadlineOf(query: Query): number {
  const text = query.text('timeout');
  if (!text) return REQUEST_TIMEOUT_MS;
  const ms = parseDuration(text);
  if (ms !== undefined) return ms > 0 ? Math.min(ms, REQUEST_TIMEOUT_MS) : REQUEST_TIMEOUT_MS;
  const problem = /^[-+]?[\d.]+$/.test(text) ? 'missing unit in duration' : 'invalid duration';
  throw badRequest(`invalid timeout specified in the request URL - time: ${problem} ${quote(text)}`);
}

/** The program's name in a User-Agent. */
const agentOf = perText((userAgent) => (userAgent.split('/', 1)[0] ?? '').replace(/\p{C}/gu, '').slice(0, 128));

function serveResource(
  server: ApiServer,
  reply: Reply,
  caller: Caller,
  { action, scoped, hasRest }: Route,
): Promise<void> | void {
  const { subresource, name, verb } = action;
  const resource = server.registry.catalog.byPlural(apiVersionOf(action.group, action.version), action.plural);
  if (!resource) return unknownPath(server, reply, action.path);
  const verbs = verbsOf({ resource, subresource });
  const streams = subresourceOf({ resource, subresource })?.type === 'stream';
  const misplaced = resource.namespaced ? !scoped && name : scoped;
  if (!verbs && resource.custom) throw notFound(resource, name);
  if (!verbs || misplaced || (hasRest && !streams)) throw noSuchPath();
  const acrossNamespaces = resource.namespaced && !scoped && verb !== 'list' && verb !== 'watch';
  if (verb === 'watch' && !name && !verbs.includes(verb) && verbs.includes('list'))
    throw methodNotSupported(resource, verb);
  const needsName = verb === 'update' || verb === 'patch';
  if (
    !(verbs.includes(verb as Verb) || (streams && subresource === 'proxy' && reply.exchange.method === 'OPTIONS')) ||
    acrossNamespaces ||
    (needsName && !name) ||
    (verb === 'create' && name && !subresource)
  ) {
    throw methodNotAllowed();
  }
  const problems = name ? pathSegment(name) : [];
  if (problems.length) throw badRequest(`Name parameter invalid: ${quote(name)}: ${problems.join(', ')}`);
  // Even a request whose options are refused is warned.
  if (resource.deprecation) caller.warn(resource.deprecation);
  const call: Call = { server, reply, action, request: (query) => requestFor(server, caller, action, resource, query) };
  if (streams) return import('./streams/index.ts').then(({ STREAM_HANDLERS }) => STREAM_HANDLERS[subresource]?.(call));
  return VERB_HANDLERS[verb as Verb](call);
}

/** Authenticates the request, and begins its audit trail whether or not that succeeds. */
async function identify({ authenticator, auditor }: ApiServer, reply: Reply, action: Action): Promise<User> {
  const { peer, headers, url } = reply.exchange;
  let user: User = { name: '', groups: [] };
  try {
    const offered = takeProtocolToken(headers);
    user = await authenticator.authenticate(peer, headers.authorization ?? offered, reply.warn);
    return user;
  } finally {
    reply.trail = auditor?.begin(user, action, () => ({
      auditID: reply.auditId,
      requestURI: url,
      sourceIPs: [peer.address],
      userAgent: headers['user-agent'],
    }));
  }
}

async function serve(server: ApiServer, reply: Reply, user: User, route: Route, deadline: number): Promise<void> {
  const { action } = route;
  const { catalog, store } = server.registry;
  if (!server.faults.isQuiet) await server.faults.intercept(user, action, reply);
  const delay = server.latencyMs && delayOf(server, action, reply.exchange.headers['content-type']);
  if (delay) await sleep(delay);
  // Another server may just have stored the CRD that this is about.
  if (
    store.isShared &&
    action.path.startsWith('/apis') &&
    !catalog.byPlural(apiVersionOf(action.group, action.version), action.plural)
  )
    await store.get('', '');
  const proxied = server.aggregator.proxy(reply, user, action, deadline);
  if (proxied) return proxied;
  if (!action.plural) return servePath(server, reply, user, action.path);
  const agent = agentOf(reply.exchange.headers['user-agent'] ?? '');
  return serveResource(server, reply, { user, agent, warn: reply.warn, trail: reply.trail }, route);
}

/** Takes a request through upstream's filters, in upstream's order, to its handler. It never rejects. */
export async function handleExchange(server: ApiServer, exchange: Exchange): Promise<void> {
  const { url, method } = exchange;
  const mark = url.indexOf('?');
  const query = new Query(mark < 0 ? '' : url.slice(mark + 1));
  const reply = new Reply(exchange, query);
  const fail = (error: unknown): void => {
    try {
      const status = statusOf(error, server.log);
      reply.status(status.code ?? 500, status);
    } catch (cause) {
      server.log.error(cause, 'Could not answer a request');
      exchange.input.destroy();
    }
  };
  let timer: NodeJS.Timeout | undefined;
  let observed: ((timedOut?: boolean) => void) | undefined;
  try {
    const route = routeOf(method, mark < 0 ? url : url.slice(0, mark), query);
    const { action } = route;
    const isLongRunning = action.verb === 'watch' || LONG_RUNNING.includes(action.subresource);
    observed = server.monitor.begin(reply, action, isLongRunning);
    const deadlineMs = isLongRunning ? REQUEST_TIMEOUT_MS : deadlineOf(query);
    if (!isLongRunning) {
      // The work goes on, since a write cannot be called back, but its answer is no longer sent.
      const expire = (): void => {
        if (exchange.status) return;
        fail(timeout('request did not complete within requested timeout - context deadline exceeded'));
        observed?.(true);
        observed = undefined;
      };
      timer = setTimeout(expire, deadlineMs).unref();
    }
    const asked = narrowed(action, query);
    const user = actingUser(server, reply, await identify(server, reply, asked));
    if (!user) return;
    await server.flow.run(user, asked, reply, { deadlineMs, isLongRunning }, () => {
      authorize(server, user, asked, reply.trail);
      return serve(server, reply, user, route, deadlineMs);
    });
  } catch (error) {
    fail(error);
  } finally {
    clearTimeout(timer);
    observed?.();
  }
}
