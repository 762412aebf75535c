import type { DeleteOptions } from '../api/generated/meta-v1.ts';
import type { KubeObject } from '../api/object.ts';
import { notFound } from '../api/status.ts';
import type { JsonObject } from '../base/json.ts';
import type { Client, ObjectRef, ResourceClient, SelectOptions, WriteOptions } from '../client/client.ts';
import { plainJson } from '../codec/scalars.ts';
import { create } from '../registry/create.ts';
import { deleteCollection, deleteObject } from '../registry/delete.ts';
import { bodyTypeOf } from '../registry/endpoint.ts';
import { find } from '../registry/get.ts';
import { list } from '../registry/list.ts';
import { checkDeleteOptions } from '../registry/options.ts';
import { apply, patch } from '../registry/patch.ts';
import type { ApiRequest } from '../registry/request.ts';
import type { Resource } from '../registry/resource.ts';
import { update } from '../registry/update.ts';
import type { Trail } from './audit/trail.ts';
import { decodeValue } from './decode-body.ts';
import { call, type LocalCaller, type Target } from './local-call.ts';
import { localWatch } from './local-watch.ts';
import { isAggregated, routedClient } from './routed-client.ts';
import type { ApiServer } from './server.ts';

type Body = { metadata?: ObjectRef };

function decode(request: ApiRequest, body: unknown, trail: Trail | undefined): KubeObject {
  const draft = decodeValue(body, bodyTypeOf(request), request);
  trail?.request(draft, true);
  return draft;
}

const selectionOf = ({ namespace, fieldSelector }: SelectOptions): SelectOptions => ({ namespace, fieldSelector });

function resourceClient(target: Target): ResourceClient<KubeObject> {
  const get = (ref: ObjectRef, options?: WriteOptions): Promise<KubeObject> =>
    call(target, 'get', ref, options, async (request) => {
      const object = await find(request);
      if (!object) throw notFound(request.resource, request.name);
      return object;
    });
  const post = (ref: ObjectRef, body: unknown, options?: WriteOptions): Promise<KubeObject> =>
    call(
      target,
      'create',
      ref,
      options,
      (request, trail) => create(request, decode(request, body, trail)) as Promise<KubeObject>,
    );
  const put = (ref: ObjectRef, body: unknown, options?: WriteOptions): Promise<KubeObject> =>
    call(
      target,
      'update',
      ref,
      options,
      async (request, trail) => (await update(request, decode(request, body, trail))).object,
    );
  const remove = async (
    verb: 'delete' | 'deletecollection',
    ref: ObjectRef,
    options: DeleteOptions,
    run: (request: ApiRequest) => Promise<unknown>,
  ): Promise<void> => {
    checkDeleteOptions(options);
    await call(target, verb, ref, { dryRun: Boolean(options.dryRun?.length) }, run);
  };
  const named = (parent: ObjectRef, body: Body): Body => ({
    ...body,
    metadata: { name: parent.name, ...body.metadata },
  });

  return {
    get: (ref) => get(ref),
    find: (ref) => call(target, 'get', ref, undefined, (request) => find(request)),
    list: (options = {}) => call(target, 'list', selectionOf(options), undefined, (request) => list(request, options)),
    watch: (options = {}) =>
      localWatch(
        (handle) => call(target, 'watch', selectionOf(options), undefined, handle),
        options,
        target.server.signal,
      ),
    create: (object, options) => post(object.metadata ?? {}, object, options),
    update: (object, options) => put(object.metadata ?? {}, object, options),
    patch: (ref, changes, options) =>
      call(target, 'patch', ref, options, async (request, trail) => {
        trail?.request(changes, false);
        return (await patch(request, options?.type ?? 'merge', { value: plainJson(changes) })).object;
      }),
    apply: (object, options) =>
      call(target, 'apply', (object as Body).metadata ?? {}, options, async (request, trail) => {
        const configuration = plainJson({ apiVersion: target.apiVersion, kind: target.kind, ...object }) as JsonObject;
        trail?.request(configuration, false);
        return (await apply(request, configuration, options?.force ?? false)).object;
      }),
    delete: (ref, options = {}) =>
      remove('delete', ref, options, async (request) => (await deleteObject(request, options)).answer),
    deleteCollection: (selection, options = {}) =>
      remove('deletecollection', { namespace: selection.namespace }, options, (request) =>
        deleteCollection(request, selection, options),
      ),
    subresource: <S>(subresource: string) => ({
      get: (parent) => get(parent, { subresource }) as Promise<S>,
      create: (parent, body) => post(parent, named(parent, body as Body), { subresource }),
      update: (parent, body) => put(parent, named(parent, body as Body), { subresource }) as Promise<S>,
    }),
  };
}

/** A Client that skips sockets and encoding, and nothing else. */
export function localClient(server: ApiServer, caller: LocalCaller): Client {
  const clients = new Map<string, ResourceClient<KubeObject>>();
  return {
    resource(apiVersion: string, kind: string) {
      const key = `${apiVersion} ${kind}`;
      if (!clients.has(key)) {
        const target = { server, caller, apiVersion, kind };
        clients.set(key, routedClient(target, resourceClient(target)));
      }
      return clients.get(key) as never;
    },
    onAggregatedChange: (listener, signal) => server.aggregator.onChange(listener, signal),
    async discover(onUnavailable) {
      const isRemote = ({ apiVersion, kind }: Pick<Target, 'apiVersion' | 'kind'>): boolean =>
        isAggregated({ server, caller, apiVersion, kind });
      const byCollection = new Map<string, Resource>();
      for (const each of server.registry.catalog.all) {
        if (
          !each.computed &&
          !isRemote(each) &&
          (each.apiVersion === each.storageVersion || !byCollection.has(each.collection))
        )
          byCollection.set(each.collection, each);
      }
      const stored = [...byCollection.values()].map(({ apiVersion, kind, plural, namespaced, verbs }) => ({
        apiVersion,
        kind,
        plural,
        namespaced,
        verbs,
      }));
      return [...stored, ...server.aggregator.discover(onUnavailable).filter(isRemote)];
    },
  };
}
