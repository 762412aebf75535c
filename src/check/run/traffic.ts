// What is seen of one cluster and its operator, from the API server's side.
import type { Event } from '../../api/generated/core-v1.ts';
import { type KubeObject, keyOf, qualify } from '../../api/object.ts';
import type { ApiCall } from '../../apiserver/pipeline/call.ts';
import { fieldDiff } from '../../base/field-diff.ts';
import { deepEqual } from '../../base/json.ts';
import { perObject } from '../../base/lazy.ts';
import { isDenial } from '../../history/describe.ts';
import type { Author, Change } from '../../storage/store.ts';
import { canonical } from '../judge/canonical.ts';
import type { OperatorWrite, PhaseRecord, Place, State } from '../state.ts';

/** The user of the steps, and of anyone who has the cluster's own kubeconfig. */
const ADMIN = 'admin';
/** An object that has changed this often in one phase is going round, and no longer counts as progress. */
const MAX_PROGRESS = 50;
/** Nor does a change that is this many in a row to the same fields, as a heartbeat is. */
const MAX_ALIKE = 3;
const LOCK_ANNOTATION = 'control-plane.alpha.kubernetes.io/leader';

export const isOperators = ({ http, user }: ApiCall): boolean =>
  !!http && user.name !== ADMIN && !user.name.endsWith(':horizontal-pod-autoscaler');

/** What operators elect their leader with. */
export const isLock = (collection: string, { metadata }: KubeObject): boolean =>
  collection === 'leases' || metadata.annotations?.[LOCK_ANNOTATION] !== undefined;

export const verbOf = ({ verb, subresource }: Author, isNew: boolean): OperatorWrite['verb'] =>
  verb.startsWith('delete') || subresource === 'eviction' ? 'delete' : isNew ? 'create' : 'update';

const essenceOf = perObject((object: KubeObject) => canonical(object, true));

function textOf({ action: { verb, group, plural, subresource, namespace, name, path } }: ApiCall): string {
  if (!plural) return `${verb} ${path}`;
  return `${verb} ${qualify(plural, group)}${subresource && `/${subresource}`} ${name ? keyOf({ namespace, name }) : namespace && `in ${namespace}`}`.trim();
}

/** One thing that the operator did: a request, or a change to an object. */
export interface Beat {
  time: number;
  what: string;
  object?: KubeObject;
}

export class Traffic {
  readonly writes: OperatorWrite[] = [];
  readonly phases: PhaseRecord[] = [];
  readonly locks = new Map<Place, KubeObject>();
  /** Over all of its runs. */
  readonly watched = new Set<string>();
  /** By resource, how many watches it has open. */
  readonly watching = new Map<string, number>();
  /** Those of this phase. */
  requests: Beat[] = [];
  changes: Beat[] = [];
  inFlight = 0;
  /** When something last happened that a later state could differ by. */
  lastProgress = performance.now();
  reactionMs = 0;
  gapMs = 0;
  acceptsStale = false;
  readonly #touched = new Map<Place, KubeObject | undefined>();
  readonly #written = new Map<Place, KubeObject>();
  readonly #reported = new Set<Place>();
  readonly #users = new Set<string>();
  readonly #counted = new WeakSet<Author>();
  readonly #streaks = new Map<Place, { count: number; paths: string; alike: number }>();
  readonly #isIgnored: (object: KubeObject) => boolean;
  #revision = 0;

  /** `isIgnored` is for the operator's own pods. */
  constructor(isIgnored: (object: KubeObject) => boolean) {
    this.#isIgnored = isIgnored;
  }

  /** `after` is the id of the history's last entry. */
  beginPhase(after: number): PhaseRecord {
    const record = { refusals: [], deniedWrites: [], warnings: [], after };
    this.phases.push(record);
    this.requests = [];
    this.changes = [];
    this.#streaks.clear();
    this.lastProgress = performance.now();
    return record;
  }

