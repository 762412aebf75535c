// API Priority and Fairness.
import type { FlowSchema, PriorityLevelConfiguration } from '../../api/generated/flowcontrol-v1.ts';
import { apiVersionOf } from '../../api/object.ts';
import { family, Histogram, labelled, type Sample, Totals } from '../../base/metrics.ts';
import type { Action } from '../../registry/authorizer.ts';
import type { Registry } from '../../registry/request.ts';
import { StoreCache } from '../../storage/store-cache.ts';
import { type ApiCall, PlainRefusal } from '../pipeline/call.ts';
import type { Reply } from '../reply.ts';
import { byPrecedence, flowOf, matches } from './classify.ts';
import { Level, type Ticket } from './level.ts';
import { Pacer, STEPS_PER_ITERATION } from './turns.ts';

/** Upstream's default, which the priority levels share out. */
const SERVER_SEATS = 600;
const OBJECTS_PER_SEAT = 100;
const MAX_SEATS = 10;
const READS = ['get', 'list', 'watch', 'head'];

interface Lane {
  schema: FlowSchema;
  level: Level;
  headers: Record<string, string | undefined>;
  labels: string;
  /** The labels of a wait that ended well. */
  executed: string;
}

export class FlowControl {
  readonly #registry: Registry;
  readonly #seats: number;
  readonly #pacer = new Pacer();
  readonly #levels = new Map<string | undefined, Level>();
  readonly #dispatched = new Totals();
  readonly #rejected = new Totals();
  readonly #waits = new Histogram();
  #lanes: Lane[] = [];

  constructor(registry: Registry, seats = SERVER_SEATS) {
    this.#seats = seats;
    this.#registry = registry;
  }

  /** Reads the configuration, and follows it from then on. */
  async start(): Promise<void> {
    const { store } = this.#registry;
    const schemas = await new StoreCache<FlowSchema>('flowschemas').start(store);
    const levels = await new StoreCache<PriorityLevelConfiguration>('prioritylevelconfigurations').start(store);
    const configure = (): void => this.#configure(schemas.list(), levels);
    schemas.onChange(configure);
    levels.onChange(configure);
    configure();
  }

  #configure(schemas: readonly FlowSchema[], configurations: StoreCache<PriorityLevelConfiguration>): void {
    const sharesOf = ({ spec }: PriorityLevelConfiguration): number =>
      (spec.limited ?? spec.exempt)?.nominalConcurrencyShares ?? 0;
    const total = configurations.list().reduce((sum, each) => sum + sharesOf(each), 0);
    for (const name of this.#levels.keys()) if (!configurations.get(name ?? '')) this.#levels.delete(name);
    for (const configuration of configurations.list()) {
      const { metadata, spec } = configuration;
      const level = this.#levels.get(metadata.name) ?? new Level(() => this.#registry.store.isStalled === true);
      this.#levels.set(metadata.name, level);
      level.limit = spec.limited ? Math.max(1, Math.ceil((this.#seats * sharesOf(configuration)) / total)) : Infinity;
      level.queuing = spec.limited?.limitResponse.queuing;
      level.dispatch();
    }
    this.#lanes = schemas.toSorted(byPrecedence).flatMap((schema) => {
      const { name } = schema.spec.priorityLevelConfiguration;
      const level = this.#levels.get(name);
      const headers = {
        'x-kubernetes-pf-flowschema-uid': schema.metadata.uid,
        'x-kubernetes-pf-prioritylevel-uid': configurations.get(name)?.metadata.uid,
      };
      const labels = labelled({ flow_schema: schema.metadata.name ?? '', priority_level: name });
      return level ? { schema, level, headers, labels, executed: `execute="true",${labels}` } : [];
    });
  }

  #seatsFor({ verb, group, version, plural, name }: Action, reply: Reply): number {
    const resource =
      verb === 'list' && !name ? this.#registry.catalog.byPlural(apiVersionOf(group, version), plural) : undefined;
    if (!resource) return 1;
    const objects = Math.min(
      this.#registry.store.count(resource.collection),
      Number(reply.query.text('limit')) || Infinity,
    );
    return Math.max(1, Math.min(MAX_SEATS, Math.ceil(objects / OBJECTS_PER_SEAT)));
  }

  /** Gives the call its seats, now or in its turn, or refuses it. A long-running one holds them only until it has begun. */
  admit(call: ApiCall, reply: Reply): Promise<void> | undefined {
    const { user, action } = call;
    const lane = this.#lanes.find(({ schema }) => matches(schema, user, action));
    if (!lane) return undefined;
    reply.extraHeaders = lane.headers;
    const ticket = {
      flow: flowOf(lane.schema, user, action),
      seats: this.#seatsFor(action, reply),
      isWrite: !READS.includes(action.verb),
    };
    const entering = lane.level.enter(ticket, call.deadlineMs / 4);
    const seat = (refusal: string | undefined, waitedSeconds: number): Promise<void> | undefined => {
      this.#waits.observe(refusal ? `execute="false",${lane.labels}` : lane.executed, waitedSeconds);
      if (!refusal) return this.#dispatch(call, reply, lane, ticket);
      this.#rejected.add(`${lane.labels},reason="${refusal}"`);
      reply.extraHeaders = { ...lane.headers, 'retry-after': '1' };
      throw new PlainRefusal(429, 'TooManyRequests', 'Too many requests, please try again later.');
    };
    if (typeof entering !== 'object') return seat(entering, 0);
    const began = performance.now();
    return entering.then((refusal) => seat(refusal, (performance.now() - began) / 1000));
  }

  #dispatch(call: ApiCall, reply: Reply, { level, labels }: Lane, ticket: Ticket): Promise<void> | undefined {
    const { user, action } = call;
    this.#dispatched.add(labels);
    const leave = (): void => level.leave(ticket);
    const isUrgent = action.plural === 'leases' && action.name;
    const steps = ticket.seats > 1 ? STEPS_PER_ITERATION : 1;
    const pacing = isUrgent ? undefined : this.#pacer.pace(`${user.name} ${action.verb}`, steps);
    if (call.isLongRunning) return pacing ? pacing.then(leave) : void leave();
    // A large answer takes memory and work until its client has read it.
    call.onEnd(() =>
      ticket.seats > 1 && !call.failure ? void reply.exchange.delivered(call.deadlineMs).then(leave) : leave(),
    );
    return pacing;
  }

  metrics(): string {
    const gauge = (name: string, read: (level: Level) => number): string => {
      const samples = [...this.#levels].map(
        ([level, each]): Sample => [labelled({ priority_level: level ?? '' }), read(each)],
      );
      return family(`apiserver_flowcontrol_${name}`, 'gauge', samples);
    };
    return [
      gauge('current_executing_requests', ({ executing }) => executing),
      gauge('current_inqueue_requests', ({ queued }) => queued),
      gauge('nominal_limit_seats', ({ limit }) => (limit < Infinity ? limit : 0)),
      family('apiserver_flowcontrol_dispatched_requests_total', 'counter', this.#dispatched),
      family('apiserver_flowcontrol_rejected_requests_total', 'counter', this.#rejected),
      this.#waits.format('apiserver_flowcontrol_request_wait_duration_seconds'),
    ].join('');
  }
}
