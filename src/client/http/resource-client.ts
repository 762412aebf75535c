import type { KubeObject, List, Status, WatchEvent } from '../../api/object.ts';
import { badRequest, hasReason } from '../../api/status.ts';
import type { ObjectRef, ResourceClient, WriteOptions } from '../client.ts';
import { type Discovery, prefixOf } from './discovery.ts';
import { errorOf, type HttpRequest, type Transport } from './transport.ts';

const PATCH_TYPES = {
  merge: 'application/merge-patch+json',
  strategic: 'application/strategic-merge-patch+json',
  json: 'application/json-patch+json',
};

interface Target {
  transport: Pick<Transport, 'call' | 'lines'>;
  discovery: Pick<Discovery, 'find'>;
  agent: string;
  apiVersion: string;
  kind: string;
}

type Place = ObjectRef & { subresource?: string; everywhere?: boolean };

function segment(text: string): string {
  if (text === '.' || text === '..') throw badRequest(`invalid name "${text}": may not be '${text}'`);
  return encodeURIComponent(text);
}

/** One kind's API, as requests for its paths. */
export function resourceClient({ transport, discovery, agent, apiVersion, kind }: Target): ResourceClient<KubeObject> {
  async function pathOf({ namespace, name, subresource, everywhere }: Place): Promise<string> {
    const { plural, namespaced } = await discovery.find(apiVersion, kind);
    const within = namespaced && (namespace || !everywhere) ? ['namespaces', namespace || 'default'] : [];
    const steps = [...within, plural, name, subresource].flatMap((step) => (step ? segment(step) : []));
    return `${prefixOf(apiVersion)}/${steps.join('/')}`;
  }
  const call = async <T>(method: string, place: Place, rest?: Partial<HttpRequest>): Promise<T> =>
    transport.call<T>({ method, path: await pathOf(place), agent, ...rest });
  async function callOne<T>(
    method: string,
    { namespace, name }: ObjectRef,
    subresource?: string,
    rest?: Partial<HttpRequest>,
  ): Promise<T> {
    if (!name) throw badRequest('resource name may not be empty');
    return call(method, { namespace, name, subresource }, rest);
  }
  const queryOf = ({ dryRun, fieldManager }: WriteOptions = {}): HttpRequest['query'] => ({
    dryRun: dryRun ? 'All' : undefined,
    fieldManager,
    fieldValidation: 'Strict',
  });
  const typed = (object: object): object => ({ apiVersion, kind, ...object });
  const named = (parent: ObjectRef, body: { metadata?: object }): object => ({
    ...body,
    metadata: { name: parent.name, ...body.metadata },
  });

  return {
    get: (ref) => callOne('GET', ref),
    async find(ref) {
      await discovery.find(apiVersion, kind);
      return callOne<KubeObject>('GET', ref).catch((error) =>
        hasReason(error, 'NotFound') ? undefined : Promise.reject(error),
      );
    },
    async list({ namespace, ...query } = {}) {
      const list = await call<List<KubeObject>>('GET', { namespace, everywhere: true }, { query });
      return { ...list, items: (list.items ?? []).map((item) => typed(item) as KubeObject) };
    },
    async *watch({ namespace, signal, ...selection } = {}) {
      if (signal?.aborted) return;
      const path = await pathOf({ namespace, everywhere: true });
      const request = { method: 'GET', path, agent, signal, query: { ...selection, watch: true } };
      for await (const event of transport.lines<WatchEvent<KubeObject> | { type: 'ERROR'; object: Status }>(request)) {
        if (event.type === 'ERROR') throw errorOf(event.object);
        yield event;
      }
    },
    create: (object, options) =>
      call('POST', { namespace: object.metadata?.namespace }, { body: typed(object), query: queryOf(options) }),
    update: (object, options) =>
      callOne('PUT', object.metadata ?? {}, options?.subresource, { body: typed(object), query: queryOf(options) }),
    patch: (ref, body, options) =>
      callOne('PATCH', ref, options?.subresource, {
        body,
        contentType: PATCH_TYPES[options?.type ?? 'merge'],
        query: queryOf(options),
      }),
    apply: (object, options) =>
      callOne('PATCH', object.metadata ?? {}, options?.subresource, {
        body: typed(object),
        contentType: 'application/apply-patch+yaml',
        query: { ...queryOf({ ...options, fieldManager: options?.fieldManager ?? agent }), force: options?.force },
      }),
    async delete(ref, body = {}) {
      await callOne('DELETE', ref, undefined, { body });
    },
    async deleteCollection({ namespace, ...query }, body = {}) {
      await call('DELETE', { namespace }, { query, body });
    },
    subresource: (name) => ({
      get: (parent) => callOne('GET', parent, name),
      create: (parent, body) => callOne('POST', parent, name, { body: named(parent, body as object) }),
      update: (parent, body) => callOne('PUT', parent, name, { body: named(parent, body as object) }),
    }),
  };
}
