// How the in-process Client reaches aggregated APIs: as an HTTP client would, less the connection to ourselves.
import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { finished } from 'node:stream/promises';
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
import { ApiCall } from '../pipeline/call.ts';
import { Query } from '../query.ts';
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
function send(backends: Backends, target: Target, request: HttpRequest): Promise<IncomingMessage> {
  const query = new Query(searchOf(request).slice(1));
  const action = narrowed(routeOf(request.method, request.path, query).action, query.text('fieldSelector'));
  return new Promise((resolve, reject) => {
    const handle = async (): Promise<object> => {
      const response = await forward(backends, target, request);
      resolve(response);
      if (action.verb === 'watch') await finished(response).catch(() => {});
      return {};
    };
    target.server.pipeline.run(new ApiCall(action, target.caller), handle).catch(reject);
  });
}

async function forward(backends: Backends, target: Target, request: HttpRequest): Promise<IncomingMessage> {
  const { server, caller, apiVersion } = target;
  const { method, body, contentType = 'application/json', signal } = request;
  const path = `${request.path}${searchOf(request)}`;
  const impatience = new AbortController();
  const patience = caller.user.name.startsWith('system:') ? CONTROLLER_PATIENCE_MS : CALL_MS;
  const timer = setTimeout(() => impatience.abort(), patience).unref();
  try {
    const apiService = server.aggregator.remote(apiVersion)?.apiService;
    const backend = apiService && (await backends.available(apiService));
    if (!backend) throw unavailable(DOWN);
    const bytes = body === undefined ? undefined : Buffer.from(stringify(body));
    const response = await backends.send(backend, {
      method,
      path,
      headers: {
        accept: 'application/json',
        'user-agent': caller.agent,
        ...(bytes && { 'content-type': contentType, 'content-length': bytes.length }),
      },
      user: caller.user,
      body: bytes,
      signal: AbortSignal.any([impatience.signal, ...(signal ? [signal] : [])]),
    });
    const code = response.statusCode ?? 0;
    for (const [, warning = ''] of String(response.headers.warning).matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g))
      caller.warn(warning.replace(/\\(.)/g, '$1'));
    if (code >= 300) throw refusal(code, await text(response));
    return response;
  } catch (error) {
    throw impatience.signal.aborted ? unavailable('error trying to reach service: context deadline exceeded') : error;
  } finally {
    clearTimeout(timer);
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
        const discovered = await server.aggregator.discovered(apiVersion);
        if (!discovered) throw unavailable(DOWN);
        const served = resourcesOf(apiVersion, discovered).find((each) => each.kind === kind);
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
