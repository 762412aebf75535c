// The transport for requests over HTTP.
import { quote } from '../api/go-format.ts';
import { apiVersionOf, type User } from '../api/object.ts';
import { badRequest, methodNotSupported, noSuchPath, notFound } from '../api/status.ts';
import { pathSegment } from '../api/validation/formats.ts';
import { perText } from '../base/lazy.ts';
import { subresourceOf, verbsOf } from '../registry/endpoint.ts';
import type { Verb } from '../registry/resource.ts';
import { narrowed, type Route, routeOf } from './action.ts';
import { statusOf } from './failure.ts';
import type { Exchange } from './http/exchange.ts';
import { methodNotAllowed, servePath, unknownPath } from './paths.ts';
import { ApiCall, PlainRefusal } from './pipeline/call.ts';
import { Query } from './query.ts';
import { Reply } from './reply.ts';
import { type ApiServer, requestFor } from './server.ts';
import { type Call, VERB_HANDLERS } from './verbs.ts';

const NOBODY: User = { name: '', groups: [] };

/** The program's name in a User-Agent. */
const agentOf = perText((userAgent) => (userAgent.split('/', 1)[0] ?? '').replace(/\p{C}/gu, '').slice(0, 128));

function serveResource(
  server: ApiServer,
  reply: Reply,
  apiCall: ApiCall,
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
  const createsAtName = verb === 'create' && name && !subresource;
  const { method } = reply.exchange;
  const isProxy = streams && subresource === 'proxy';
  if (
    !(verbs.includes(verb as Verb) || (isProxy && method === 'OPTIONS')) ||
    (method === 'HEAD' && !isProxy && !resource.custom) ||
    acrossNamespaces ||
    (needsName && !name) ||
    (createsAtName && !resource.custom)
  ) {
    throw methodNotAllowed();
  }
  const problems = name ? pathSegment(name) : [];
  if (problems.length) throw badRequest(`Name parameter invalid: ${quote(name)}: ${problems.join(', ')}`);
  // Even a request whose options are refused is warned.
  if (resource.deprecation) apiCall.warn(resource.deprecation);
  // A custom resource is created under the name in its body, whatever the path says.
  const served = createsAtName ? { ...action, name: '' } : action;
  const call: Call = {
    server,
    reply,
    action,
    request: (query) => requestFor(server, apiCall, served, resource, query),
  };
  if (streams) return import('./streams/index.ts').then(({ STREAM_HANDLERS }) => STREAM_HANDLERS[subresource]?.(call));
  return VERB_HANDLERS[verb as Verb](call);
}

function dispatch(server: ApiServer, reply: Reply, call: ApiCall, route: Route): Promise<void> | void {
  const { action } = route;
  const proxied = server.aggregator.proxy(reply, call.user, action, call.deadlineMs);
  if (proxied) return proxied;
  return action.plural ? serveResource(server, reply, call, route) : servePath(server, reply, call.user, action.path);
}

function serve(server: ApiServer, reply: Reply, call: ApiCall, route: Route): Promise<void> | void {
  const { catalog, store } = server.registry;
  const { path, group, version, plural } = route.action;
  // Another server may just have stored the CRD that this is about.
  if (store.isShared && path.startsWith('/apis') && !catalog.byPlural(apiVersionOf(group, version), plural))
    return store.get('', '').then(() => dispatch(server, reply, call, route));
  return dispatch(server, reply, call, route);
}

function refuse({ log }: ApiServer, reply: Reply, error: unknown): void {
  try {
    const status = statusOf(error, log);
    if (error instanceof PlainRefusal) reply.text(error.code, `${error.message}\n`);
    else reply.status(status.code ?? 500, status);
  } catch (cause) {
    log.error(cause, 'Could not answer a request');
    reply.exchange.abort();
  }
}

/** Takes a request through the pipeline to its handler. It never rejects. */
export async function handleExchange(server: ApiServer, exchange: Exchange): Promise<void> {
  const { url, method, headers } = exchange;
  const mark = url.indexOf('?');
  const query = new Query(mark < 0 ? '' : url.slice(mark + 1));
  const reply = new Reply(exchange, query);
  try {
    const route = routeOf(method, mark < 0 ? url : url.slice(0, mark), query);
    const caller = { user: NOBODY, agent: agentOf(headers['user-agent'] ?? ''), warn: reply.warn };
    const call = new ApiCall(narrowed(route.action, query.text('fieldSelector')), caller, reply);
    call.isApply = method === 'PATCH' && Boolean(headers['content-type']?.includes('apply-patch'));
    await server.pipeline.run(call, () => serve(server, reply, call, route));
  } catch (error) {
    refuse(server, reply, error);
  }
}
