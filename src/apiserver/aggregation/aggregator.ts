import type { APIService } from '../../api/generated/apiregistration-v1.ts';
import type { User } from '../../api/object.ts';
import { deepEqual } from '../../base/json.ts';
import { lazy } from '../../base/lazy.ts';
import type { Action } from '../../registry/authorizer.ts';
import type { Resource } from '../../registry/resource.ts';
import { API_SERVICES, availabilityOf, LOCAL } from '../../rules/api-service.ts';
import { AGGREGATOR_GROUP, groupsOf, type Offer, type ServedGroup } from '../discovery/groups.ts';
import { withApiServices } from '../discovery/registered.ts';
import type { Dialer } from '../outbound/dialer.ts';
import type { Reply } from '../reply.ts';
import type { Aggregation, ApiServer } from '../server.ts';
import { manageLocalApiServices } from './automanaged.ts';
import { FrontProxy } from './front-proxy.ts';

const GROUP_VERSION_PATH = /^(?:\/openapi\/v3)?\/apis\/([^/]+)\/([^/]+)/;

/** The APIServices, and what follows from them. All that concerns remote ones is loaded when the first appears. */
export class Aggregator implements Aggregation {
  readonly #server: ApiServer;
  readonly #dialer: Dialer;
  readonly #frontProxy: FrontProxy;
  readonly #registered = new Map<string, APIService>();
  readonly #remote = new Map<string, APIService>();
  readonly #offers = new Map<string, Offer>();
  #listed: { all: readonly Resource[]; groups: ServedGroup[] } | undefined;

  readonly #backends = lazy(
    async () => new (await import('./backends.ts')).Backends(this.#dialer, this.#frontProxy, this.#server.signal),
  );
  readonly #monitor = lazy(async () => {
    const { Monitor } = await import('./monitor.ts');
    return new Monitor(this.#server, await this.#backends(), (name, offer) => {
      if (offer) this.#offers.set(name, offer);
      else this.#offers.delete(name);
      this.#listed = undefined;
    });
  });

  constructor(server: ApiServer, dialer: Dialer) {
    this.#server = server;
    this.#frontProxy = new FrontProxy(server.proxyAuthority);
    this.#dialer = dialer;
  }

  async start(clientCa: string): Promise<void> {
    const { store } = this.#server.registry;
    await Promise.all([manageLocalApiServices(this.#server), this.#frontProxy.publish(this.#server, clientCa)]);
    const { objects, revision } = await store.list(API_SERVICES);
    for (const object of objects) this.#note(object.metadata.name ?? '', object as APIService);
    store.watch(API_SERVICES, revision, ({ key, object }) => this.#note(key, object as APIService | undefined));
  }

  get groups(): ServedGroup[] {
    const { all } = this.#server.registry.catalog;
    if (this.#listed?.all !== all)
      this.#listed = { all, groups: withApiServices(groupsOf(all), this.#registered.values(), this.#offers) };
    return this.#listed.groups;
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

  #note(name: string, apiService: APIService | undefined): void {
    // Handing APIServices themselves to a backend would leave no way to take that back.
    if (apiService?.spec.group === AGGREGATOR_GROUP) return;
    this.#listed = undefined;
    const wasRemote = this.#remote.delete(name);
    if (apiService) this.#registered.set(name, apiService);
    else this.#registered.delete(name);
    if (apiService?.spec.service) this.#remote.set(name, apiService);
    const { status, reason, message } = (apiService && availabilityOf(apiService)) ?? {};
    const isSettledLocal = !apiService || (!apiService.spec.service && deepEqual({ status, reason, message }, LOCAL));
    if (wasRemote || !isSettledLocal) void this.#monitor().then((monitor) => monitor.track(name, apiService));
  }
}
