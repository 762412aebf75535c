// The transport for calls from inside the process.

import { quote } from '../api/go-format.ts';
import type { ObjectMeta } from '../api/object.ts';
import { badRequest, methodNotSupported, noSuchPath, StatusError } from '../api/status.ts';
import type { SelectOptions, WriteOptions } from '../client/client.ts';
import type { CauseOf } from '../client/identity.ts';
import { verbsOf } from '../registry/endpoint.ts';
import { checkWriteOptions } from '../registry/options.ts';
import type { ApiRequest } from '../registry/request.ts';
import type { Resource, Verb } from '../registry/resource.ts';
import { narrowed } from './action.ts';
import type { Trail } from './audit/trail.ts';
import { ApiCall, type Caller } from './pipeline/call.ts';
import { type ApiServer, requestFor } from './server.ts';

/** The API server's own user, which alone can reach the versions that are not served. */
export const LOOPBACK_USER = 'system:apiserver';

export interface LocalCaller extends Caller {
  causeOf?: CauseOf;
  /** It may send fields that the cluster's release does not have, and they are dropped. */
  isNewer?: boolean;
}

/** One kind, as one in-process caller sees it. */
export interface Target {
  server: ApiServer;
  caller: LocalCaller;
  apiVersion: string;
  kind: string;
}

export const noSuchKind = ({ apiVersion, kind }: Target): StatusError =>
  new StatusError(404, 'NotFound', `no matches for kind ${quote(kind)} in version ${quote(apiVersion)}`);

const mayUse = ({ served, standsIn }: Resource, user: string): boolean =>
  served || user === LOOPBACK_USER || (standsIn === true && user.startsWith('system:'));

/** Makes the checks that a client makes before it sends anything, and then takes the call through the pipeline. */
export async function call<T>(
  target: Target,
  asked: Verb | 'apply',
  ref: ObjectMeta,
  { subresource = '', fieldManager, dryRun }: WriteOptions = {},
  handle: (request: ApiRequest, trail?: Trail) => Promise<T>,
): Promise<T> {
  const { server, caller, apiVersion, kind } = target;
  if (server.signal.aborted) throw new StatusError(503, 'ServiceUnavailable', 'the cluster has stopped');
  const resource = server.registry.catalog.byKind(apiVersion, kind);
  if (!resource || !mayUse(resource, caller.user.name)) throw noSuchKind(target);
  const { group, version, plural, namespaced } = resource;
  const verb = asked === 'apply' ? 'patch' : asked;
  const many = verb === 'list' || verb === 'watch';
  // As in a URL, an object that is being created has no name yet.
  const name = verb === 'create' && !subresource ? '' : (ref.name ?? '');
  if (!name && !many && verb !== 'deletecollection' && (verb !== 'create' || subresource))
    throw badRequest('resource name may not be empty');
  const verbs = verbsOf({ resource, subresource });
  if (!verbs) throw noSuchPath();
  if (!verbs.includes(verb)) throw methodNotSupported(resource, verb);
  if (fieldManager) checkWriteOptions('Update', { fieldManager });

  const namespace = namespaced ? ref.namespace || (many ? '' : 'default') : '';
  const action = { verb, path: '', group, version, plural, subresource, name, namespace };
  const apiCall = new ApiCall(many ? narrowed(action, (ref as SelectOptions).fieldSelector) : action, caller);
  apiCall.isApply = asked === 'apply';
  apiCall.cause = caller.causeOf?.(ref);
  // No header carries warnings back from here, so an unknown field is refused, as kubectl has it.
  const query = { dryRun: dryRun ? ['All'] : [], fieldManager, fieldValidation: caller.isNewer ? 'Ignore' : 'Strict' };
  return await server.pipeline.run(apiCall, () =>
    handle(requestFor(server, apiCall, action, resource, query), apiCall.trail),
  );
}
