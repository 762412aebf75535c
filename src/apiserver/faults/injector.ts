// The faults that are staged in one cluster.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Fault, type FaultSpec, millisecondsOf, type RequestChoice, readFault } from '../../api/fault.ts';
import type { Status, User } from '../../api/object.ts';
import { conflict, expired, internalError, notFound, StatusError } from '../../api/status.ts';
import { type Cancel, type Clock, systemClock } from '../../base/clock.ts';
import type { Log } from '../../base/log.ts';
import type { Action } from '../../registry/authorizer.ts';
import { MODIFIED } from '../../registry/update.ts';
import type { ApiCall } from '../pipeline/call.ts';
import { chooser } from './choice.ts';

const DEFAULT_MS = 60_000;
const MAX_FAULTS = 1000;
const WRITES = ['create', 'update', 'patch', 'delete', 'deletecollection'];
const MOMENTARY = ['drop-watches', 'expire-watches', 'kill-container'];

/** Begins a fault that reaches beyond requests, and returns what ends it. */
export type Effect = () => (() => unknown) | undefined;

export interface FaultInjectorParts {
  clock: Clock;
  log: Log;
  signal: AbortSignal;
  /** Throws if the fault cannot be had. Undefined for those that the injector sees to itself. */
  effectOf(spec: FaultSpec): Promise<Effect | undefined>;
}

export interface OpenWatch {
  user: User;
  action: Action;
  end(status?: Status): void;
}

interface Staged {
  fault: Fault;
  hits(user: User, action: Action): boolean;
  cancel: Cancel;
  undo?(): unknown;
}

function refusal(code: number, action: Action): StatusError {
  if (code === 409) return conflict(action, action.name, MODIFIED);
  if (code === 500) return internalError('a staged fault refused this request');
  return new StatusError(429, 'TooManyRequests', 'Too many requests, please try again later.', {
    retryAfterSeconds: 1,
  });
}

export class FaultInjector {
  readonly watches = new Set<OpenWatch>();
  readonly #parts: FaultInjectorParts;
  readonly #staged = new Map<string, Staged>();
  readonly #active = new Set<Staged>();
  #count = 0;

  constructor(parts: FaultInjectorParts) {
    this.#parts = parts;
    parts.signal.addEventListener('abort', () => void this.clear());
  }

  get isQuiet(): boolean {
    return this.#active.size === 0;
  }

  /** Those that have ended are listed too, until room is needed. */
  list(): Fault[] {
    return [...this.#staged.values()].map(({ fault }) => ({ ...fault }));
  }

  async add(given: unknown): Promise<Fault> {
    const spec = readFault(given);
    const effect = await this.#parts.effectOf(spec);
    this.#parts.signal.throwIfAborted();
    for (const [id, { fault }] of this.#staged)
      if (this.#staged.size >= MAX_FAULTS && fault.state === 'ended') this.#staged.delete(id);
    if (this.#staged.size >= MAX_FAULTS)
      throw new StatusError(429, 'TooManyRequests', `${MAX_FAULTS} faults are staged already`);
    const fault: Fault = { id: String(++this.#count), ...spec, state: 'waiting', hits: 0 };
    const staged: Staged = { fault, hits: chooser(spec as RequestChoice), cancel: () => {} };
    this.#staged.set(fault.id, staged);
    // A node is lost in cluster time, so that a test can skip to the evictions. The rest is about real clients.
    const clock = spec.type === 'lose-node' ? this.#parts.clock : systemClock;
    const begin = (): void => {
      fault.state = 'active';
      this.#parts.log.info('Staging a fault', { id: fault.id, type: fault.type });
      this.#active.add(staged);
      staged.undo = effect?.();
      if (spec.type === 'drop-watches' || spec.type === 'expire-watches') this.#endWatches(staged);
      if (MOMENTARY.includes(spec.type)) void this.#end(staged);
      else
        staged.cancel = clock.after(
          millisecondsOf((spec as { for?: unknown }).for ?? DEFAULT_MS),
          () => void this.#end(staged),
        );
    };
    if (spec.after) staged.cancel = clock.after(millisecondsOf(spec.after), begin);
    else begin();
    return { ...fault };
  }

  async remove(id: string): Promise<void> {
    const staged = this.#staged.get(id);
    if (!staged) throw notFound({ group: '', plural: 'faults' }, id);
    this.#staged.delete(id);
    await this.#end(staged);
  }

  async clear(): Promise<void> {
    await Promise.all([...this.#staged.keys()].map((id) => this.remove(id)));
  }

  /** Delays the request, throws its refusal, or arranges for its answer to be lost. */
  async intercept(call: ApiCall): Promise<void> {
    const { user, action, http } = call;
    for (const staged of [...this.#active]) {
      const { fault } = staged;
      // Inside the process, only a component that a fault names is hit, and `cluster.client` never.
      if (!http && !(fault as RequestChoice).user?.startsWith('system:')) continue;
      if (fault.type === 'error' && this.#strikes(staged, user, action)) throw refusal(fault.code, action);
      if (fault.type === 'latency' && this.#strikes(staged, user, action))
        await sleep(millisecondsOf(fault.delay), undefined, { ref: false });
      if (fault.type === 'lost-reply' && WRITES.includes(action.verb) && this.#strikes(staged, user, action))
        call.loseReply();
    }
  }

  /** How many milliseconds the next event of a watch is to be held back. */
  lagOf({ user, action }: OpenWatch): number {
    let lag = 0;
    for (const staged of this.#active)
      if (staged.fault.type === 'lag-watches' && this.#strikes(staged, user, action))
        lag += millisecondsOf(staged.fault.delay);
    return lag;
  }

  #endWatches(staged: Staged): void {
    const status = staged.fault.type === 'expire-watches' ? expired('too old resource version').status : undefined;
    for (const { user, action, end } of [...this.watches]) if (this.#strikes(staged, user, action)) end(status);
  }

  #strikes(staged: Staged, user: User, action: Action): boolean {
    if (!this.#active.has(staged) || !staged.hits(user, action)) return false;
    if (++staged.fault.hits === (staged.fault as RequestChoice).times) void this.#end(staged);
    return true;
  }

  async #end(staged: Staged): Promise<void> {
    staged.cancel();
    staged.fault.state = 'ended';
    if (!this.#active.delete(staged)) return;
    try {
      await staged.undo?.();
    } catch (error) {
      this.#parts.log.error(error, 'Could not end a fault', { id: staged.fault.id });
    }
  }
}
