import type { APIService } from '../../api/generated/apiregistration-v1.ts';
import type { KubeObject, User } from '../../api/object.ts';
import { deepEqual } from '../../base/json.ts';
import { lazy } from '../../base/lazy.ts';
import type { ResourceClient, ServedResource } from '../../client/client.ts';
import type { Action } from '../../registry/authorizer.ts';
import type { Resource } from '../../registry/resource.ts';
import { API_SERVICES, availabilityOf, LOCAL } from '../../rules/api-service.ts';
import { StoreCache } from '../../storage/store-cache.ts';
import { AGGREGATOR_GROUP, type BackendDiscovery, groupsOf, type ServedGroup } from '../discovery/groups.ts';
import { withApiServices } from '../discovery/registered.ts';
import type { Target } from '../local-call.ts';
import type { Dialer } from '../outbound/dialer.ts';
import type { Reply } from '../reply.ts';
import type { Aggregation, ApiServer } from '../server.ts';
import { manageLocalApiServices } from './automanaged.ts';
import { FrontProxy } from './front-proxy.ts';
import type { CheckResult } from './monitor.ts';
import { aggregatedResources } from './resources.ts';

const GROUP_VERSION_PATH = /^(?:\/openapi\/v3)?\/apis\/([^/]+)\/([^/]+)/;

const nameOf = (apiVersion: string): string => apiVersion.split('/').reverse().join('.');

/** Handing APIServices themselves to a backend would leave no way to take that back. */
const mayBeAggregated = ({ spec }: APIService): boolean => spec.group !== AGGREGATOR_GROUP;

/** The APIServices, and what follows from them. All that concerns remote ones is loaded when the first appears. */
export class Aggregator implements Aggregation {
  readonly #server: ApiServer;
  readonly #dialer: Dialer;
  readonly #frontProxy: FrontProxy;
  readonly #apiServices = new StoreCache<APIService>(API_SERVICES);
  readonly #remote = new Map<string, APIService>();
  readonly #results = new Map<string, CheckResult>();
  readonly #listeners = new Set<() => void>();
  #listed: { all: readonly Resource[]; groups: ServedGroup[] } | undefined;

  readonly #backends = lazy(
    async () => new (await import('./backends.ts')).Backends(this.#dialer, this.#frontProxy, this.#server.signal),
  );
  readonly #monitor = lazy(async () => {
    const { Monitor } = await import('./monitor.ts');
    return new Monitor(this.#server, await this.#backends(), (name, result) => {
      if (deepEqual(result, this.#results.get(name))) return;
      if (result) this.#results.set(name, result);
      else this.#results.delete(name);
      this.#listed = undefined;
      this.#announce();
    });
  });

  constructor(server: ApiServer, dialer: Dialer) {
    this.#server = server;
    this.#frontProxy = new FrontProxy(server.proxyAuthority);
    this.#dialer = dialer;
  }

  async start(clientCa: string): Promise<void> {
    const { store } = this.#server.registry;
    const apiServices = await this.#apiServices.start(store);
    await Promise.all([
      manageLocalApiServices(this.#server, apiServices),
      this.#frontProxy.publish(this.#server, clientCa),
    ]);
    for (const apiService of apiServices.list()) this.#note(apiService.metadata.name ?? '', apiService);
    apiServices.onChange((name, apiService) => this.#note(name, apiService));
  }

  get groups(): ServedGroup[] {
    const { all } = this.#server.registry.catalog;
    if (this.#listed?.all !== all)
      this.#listed = {
        all,
        groups: withApiServices(groupsOf(all), this.#apiServices.list().filter(mayBeAggregated), this.#results),
      };
    return this.#listed.groups;
  }

  remote(apiVersion: string): { apiService: APIService; discovered?: BackendDiscovery } | undefined {
    if (!this.#remote.size) return undefined;
    const name = nameOf(apiVersion);
    const apiService = this.#remote.get(name);
    return apiService && { apiService, discovered: this.#results.get(name)?.discovered };
  }

  async discovered(apiVersion: string): Promise<BackendDiscovery | undefined> {
    const name = nameOf(apiVersion);
    // As after a restart, when the condition is that of the last run.
    const isUnasked = (apiService = this.#remote.get(name)): boolean =>
      !!apiService && availabilityOf(apiService)?.status === 'True' && !this.#results.has(name);
    while (isUnasked()) {
      const heard = new AbortController();
      await new Promise<void>((resolve) => this.onChange(resolve, heard.signal));
      heard.abort();
    }
    return this.#results.get(name)?.discovered;
  }

  discover(onUnavailable?: (apiVersion: string) => void): ServedResource[] {
    if (!this.#remote.size) return [];
    for (const [name, { spec }] of this.#remote) {
      const { discovered, isSimulated } = this.#results.get(name) ?? {};
      // In a real cluster it would be up, and here it can never hold an object, so nothing should wait for it.
      if (spec.group && !discovered && !isSimulated) onUnavailable?.(`${spec.group}/${spec.version}`);
    }
    return aggregatedResources(this.groups);
  }

  onChange(listener: () => void, signal: AbortSignal): void {
    if (signal.aborted) return;
    this.#listeners.add(listener);
    signal.addEventListener('abort', () => this.#listeners.delete(listener));
  }

  async client(target: Target): Promise<ResourceClient<KubeObject>> {
    return (await import('./client.ts')).aggregatedClient(await this.#backends(), target);
  }

  proxy(reply: Reply, user: User, action: Action, deadlineMs: number): Promise<void> | undefined {
    if (!this.#remote.size) return undefined;
    const [, group, version] = GROUP_VERSION_PATH.exec(action.path) ?? [];
    const apiService = this.#remote.get(`${version}.${group}`);
    if (!apiService || apiService.spec.group !== group) return undefined;
    return Promise.all([import('./proxy.ts'), this.#backends()]).then(([{ forward }, backends]) =>
      forward(backends, apiService, { reply, user, action, deadlineMs }),
    );
  }

  #announce(): void {
    for (const listener of this.#listeners) listener();
  }

  #note(name: string, apiService: APIService | undefined): void {
    this.#listed = undefined;
    if (apiService && !mayBeAggregated(apiService)) return;
    const wasRemote = this.#remote.delete(name);
    if (apiService?.spec.service) this.#remote.set(name, apiService);
    if (wasRemote || apiService?.spec.service) this.#announce();
    const { status, reason, message } = (apiService && availabilityOf(apiService)) ?? {};
    const isSettledLocal = !apiService || (!apiService.spec.service && deepEqual({ status, reason, message }, LOCAL));
    if (wasRemote || !isSettledLocal) void this.#monitor().then((monitor) => monitor.track(name, apiService));
  }
}
