import type { KubeObject } from '../api/object.ts';
import { lazy } from '../base/lazy.ts';
import type { ResourceClient } from '../client/client.ts';
import { LOOPBACK_USER, type Target } from './local-call.ts';

type Api = ResourceClient<KubeObject>;

/**
 * The server's own client never leaves it, and nor does a built-in kind, on which the controllers depend. Only one that
 * is computed, such as a metric, gives way to a backend that answers.
 */
export function isAggregated({ server, caller, apiVersion, kind }: Target): boolean {
  const remote = caller.user.name === LOOPBACK_USER ? undefined : server.aggregator.remote(apiVersion);
  if (!remote) return false;
  const own = server.registry.catalog.byKind(apiVersion, kind);
  return !own || !!own.custom || (!!own.computed && !!remote.discovered);
}

/** Sends each call to `local`, or to the aggregated API that serves the kind at that moment. */
export function routedClient(target: Target, local: Api): Api {
  const remote = lazy(() => target.server.aggregator.client(target));
  const routed =
    <Args extends unknown[], T>(method: (api: Api) => (...args: Args) => Promise<T>) =>
    (...args: Args): Promise<T> =>
      isAggregated(target) ? remote().then((api) => method(api)(...args)) : method(local)(...args);
  const remoteWatch: Api['watch'] = async function* (options) {
    yield* (await remote()).watch(options);
  };
  return {
    get: routed((api) => api.get),
    find: routed((api) => api.find),
    list: routed((api) => api.list),
    watch: (options) => (isAggregated(target) ? remoteWatch(options) : local.watch(options)),
    create: routed((api) => api.create),
    update: routed((api) => api.update),
    patch: routed((api) => api.patch),
    apply: routed((api) => api.apply),
    delete: routed((api) => api.delete),
    deleteCollection: routed((api) => api.deleteCollection),
    subresource: <S>(name: string) => ({
      get: routed((api) => api.subresource<S>(name).get),
      create: routed((api) => api.subresource<S>(name).create),
      update: routed((api) => api.subresource<S>(name).update),
    }),
  };
}
