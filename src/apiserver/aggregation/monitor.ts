import type { APIService } from '../../api/generated/apiregistration-v1.ts';
import { hasReason } from '../../api/status.ts';
import { backOffDelay } from '../../base/back-off.ts';
import type { Cancel, Clock } from '../../base/clock.ts';
import { deepEqual } from '../../base/json.ts';
import { scopedClock } from '../../base/scoped-clock.ts';
import { type Availability, availabilityOf, LOCAL, withAvailability } from '../../rules/api-service.ts';
import type { BackendDiscovery } from '../discovery/groups.ts';
import type { ApiServer } from '../server.ts';
import { checkAvailability, SERVICE_NAME_LABEL } from './availability.ts';
import { fetchDiscovery } from './backend-discovery.ts';
import { type Backends, serviceOf } from './backends.ts';

const RECHECK = { firstMs: 50, longestMs: 30_000 };

/** What the latest check found out about a backend. */
export interface CheckResult {
  discovered?: BackendDiscovery;
  /** Its Service is in order, but no pod really runs behind it. */
  isSimulated?: boolean;
}

type Publish = (name: string, result: CheckResult | undefined) => void;

interface Tracked {
  apiService: APIService;
  failures: number;
  /** Something changed during the check that is under way. */
  outdated: boolean;
  checking: boolean;
  verdict?: Availability;
  cancel?: Cancel;
}

/** Keeps each remote APIService's `Available` condition true to life, and finds out what its backend serves. */
export class Monitor {
  readonly #server: ApiServer;
  readonly #backends: Backends;
  readonly #publish: Publish;
  readonly #clock: Clock;
  readonly #tracked = new Map<string, Tracked>();

  constructor(server: ApiServer, backends: Backends, publish: Publish) {
    this.#server = server;
    this.#backends = backends;
    this.#publish = publish;
    this.#clock = scopedClock(server.clock, server.signal);
    const { store } = server.registry;
    store.watch('services/specs', store.revision, ({ key }) => this.#serviceChanged(key));
    store.watch('endpointslices', store.revision, ({ object, previous }) => {
      for (const { namespace, labels } of [object?.metadata ?? {}, previous?.metadata ?? {}])
        this.#serviceChanged(`${namespace}/${labels?.[SERVICE_NAME_LABEL]}`);
    });
  }

  /** Takes each new state of an APIService that is remote, was until now, or is local and does not say so. */
  track(name: string, apiService: APIService | undefined): void {
    const earlier = this.#tracked.get(name);
    if (!apiService?.spec.service) {
      earlier?.cancel?.();
      this.#tracked.delete(name);
      this.#publish(name, undefined);
      if (apiService) void this.#record(apiService, LOCAL);
      return;
    }
    // Our own write must not set off another check.
    const { status, reason, message } = availabilityOf(apiService) ?? {};
    const known = deepEqual(
      [earlier?.apiService.spec, earlier?.verdict],
      [apiService.spec, { status, reason, message }],
    );
    const tracked = Object.assign(earlier ?? { failures: 0, outdated: false, checking: false }, { apiService });
    this.#tracked.set(name, tracked);
    if (!known) void this.#check(tracked);
  }

  #serviceChanged(key: string): void {
    for (const tracked of this.#tracked.values()) {
      const { namespace, name } = serviceOf(tracked.apiService);
      if (key === `${namespace}/${name}`) void this.#check(tracked);
    }
  }

  async #check(tracked: Tracked): Promise<void> {
    tracked.outdated = tracked.checking;
    if (tracked.checking || this.#server.signal.aborted) return;
    tracked.cancel?.();
    tracked.checking = true;
    const { apiService } = tracked;
    const { name = '' } = apiService.metadata;
    const current = (): boolean => this.#tracked.get(name) === tracked;
    const { availability, backend } = await checkAvailability(this.#server.loopback, this.#backends, apiService);
    const passed = backend && availability.status === 'True';
    // Discovery is brought up to date first, for clients that wait for the condition.
    const discovered = passed ? await fetchDiscovery(this.#backends, backend, apiService) : undefined;
    const isSimulated = !backend && availability.reason === 'FailedDiscoveryCheck';
    if (current()) this.#publish(name, { discovered, isSimulated });
    tracked.verdict = availability;
    const recorded = current() && (await this.#record(apiService, availability));
    tracked.checking = false;
    tracked.failures = discovered && recorded ? 0 : tracked.failures + 1;
    if (!current()) return;
    if (tracked.outdated) return this.#check(tracked);
    const wait = backOffDelay(RECHECK, tracked.failures) || RECHECK.longestMs;
    if (backend || !recorded) tracked.cancel = this.#clock.after(wait, () => void this.#check(tracked));
  }

  /** Resolves to whether the condition is now stored. */
  async #record(apiService: APIService, availability: Availability): Promise<boolean> {
    const { loopback, log, signal } = this.#server;
    const status = withAvailability(apiService.status, availability, this.#clock.now());
    if (signal.aborted || deepEqual(status, apiService.status)) return true;
    try {
      const apiServices = loopback.resource('apiregistration.k8s.io/v1', 'APIService');
      await apiServices.update({ ...apiService, status }, { subresource: 'status' });
      return true;
    } catch (error) {
      if (!hasReason(error, 'Conflict', 'NotFound')) log.error(error, 'Could not update an APIService');
      return false;
    }
  }
}