  state(): State {
    return {
      touched: new Map(this.#touched),
      written: new Map(this.#written),
      reported: new Set(this.#reported),
      revision: this.#revision,
    };
  }

  called(call: ApiCall): void {
    const { verb, group, plural } = call.action;
    const resource = qualify(plural, group);
    this.#users.add(call.user.name);
    if (plural === 'leases') return;
    this.requests.push({ time: performance.now(), what: textOf(call) });
    const query = call.http?.query;
    this.acceptsStale ||= !!plural && query?.text('resourceVersion') === '0';
    const count = (step: number): void => {
      if (verb === 'watch') this.watching.set(resource, (this.watching.get(resource) ?? 0) + step);
      else if (!call.isLongRunning) this.inFlight += step;
    };
    if (verb === 'watch') this.watched.add(resource);
    count(1);
    call.onEnd(() => count(-1));
  }

  /** This hears of the calls that the authorizer has refused too. */
  ended(call: ApiCall): void {
    if (!isOperators(call) || call.isDryRun || call.action.plural === 'events' || ![400, 403, 422].includes(call.code))
      return;
    this.phases.at(-1)?.refusals.push(textOf(call));
    if (!isDenial(call.refusal ?? {})) return;
    this.requests.push({ time: performance.now(), what: textOf(call) });
    const { verb, group, plural, subresource } = call.action;
    if (plural && !['get', 'list', 'watch'].includes(verb))
      this.phases.at(-1)?.deniedWrites.push(`${verb} ${qualify(plural, group)}${subresource && `/${subresource}`}`);
  }

  changed(collection: string, { key, object, previous, author, revision }: Change): void {
    const subject = (object ?? previous) as KubeObject;
    const place = `${collection} ${key}`;
    const isOperator = author !== undefined && this.#users.has(author.user);
    this.#revision = revision;
    if (collection === 'events') {
      const { type, reason = '' } = subject as Event;
      if (isOperator && type === 'Warning') this.phases.at(-1)?.warnings.push(reason);
    } else if (isLock(collection, subject)) {
      if (!object) this.locks.delete(place);
      else if (isOperator) this.locks.set(place, object);
    } else if (!this.#isIgnored(subject)) {
      this.#touched.set(place, object);
      if (isOperator || author?.user === ADMIN) this.#written.set(place, subject);
      if (isOperator) this.#wrote(place, author, subject, previous);
      if (this.#isProgress(place, object, previous, isOperator)) this.#progressed(isOperator, author?.user === ADMIN);
    }
  }

  #wrote(place: Place, author: Author, object: KubeObject, previous: KubeObject | undefined): void {
    const statusOf = (each: unknown): unknown => (each as { status?: unknown }).status;
    if (previous && !deepEqual(statusOf(previous), statusOf(object))) this.#reported.add(place);
    const { kind, metadata } = object;
    this.changes.push({
      time: performance.now(),
      what: `${kind} ${metadata.namespace}/${metadata.generateName ?? metadata.name}`,
      object,
    });
    // The deletion of a pod is two changes.
    if (this.#counted.has(author) && author.verb !== 'deletecollection') return;
    this.#counted.add(author);
    const write = {
      place,
      object,
      verb: verbOf(author, !previous),
      subresource: author.subresource,
      isPut: author.verb === 'update',
    };
    if (this.phases.length) this.writes.push({ phase: this.phases.length - 1, ...write });
  }

  #isProgress(
    place: Place,
    object: KubeObject | undefined,
    previous: KubeObject | undefined,
    isOperator: boolean,
  ): boolean {
    const streak = this.#streaks.get(place) ?? { count: 0, paths: '', alike: 0 };
    this.#streaks.set(place, streak);
    if (++streak.count > MAX_PROGRESS) return false;
    if (!object || !previous) return true;
    const paths = [...fieldDiff(essenceOf(previous), essenceOf(object))].map(({ path }) => path).join();
    streak.alike = isOperator && paths === streak.paths ? streak.alike + 1 : 0;
    streak.paths = paths;
    return paths !== '' && streak.alike < MAX_ALIKE;
  }

  /** A step may have waited for a webhook, and the operator's first write for its caches: neither says how fast it is. */
  #progressed(isOperator: boolean, isStep: boolean): void {
    const now = performance.now();
    if (this.phases.length && !isStep && this.writes.length > Number(isOperator)) {
      this.gapMs = Math.max(this.gapMs, now - this.lastProgress);
      if (isOperator) this.reactionMs = Math.max(this.reactionMs, now - this.lastProgress);
    }
    this.lastProgress = now;
  }
}
