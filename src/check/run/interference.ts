// Carries out a plan's fault on the operator's calls.
import { type KubeObject, keyOf, qualify } from '../../api/object.ts';
import { conflict, internalError } from '../../api/status.ts';
import type { ApiCall } from '../../apiserver/pipeline/call.ts';
import { partsOf } from '../../cluster/assemble.ts';
import type { Commit } from '../../registry/request.ts';
import { MODIFIED } from '../../registry/update.ts';
import { revisionOf } from '../../storage/store.ts';
import type { Fault } from '../plan/plan.ts';
import type { Session } from './session.ts';
import { isLock, verbOf } from './traffic.ts';

export interface Surroundings {
  keyOf(object: KubeObject): string;
  restart(): Promise<void>;
}

export class Interference {
  /** Whether the fault has struck. */
  hasStruck = false;
  readonly #session: Session;
  readonly #fault: Fault;
  readonly #surroundings: Surroundings;
  #count = 0;
  #hold: { resource?: string; revision?: number; over: Promise<void>; release(): void } | undefined;

  constructor(session: Session, fault: Fault, surroundings: Surroundings) {
    this.#session = session;
    this.#fault = fault;
    this.#surroundings = surroundings;
    session.interfere = (call) => this.#attach(call);
  }

  /** Holds back the events of one resource, or of all. With `revision`, reads that accept any version get that one. */
  hold(resource?: string, revision?: number): void {
    let release = (): void => {};
    const over = new Promise<void>((resolve) => {
      release = resolve;
    });
    this.#hold = { resource, revision, over, release };
  }

  release(): void {
    this.#hold?.release();
    this.#hold = undefined;
    this.#session.traffic.lastProgress = performance.now();
  }

  #attach(call: ApiCall): void {
    const { plural, group } = call.action;
    if (plural === 'leases' || plural === 'events') return;
    const isStale = this.#hold?.revision !== undefined && call.http?.query.text('resourceVersion') === '0';
    this.hasStruck ||= isStale;
    let isCounted = false;
    call.interception = {
      cachedRevision: isStale ? this.#hold?.revision : undefined,
      holdEvent: () => {
        if (!this.#hold || (this.#hold.resource ?? qualify(plural, group)) !== qualify(plural, group)) return undefined;
        this.hasStruck ||= this.#hold.resource !== undefined;
        return this.#hold.over;
      },
      beforeCommit: (commit) => {
        if (!isCounted) this.#beforeCommit(call, commit);
        isCounted = true;
      },
    };
  }

  #beforeCommit(call: ApiCall, { collection, object, previous, author }: Commit): void {
    const fault = this.#fault;
    const session = this.#session;
    if (!('write' in fault) || session.traffic.phases.length - 1 !== fault.phase || isLock(collection, object)) return;
    const { verb, subresource, key, nth } = fault.write;
    const isAlike =
      verbOf(author, !previous) === verb &&
      author.subresource === subresource &&
      this.#surroundings.keyOf(object) === key;
    if (!isAlike || ++this.#count !== nth) return;
    this.hasStruck = true;
    session.traffic.lastProgress = performance.now();
    if (fault.type === 'error') throw internalError('coracle check refused this write');
    if (fault.type === 'conflict' && previous) {
      // A real conflict comes with a newer version, whose event an operator may rightly wait for.
      void partsOf(session.cluster).plane.store.put(collection, keyOf(previous.metadata), previous, {
        expected: revisionOf(previous),
      });
      throw conflict(call.action, call.action.name, MODIFIED);
    }
    if (fault.type === 'lost-reply') call.loseReply();
    if (fault.type === 'kill') session.inBackground(this.#surroundings.restart());
  }
}
