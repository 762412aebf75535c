import { randomUUID } from 'node:crypto';
import { quote } from '../api/go-format.ts';
import { badRequest, methodNotSupported, noSuchPath, StatusError } from '../api/status.ts';
import type { ObjectRef, WriteOptions } from '../client/client.ts';
import type { Action } from '../registry/authorizer.ts';
import { verbsOf } from '../registry/endpoint.ts';
import { checkWriteOptions } from '../registry/options.ts';
import type { ApiRequest } from '../registry/request.ts';
import type { Verb } from '../registry/resource.ts';
import type { Trail } from './audit/trail.ts';
import { statusOf } from './failure.ts';
import { type ApiServer, authorize, type Caller, requestFor } from './server.ts';

/** The API server's own user, which alone can reach the versions of a CRD that are not served. */
export const LOOPBACK_USER = 'system:apiserver';

/** One kind, as one in-process caller sees it. */
export interface Target {
  server: ApiServer;
  caller: Caller;
  apiVersion: string;
  kind: string;
}

export const noSuchKind = ({ apiVersion, kind }: Target): StatusError =>
  new StatusError(404, 'NotFound', `no matches for kind ${quote(kind)} in version ${quote(apiVersion)}`);

function pathOf({ group, version, namespace, plural, name, subresource }: Action): string {
  const steps = [
    group ? `apis/${group}` : 'api',
    version,
    namespace && `namespaces/${namespace}`,
    plural,
    name,
    subresource,
  ];
  return `/${steps.filter(Boolean).join('/')}`;
}

/** Takes an in-process call through routing, audit and authorization, as the HTTP handler does a request. */
export function open(
  target: Target,
  verb: Verb,
  { name = '', namespace = '' }: ObjectRef,
  options: WriteOptions = {},
): { request: ApiRequest; trail?: Trail } {
  const { server, caller, apiVersion, kind } = target;
  if (server.signal.aborted) throw new StatusError(503, 'ServiceUnavailable', 'the cluster has stopped');
  const resource = server.registry.catalog.byKind(apiVersion, kind);
  if (!resource || (resource.custom?.served === false && caller.user.name !== LOOPBACK_USER)) throw noSuchKind(target);
  const { group, version, plural, namespaced } = resource;
  const { subresource = '', fieldManager, dryRun } = options;
  const many = verb === 'list' || verb === 'watch';
  if (!name && !many && verb !== 'deletecollection' && (verb !== 'create' || subresource))
    throw badRequest('resource name may not be empty');
  const verbs = verbsOf({ resource, subresource });
  if (!verbs) throw noSuchPath();
  if (!verbs.includes(verb)) throw methodNotSupported(resource, verb);
  if (fieldManager) checkWriteOptions('Update', { fieldManager });

  const action = {
    verb,
    path: '',
    group,
    version,
    plural,
    subresource,
    name,
    namespace: namespaced ? namespace || (many ? '' : 'default') : '',
  };
  const trail = server.auditor?.begin(caller.user, action, () => ({
    auditID: randomUUID(),
    requestURI: pathOf(action),
    userAgent: caller.agent,
  }));
  authorize(server, caller.user, action, trail);
  // No header carries warnings back from here, so an unknown field is refused, as kubectl has it.
  const query = { dryRun: dryRun ? ['All'] : [], fieldManager, fieldValidation: 'Strict' };
  return { request: requestFor(server, trail ? { ...caller, trail } : caller, action, resource, query), trail };
}

/** Opens a call, does it, and records how it ended. */
export async function call<T>(
  target: Target,
  verb: Verb,
  ref: ObjectRef,
  options: WriteOptions | undefined,
  run: (request: ApiRequest, trail?: Trail) => Promise<T>,
): Promise<T> {
  const { request, trail } = open(target, verb, ref, options);
  if (!trail) return run(request);
  try {
    const answer = await run(request, trail);
    trail.respond('ResponseComplete', verb === 'create' ? 201 : answer === undefined ? 404 : 200, answer);
    return answer;
  } catch (error) {
    const status = statusOf(error, target.server.log);
    trail.respond('ResponseComplete', status.code ?? 500, status);
    throw error;
  }
}
