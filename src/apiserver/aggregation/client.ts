// How the in-process Client reaches aggregated APIs: as an HTTP client would, less the connection to ourselves.
import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { networkProblem } from '../../api/network-problem.ts';
import type { KubeObject } from '../../api/object.ts';
import { StatusError } from '../../api/status.ts';
import { stringify } from '../../base/json.ts';
import type { ResourceClient } from '../../client/client.ts';
import { resourceClient } from '../../client/http/resource-client.ts';
import { type HttpRequest, jsonLines, refusal, searchOf } from '../../client/http/transport.ts';
import { parseJson } from '../../codec/json.ts';
import { narrowed, routeOf } from '../action.ts';
import { noSuchKind, type Target } from '../local-call.ts';
import { Query } from '../query.ts';
import { authorize } from '../server.ts';
import type { Backends } from './backends.ts';
import { resourcesOf } from './resources.ts';

const CALL_MS = 60_000;
/** For an answer to a controller to begin. The cluster is not settled while one waits. */
const CONTROLLER_PATIENCE_MS = 5000;

const unavailable = (message: string): StatusError => new StatusError(503, 'ServiceUnavailable', message);
const DOWN = 'the server is currently unable to handle the request';

const unreachable = (error: unknown): StatusError =>
  error instanceof StatusError ? error : unavailable(`error trying to reach service: ${networkProblem(error)}`);

/** Resolves as soon as a successful answer begins. */
async function send(backends: Backends, target: Target, request: HttpRequest): Promise<IncomingMessage> {
  const { server, caller, apiVersion } = target;
  const { method, body, contentType = 'application/json', signal } = request;
  const search = searchOf(request);
  const path = `${request.path}${search}`;
  const query = new Query(search.slice(1));
  const action = narrowed(routeOf(method, request.path, query).action, query);
  const auditID = randomUUID();
  const trail = server.auditor?.begin(caller.user, action, () => ({
    auditID,
    requestURI: path,
    userAgent: caller.agent,
  }));
  const impatience = new AbortController();
  const patience = caller.user.name.startsWith('system:') ? CONTROLLER_PATIENCE_MS : CALL_MS;
  const timer = setTimeout(() => impatience.abort(), patience).unref();
  let code = 503;
  try {
    authorize(server, caller.user, action, trail);
    const apiService = server.aggregator.remote(apiVersion)?.apiService;
    const backend = apiService && (await backends.available(apiService));
    if (!backend) throw unavailable(DOWN);
    const bytes = body === undefined ? undefined : Buffer.from(stringify(body));
    const response = await backends.send(backend, {
      method,
      path,
      headers: {
        accept: 'application/json',
        'audit-id': auditID,
        'user-agent': caller.agent,
        ...(bytes && { 'content-type': contentType, 'content-length': bytes.length }),
      },
      user: caller.user,
      body: bytes && Readable.from(bytes),
      signal: AbortSignal.any([impatience.signal, ...(signal ? [signal] : [])]),
    });
    code = response.statusCode ?? 0;
    for (const [, warning = ''] of String(response.headers.warning).matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g))
      caller.warn(warning.replace(/\\(.)/g, '$1'));
    if (code >= 300) throw refusal(code, await text(response));
    return response;
  } catch (error) {
    if (error instanceof StatusError) code = error.code;
    throw impatience.signal.aborted ? unavailable('error trying to reach service: context deadline exceeded') : error;
  } finally {
    clearTimeout(timer);
    trail?.respond(action.verb === 'watch' && code < 300 ? 'ResponseStarted' : 'ResponseComplete', code);
  }
}

export function aggregatedClient(backends: Backends, target: Target): ResourceClient<KubeObject> {
  const { server, caller, apiVersion, kind } = target;
  return resourceClient({
    apiVersion,
    kind,
    agent: caller.agent,
    discovery: {
      async find() {
        const offer = await server.aggregator.offer(apiVersion);
        if (!offer) throw unavailable(DOWN);
        const served = resourcesOf(apiVersion, offer).find((each) => each.kind === kind);
        if (!served) throw noSuchKind(target);
        return served;
      },
    },
    transport: {
      async call<T>(request: HttpRequest) {
        const expiry = new AbortController();
        const timer = setTimeout(() => expiry.abort(), CALL_MS).unref();
        try {
          const answer = await text(await send(backends, target, { ...request, signal: expiry.signal }));
          return (answer ? parseJson(answer).value : undefined) as T;
        } catch (error) {
          throw unreachable(error);
        } finally {
          clearTimeout(timer);
        }
      },
      async *lines<T>(request: HttpRequest) {
        try {
          yield* jsonLines<T>(await send(backends, target, request));
        } catch (error) {
          if (!request.signal?.aborted && !server.signal.aborted) throw unreachable(error);
        }
      },
    },
  });
}
