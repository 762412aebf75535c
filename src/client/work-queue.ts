import { hasReason, StatusError } from '../api/status.ts';
import { backOffDelay } from '../base/back-off.ts';
import type { Cancel } from '../base/clock.ts';
import { Queue } from '../base/queue.ts';
import { Causes } from './causes.ts';
import type { Environment } from './environment.ts';

export const RECONCILER_ERROR = 'Reconciler error';

const RETRY = { firstMs: 5, longestMs: 1_000_000 };
const FULLNESS_LOG_MS = 60_000;
const DEFAULT_CONCURRENCY = 16;
/** A lost race is retried at once this many times, so that it needs no time to pass on a stepped clock. */
const PROMPT_RETRIES = 3;

/** `requeueAfter` asks for another reconcile in that many milliseconds, should nothing cause one sooner. */
// biome-ignore lint/suspicious/noConfusingVoidType: most reconcilers return nothing.
export type Outcome = { requeueAfter?: number } | void;

interface Worker {
  reconcile(key: string): Promise<Outcome>;
  concurrency?: number;
}

export const isNamespaceTerminating = (error: unknown): boolean =>
  error instanceof StatusError &&
  !!error.status.details?.causes?.some(({ reason }) => reason === 'NamespaceTerminating');

export const isClusterFull = (error: unknown): boolean => hasReason(error, 'InsufficientStorage');

/** Someone else wrote first, which is no fault. */
export const isRace = (error: unknown): boolean =>
  hasReason(error, 'Conflict', 'NotFound', 'AlreadyExists') || isNamespaceTerminating(error);

/** Runs keys, each once however often it was added, and retries those that fail. */
export class WorkQueue {
  readonly #environment: Environment;
  readonly #name: string;
  readonly #worker: Worker;
  readonly #causes: Causes;
  readonly #ready = new Queue<string>();
  /** The keys in progress, and whether each was added again meanwhile. */
  readonly #running = new Map<string, boolean>();
  readonly #timers = new Map<string, { due: number; cancel: Cancel }>();
  readonly #failures = new Map<string, number>();
  #toldOfFullnessAt = -Infinity;
  #freeLanes = 0;
  #lanesAwaitingTurn = 0;

  constructor(environment: Environment, name: string, worker: Worker, causes = new Causes()) {
    this.#causes = causes;
    this.#environment = environment;
    this.#name = name;
    this.#worker = worker;
  }

  start(): void {
    this.#freeLanes = this.#worker.concurrency ?? DEFAULT_CONCURRENCY;
    this.#openLanes();
  }

  add(key: string, afterMs = 0): void {
    this.#causes.woke(key, this.#environment.informers.delivering.revision);
    if (afterMs > 0) this.#addLater(key, afterMs);
    else if (this.#running.has(key)) this.#running.set(key, true);
    else this.#ready.add(key);
    this.#openLanes();
  }

  #addLater(key: string, afterMs: number): void {
    const { clock } = this.#environment;
    const due = clock.now() + afterMs;
    const existing = this.#timers.get(key);
    if (existing && existing.due <= due) return;
    existing?.cancel();
    const cancel = clock.after(afterMs, () => {
      this.#timers.delete(key);
      this.add(key);
    });
    this.#timers.set(key, { due, cancel });
  }

  #openLanes(): void {
    const { activity, signal } = this.#environment;
    while (!signal.aborted && this.#freeLanes > 0 && this.#lanesAwaitingTurn < this.#ready.size) {
      this.#freeLanes--;
      void activity.track(this.#runOne());
    }
  }

  async #runOne(): Promise<void> {
    const { activity, signal } = this.#environment;
    this.#lanesAwaitingTurn++;
    await activity.turn();
    this.#lanesAwaitingTurn--;
    const key = this.#ready.take();
    if (key === undefined || signal.aborted) return;
    this.#timers.get(key)?.cancel();
    this.#timers.delete(key);
    this.#running.set(key, false);
    this.#causes.begin(key);
    const delay = await this.#attempt(key);
    this.#causes.end(key, this.#failures.has(key));
    const again = this.#running.get(key);
    this.#running.delete(key);
    this.#freeLanes++;
    if (again || delay !== undefined) this.add(key, again ? 0 : delay);
    else this.#openLanes();
  }

  #hasToldOfFullness(): boolean {
    const now = this.#environment.clock.now();
    if (now - this.#toldOfFullnessAt < FULLNESS_LOG_MS) return true;
    this.#toldOfFullnessAt = now;
    return false;
  }

  /** Resolves to the delay before the next run, if there is to be one. */
  async #attempt(key: string): Promise<number | undefined> {
    try {
      const outcome = await this.#worker.reconcile(key);
      this.#failures.delete(key);
      return outcome ? outcome.requeueAfter : undefined;
    } catch (error) {
      const { log, signal } = this.#environment;
      const failures = (this.#failures.get(key) ?? 0) + 1;
      this.#failures.set(key, failures);
      if (isRace(error)) return backOffDelay(RETRY, failures - PROMPT_RETRIES);
      // A full cluster would say so for each of its pods, and at each retry.
      if (!signal.aborted && !(isClusterFull(error) && this.#hasToldOfFullness()))
        log.error(error, RECONCILER_ERROR, { controller: this.#name, key });
      return backOffDelay(RETRY, failures);
    }
  }
}
