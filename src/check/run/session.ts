// One cluster with one operator, and the ways to wait for them.
import { setTimeout as sleep } from 'node:timers/promises';
import { type KubeObject, keyOf } from '../../api/object.ts';
import { StatusError } from '../../api/status.ts';
import type { ApiCall } from '../../apiserver/pipeline/call.ts';
import { partsOf } from '../../cluster/assemble.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import { revisionOf } from '../../storage/store.ts';
import type { Mishap, State } from '../state.ts';
import { hotLoopIn } from './hot-loop.ts';
import type { Operator } from './operator.ts';
import { isOperators, Traffic } from './traffic.ts';

const TICK_MS = 20;
const SETTLE_MS = 250;
/** Over how long a loop is measured. */
const LOOP_MS = 2000;
/** An operator that has made this many changes in one phase is not waited for any longer. */
const MAX_CHANGES = 20_000;

export interface Rest {
  /** For how long nothing may have happened. */
  quietMs: number;
  /** Until it holds, quiet counts only after `patienceMs`. */
  isExpected?(state: State): boolean;
  patienceMs: number;
  /** The wait ends then in any case, and a loop is no mishap. */
  atMostMs?: number;
}

export class Session {
  readonly cluster: Cluster;
  readonly operator: Operator;
  readonly traffic: Traffic;
  /** Sees each of the operator's calls before it is served. */
  interfere: ((call: ApiCall) => void) | undefined;
  /** Called while it waits, for what has to happen on the way. */
  meanwhile: (() => Promise<void>) | undefined;
  readonly #signal: AbortSignal;
  /** While the operator is being killed or started. */
  #transition: Promise<unknown> | undefined;
  #isDown = true;

  constructor(cluster: Cluster, operator: Operator, isIgnored: (object: KubeObject) => boolean, signal: AbortSignal) {
    this.cluster = cluster;
    this.operator = operator;
    this.traffic = new Traffic(isIgnored);
    this.#signal = signal;
    const { server, store } = partsOf(cluster).plane;
    store.observe((collection, change) => this.traffic.changed(collection, change));
    server.pipeline.observe({ ended: (call) => this.traffic.ended(call) });
    server.pipeline.use((call) => (isOperators(call) ? this.#admit(call) : undefined));
  }

  /** What a dying operator still sends goes unanswered until it is dead, so that it cannot react to an error. */
  #admit(call: ApiCall): Promise<never> | undefined {
    if (this.#isDown)
      return sleep(SETTLE_MS).then(() => Promise.reject(new StatusError(410, 'Gone', 'the operator was killed')));
    this.traffic.called(call);
    this.interfere?.(call);
    return undefined;
  }

  async tick(): Promise<void> {
    await sleep(TICK_MS);
    this.#signal.throwIfAborted();
    await this.meanwhile?.();
  }

  /** Resolves to whether the built-in controllers came to rest at once. */
  settle(): Promise<boolean> {
    return Promise.race([this.cluster.settled().then(() => true), sleep(SETTLE_MS, false, { ref: false })]);
  }

  /** Its locks are released, or the next start would wait for them to run out. */
  async kill(): Promise<void> {
    this.#isDown = true;
    await this.operator.kill();
    const { store } = partsOf(this.cluster).plane;
    while (this.traffic.inFlight > 0) await this.tick();
    for (const [place, lock] of [...this.traffic.locks])
      await store.delete(place.slice(0, place.indexOf(' ')), keyOf(lock.metadata), revisionOf(lock));
    for (let ticks = 0; ticks < 100 && [...this.traffic.watching.values()].some(Boolean); ticks++) await this.tick();
  }

  /** Resolves once it has made a request and watches `resources`, has exited, or has had `withinMs`. */
  async start(resources: ReadonlySet<string>, withinMs: number): Promise<void> {
    const { traffic, operator } = this;
    const asked = traffic.requests.length;
    const deadline = performance.now() + withinMs;
    this.#isDown = false;
    await operator.start();
    const isUp = (): boolean =>
      traffic.requests.length > asked && [...resources].every((each) => traffic.watching.get(each));
    while (!isUp() && !operator.exit && performance.now() < deadline) await this.tick();
    traffic.lastProgress = performance.now();
  }

  /** For a restart that begins in the middle of a wait. */
  inBackground(transition: Promise<unknown>): void {
    this.#transition = transition;
    transition.catch(() => {});
  }

  /** Waits until nothing more happens. Resolves to what went wrong instead, if something did. */
  async rest({
    quietMs,
    isExpected,
    patienceMs,
    atMostMs = Infinity,
  }: Rest): Promise<Omit<Mishap, 'phase'> | undefined> {
    const { traffic, operator } = this;
    let began = performance.now();
    let lastTick = began;
    /** Time in which the operator could have acted and did not. A busy machine must not make it look idle. */
    let quiet = 0;
    let judged = { revision: -1, isMet: false };
    for (;;) {
      await this.tick();
      if (this.#transition) {
        await this.#transition;
        this.#transition = undefined;
        began = performance.now();
      }
      if (operator.exit) return { type: 'exit', what: `exited ${operator.exit}` };
      const now = performance.now();
      const sinceProgress = now - Math.max(traffic.lastProgress, began);
      quiet = Math.min(sinceProgress, quiet + (operator.isBusy?.() ? 0 : Math.min(now - lastTick, 1.5 * TICK_MS)));
      lastTick = now;
      // An operator that has had no CPU yet is given longer.
      if (now - began >= (traffic.requests.length > 0 || quiet > 0 ? 1 : 3) * atMostMs) return undefined;
      const isOverdue = now - began >= Math.max(LOOP_MS, patienceMs) || traffic.changes.length > MAX_CHANGES;
      const loop = isOverdue && atMostMs === Infinity && hotLoopIn(traffic, Math.min(LOOP_MS, now - began));
      if (loop) return { type: 'hot-loop', ...loop };
      // Something that changes for ever, but slowly, is judged as it is.
      if (now - began > 5 * Math.max(patienceMs, quietMs, LOOP_MS)) return undefined;
      if (quiet < quietMs || traffic.inFlight > 0 || hotLoopIn(traffic, sinceProgress)) continue;
      const { lastProgress } = traffic;
      if (!(await this.settle()) || traffic.lastProgress !== lastProgress || this.#transition) continue;
      const { revision } = partsOf(this.cluster).plane.store;
      if (isExpected && judged.revision !== revision) judged = { revision, isMet: isExpected(traffic.state()) };
      if (!isExpected || judged.isMet || quiet >= patienceMs) return undefined;
    }
  }
}
