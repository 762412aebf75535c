import type { DeleteOptions } from '../api/generated/meta-v1.ts';
import { quote } from '../api/go-format.ts';
import type { KubeObject, WatchEvent } from '../api/object.ts';
import { badRequest, methodNotSupported, noSuchPath, notFound, StatusError } from '../api/status.ts';
import type { JsonObject } from '../base/json.ts';
import type { Client, ObjectRef, ResourceClient, WatchOptions, WriteOptions } from '../client/client.ts';
import { plainJson } from '../codec/scalars.ts';
import { create } from '../registry/create.ts';
import { deleteCollection, deleteObject } from '../registry/delete.ts';
import { bodyTypeOf, verbsOf } from '../registry/endpoint.ts';
import { find } from '../registry/get.ts';
import { list } from '../registry/list.ts';
import { checkDeleteOptions, checkWriteOptions } from '../registry/options.ts';
import { apply, patch } from '../registry/patch.ts';
import type { ApiRequest } from '../registry/request.ts';
import type { Resource, Verb } from '../registry/resource.ts';
import { update } from '../registry/update.ts';
import { decodeValue } from './decode-body.ts';
import { localWatch } from './local-watch.ts';
import { type ApiServer, authorize, type Caller, requestFor } from './server.ts';

/** The API server's own user, which alone can reach the versions of a CRD that are not served. */
export const LOOPBACK_USER = 'system:apiserver';

type Body = { metadata?: ObjectRef };

function resourceClient(
  server: ApiServer,
  caller: Caller,
  apiVersion: string,
  kind: string,
): ResourceClient<KubeObject> {
  const open = (verb: Verb, { name = '', namespace = '' }: ObjectRef, options: WriteOptions = {}): ApiRequest => {
    if (server.signal.aborted) throw new StatusError(503, 'ServiceUnavailable', 'the cluster has stopped');
    const resource = server.registry.catalog.byKind(apiVersion, kind);
    if (!resource || (resource.custom?.served === false && caller.user.name !== LOOPBACK_USER))
      throw new StatusError(404, 'NotFound', `no matches for kind ${quote(kind)} in version ${quote(apiVersion)}`);
    const { group, version, plural, namespaced } = resource;
    const { subresource = '', fieldManager, dryRun } = options;
    const many = verb === 'list' || verb === 'watch';
    if (!name && !many && verb !== 'deletecollection' && (verb !== 'create' || subresource))
      throw badRequest('resource name may not be empty');
    const scope = namespaced ? namespace || (many ? '' : 'default') : '';
    const action = { verb, path: '', group, version, plural, subresource, name, namespace: scope };
    authorize(server, caller.user, action);
    const verbs = verbsOf({ resource, subresource });
    if (!verbs) throw noSuchPath();
    if (!verbs.includes(verb)) throw methodNotSupported(resource, verb);
    if (fieldManager) checkWriteOptions('Update', { fieldManager });
    // No header carries warnings back from here, so an unknown field is refused, as kubectl has it.
    return requestFor(server, caller, action, resource, {
      dryRun: dryRun ? ['All'] : [],
      fieldManager,
      fieldValidation: 'Strict',
    });
  };
  const openDelete = (verb: Verb, ref: ObjectRef, options: DeleteOptions): ApiRequest => {
    checkDeleteOptions(options);
    return open(verb, ref, { dryRun: Boolean(options.dryRun?.length) });
  };
  const decode = (request: ApiRequest, body: unknown): KubeObject => decodeValue(body, bodyTypeOf(request), request);
  const get = async (request: ApiRequest): Promise<KubeObject> => {
    const object = await find(request);
    if (!object) throw notFound(request.resource, request.name);
    return object;
  };
  const post = async (request: ApiRequest, body: unknown): Promise<KubeObject> =>
    (await create(request, decode(request, body))) as KubeObject;
  const put = async (request: ApiRequest, body: unknown): Promise<KubeObject> =>
    (await update(request, decode(request, body))).object;
  const named = (parent: ObjectRef, body: Body): Body => ({
    ...body,
    metadata: { name: parent.name, ...body.metadata },
  });

  return {
    get: async (ref) => get(open('get', ref)),
    find: async (ref) => find(open('get', ref)),
    list: async (options = {}) => list(open('list', { namespace: options.namespace }), options),
    watch: (options: WatchOptions = {}): AsyncIterable<WatchEvent<KubeObject>> =>
      localWatch(() => open('watch', { namespace: options.namespace }), options, server.signal),
    create: async (object, options) => post(open('create', { namespace: object.metadata?.namespace }, options), object),
    update: async (object, options) => put(open('update', object.metadata ?? {}, options), object),
    patch: async (ref, changes, options) =>
      (await patch(open('patch', ref, options), options?.type ?? 'merge', { value: plainJson(changes) })).object,
    async apply(object, options) {
      const configuration = plainJson({ apiVersion, kind, ...object }) as JsonObject;
      return (await apply(open('patch', object.metadata ?? {}, options), configuration, options?.force ?? false))
        .object;
    },
    async delete(ref, options = {}) {
      await deleteObject(openDelete('delete', ref, options), options);
    },
    async deleteCollection(selection, options = {}) {
      await deleteCollection(
        openDelete('deletecollection', { namespace: selection.namespace }, options),
        selection,
        options,
      );
    },
    subresource: <S>(subresource: string) => ({
      get: async (parent) => (await get(open('get', parent, { subresource }))) as S,
      create: async (parent, body) => post(open('create', parent, { subresource }), named(parent, body as Body)),
      update: async (parent, body) =>
        (await put(open('update', parent, { subresource }), named(parent, body as Body))) as S,
    }),
  };
}

/** A Client that skips sockets and encoding, and nothing else. */
export function localClient(server: ApiServer, caller: Caller): Client {
  const clients = new Map<string, ResourceClient<KubeObject>>();
  return {
    resource(apiVersion, kind) {
      const key = `${apiVersion} ${kind}`;
      if (!clients.has(key)) clients.set(key, resourceClient(server, caller, apiVersion, kind));
      return clients.get(key) as never;
    },
    async discover() {
      const byCollection = new Map<string, Resource>();
      for (const each of server.registry.catalog.all) {
        if (!each.computed && (each.apiVersion === each.storageVersion || !byCollection.has(each.collection)))
          byCollection.set(each.collection, each);
      }
      const stored = [...byCollection.values()];
      return stored.map(({ apiVersion, kind, plural, namespaced, verbs }) => ({
        apiVersion,
        kind,
        plural,
        namespaced,
        verbs,
      }));
    },
  };
}
