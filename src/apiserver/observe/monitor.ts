import { apiVersionOf } from '../../api/object.ts';
import { minorOf } from '../../api/version.ts';
import { perObject, perText } from '../../base/lazy.ts';
import type { Log } from '../../base/log.ts';
import { family, Histogram, labelled, type Sample, Totals } from '../../base/metrics.ts';
import type { Action } from '../../registry/authorizer.ts';
import { verbsOf } from '../../registry/endpoint.ts';
import type { Registry } from '../../registry/request.ts';
import type { Resource } from '../../registry/resource.ts';
import type { ApiCall } from '../pipeline/call.ts';
import { logTimeout, logTrace, SLOW_MS, scopeOf } from './request-log.ts';

const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'];
const READS = ['GET', 'LIST', 'WATCH'];
const LABELS: Record<string, string> = {
  get: 'GET',
  list: 'LIST',
  watch: 'WATCH',
  create: 'POST',
  update: 'PUT',
  patch: 'PATCH',
  delete: 'DELETE',
  deletecollection: 'DELETE',
};
const PATHS = ['/healthz', '/livez', '/readyz', '/version', '/metrics'];

/** Its labels are made once, since a new string would have to be hashed for every count. */
interface Series {
  labels: string;
  withCode: Record<number, string>;
}

const seriesWith = (labels: string): Series => ({ labels, withCode: {} });

const seriesFor = perObject(({ group, plural, version }: Resource) =>
  perText((middle) =>
    seriesWith(`component="apiserver",group="${group}",resource="${plural}",${middle},version="${version}"`),
  ),
);

function verbLabelOf({ action, http, isApply }: ApiCall): string {
  if (isApply) return 'APPLY';
  if (!http || action.verb === 'list' || action.verb === 'watch') return LABELS[action.verb] ?? 'other';
  return METHODS.includes(http.exchange.method) ? http.exchange.method : 'other';
}

/** Counts and times requests, under upstream's names. */
export class Monitor {
  readonly #registry: Registry;
  readonly #log: Log;
  readonly #requests = new Totals();
  readonly #terminations = new Totals();
  readonly #longRunning = new Totals();
  readonly #durations = new Histogram();
  readonly #inFlight = { mutating: 0, readOnly: 0 };

  constructor(registry: Registry, log: Log) {
    this.#registry = registry;
    this.#log = log;
  }

  /** Only what is served becomes a label, or any client could make as many series as it liked. */
  #seriesOf(action: Action, verb: string): Series {
    const { group, version, plural, subresource, path } = action;
    const resource = this.#registry.catalog.byPlural(apiVersionOf(group, version), plural);
    if (!resource || !verbsOf({ resource, subresource })) {
      const named = PATHS.includes(path) ? path : '';
      return seriesWith(`component="",group="",resource="",scope="",subresource="${named}",verb="${verb}",version=""`);
    }
    return seriesFor(resource)(`scope="${scopeOf(action)}",subresource="${subresource}",verb="${verb}"`);
  }

  /** Counts the call when it ends. Returns what to call if its time runs out before that. */
  observe(call: ApiCall): () => void {
    const { action, http, isLongRunning } = call;
    const verb = verbLabelOf(call);
    const { labels, withCode } = this.#seriesOf(action, verb);
    const began = performance.now();
    const kind = READS.includes(verb) ? 'readOnly' : 'mutating';
    if (isLongRunning) this.#longRunning.add(labels);
    else this.#inFlight[kind]++;
    let isCounted = false;
    const count = (timedOut = false): void => {
      if (isCounted) return;
      isCounted = true;
      const ms = performance.now() - began;
      const status = timedOut ? 504 : call.code;
      withCode[status] ??= `code="${status}",${labels}`;
      const code = withCode[status];
      if (isLongRunning) this.#longRunning.add(labels, -1);
      else this.#inFlight[kind]--;
      this.#requests.add(code);
      this.#durations.observe(labels, ms / 1000);
      if (timedOut || status === 429) this.#terminations.add(code);
      if (http && !isLongRunning && ms >= SLOW_MS && action.plural) logTrace(this.#log, http, action, verb, ms);
      if (http && timedOut) logTimeout(this.#log, http, action);
    };
    call.onEnd(count);
    return () => count(true);
  }

  metrics(): string {
    const { store, catalog } = this.#registry;
    const stored = catalog.all.filter(({ computed, verbs }) => !computed && verbs.includes('list'));
    const objects = new Map(
      stored.map(({ group, plural, collection }) => [
        labelled({ resource: group ? `${plural}.${group}` : plural }),
        store.count(collection),
      ]),
    );
    const inFlight = Object.entries(this.#inFlight).map(
      ([kind, count]): Sample => [labelled({ request_kind: kind }), count],
    );
    const { user, system } = process.cpuUsage();
    const { version } = this.#registry.release;
    return [
      family('apiserver_current_inflight_requests', 'gauge', inFlight),
      family('apiserver_longrunning_requests', 'gauge', this.#longRunning),
      this.#durations.format('apiserver_request_duration_seconds'),
      family('apiserver_request_terminations_total', 'counter', this.#terminations),
      family('apiserver_request_total', 'counter', this.#requests),
      family('apiserver_storage_objects', 'gauge', objects),
      family('kubernetes_build_info', 'gauge', [
        [labelled({ git_version: version, major: 1, minor: minorOf(version) }), 1],
      ]),
      family('process_cpu_seconds_total', 'counter', [['', (user + system) / 1e6]]),
      family('process_resident_memory_bytes', 'gauge', [['', process.memoryUsage.rss()]]),
      family('process_start_time_seconds', 'gauge', [['', Math.round(performance.timeOrigin) / 1000]]),
    ].join('');
  }
}
