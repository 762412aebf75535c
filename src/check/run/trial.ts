// One run of the operator through some phases, with or without a fault.
import type { KubeObject } from '../../api/object.ts';
import { messageOf } from '../../base/log.ts';
import { partsOf } from '../../cluster/assemble.ts';
import { redacted } from '../../history/hiding.ts';
import { readHistory, redactorOf } from '../../history/history.ts';
import type { Span } from '../judge/faults.ts';
import { accumulated } from '../plan/edits.ts';
import type { Fault, Phase } from '../plan/plan.ts';
import type { Run, State } from '../state.ts';
import { Interference } from './interference.ts';
import type { Rest, Session } from './session.ts';
import { anyRemains, applyStep, deleteSteps } from './steps.ts';
import type { Workbench } from './workbench.ts';

const MAX_HISTORY = 1500;

/** What is known of how the operator behaves. */
export interface Habits {
  /** What it watches once it is up. */
  watches: ReadonlySet<string>;
  /** How long it may take to get there. */
  startMs: number;
  /** For how long a view is held back. */
  holdMs: number;
}

export interface Script {
  phases: readonly Phase[];
  habits: Habits;
  fault?: Fault;
  keyOf?(object: KubeObject): string;
  /** How to wait at the end of a phase. `isAfterFault` is for the first wait in which the fault can show. */
  rest(phase: number, isAfterFault: boolean, session: Session): Rest;
  /** Hears of each state at rest, and ends the run by returning true. */
  judge?(state: State, span: Span, run: Run, session: Session): boolean | Promise<boolean>;
  /** The run is to have its history and its log. */
  isRecorded?: boolean;
  /** Has the run's cluster before that is stopped. */
  inspect?(session: Session, run: Run): Promise<void>;
}

class Trial {
  readonly run: Run;
  readonly #session: Session;
  readonly #script: Script;
  readonly #interference: Interference | undefined;
  /** The revision at which the deletion had just begun. */
  #deleting = 0;
  #isFaultDue = false;

  constructor(session: Session, script: Script) {
    const { fault, keyOf = () => '' } = script;
    const { phases, writes, watched } = session.traffic;
    this.#session = session;
    this.#script = script;
    this.#interference =
      fault && new Interference(session, fault, { keyOf, restart: () => session.kill().then(() => this.#start()) });
    this.run = {
      phases,
      writes,
      watched,
      reactionMs: 0,
      gapMs: 0,
      acceptsStale: false,
      history: [],
      log: [],
      hide: (same) => same,
    };
  }

  #start(): Promise<void> {
    const { watches, startMs } = this.#script.habits;
    return this.#session.start(watches, startMs);
  }

  /** Resolves to why it could not be done, if it could not. */
  async #act(index: number, isDown: boolean): Promise<string | undefined> {
    const { phases, habits } = this.#script;
    const { apply } = phases[index] as Phase;
    const objects = accumulated(phases.slice(0, index)).map(({ object }) => object);
    const withinMs = isDown ? 0 : habits.startMs;
    if (index > 0 && !phases[index - 1]?.apply && (await anyRemains(this.#session, objects)))
      return 'the deletion has not ended';
    try {
      const stop = partsOf(this.#session.cluster).plane.store.observe((_, { revision, author }) => {
        if (!apply && author?.verb === 'delete') this.#deleting ||= revision;
      });
      await (apply ? applyStep(this.#session, apply, withinMs) : deleteSteps(this.#session, objects, withinMs)).finally(
        stop,
      );
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  }

  /** Lets the operator act on a view that is held back, and then lets the view catch up. */
  async #sitOut(): Promise<void> {
    const { holdMs } = this.#script.habits;
    await this.#session.rest({ quietMs: holdMs, patienceMs: 0, atMostMs: 3 * holdMs });
    this.#interference?.release();
  }

  /** Resolves to whether the run goes on. */
  async #restAndJudge(index: number, span: Span): Promise<boolean> {
    const session = this.#session;
    const mishap = await session.rest(this.#script.rest(index, this.#isFaultDue, session));
    const wasDue = this.#isFaultDue;
    this.#isFaultDue = false;
    if (mishap) {
      this.run.mishap = { ...mishap, phase: index };
      return false;
    }
    if (wasDue && this.#script.fault?.type !== 'down' && !this.#interference?.hasStruck) {
      this.run.notApplicable = 'what the plan waited for did not come';
      return false;
    }
    const state = session.traffic.state();
    Object.assign(this.run.phases[index] ?? {}, { state });
    return !(await this.#script.judge?.(state, span, this.run, session));
  }

  async #restartStale(index: number, seen: number | 'deleting'): Promise<boolean> {
    const before = this.run.phases[index]?.state;
    await this.#session.kill();
    const writes = this.run.writes.length;
    this.#interference?.hold(undefined, seen === 'deleting' ? this.#deleting : this.run.phases[seen]?.state?.revision);
    await this.#start();
    await this.#sitOut();
    this.#isFaultDue = true;
    return this.#restAndJudge(index, { firstWrite: writes, before, phase: index, cleanPhases: [] });
  }

  async play(): Promise<void> {
    const { phases, fault } = this.#script;
    const session = this.#session;
    const isDownIn = (index: number): boolean => fault?.type === 'down' && index >= fault.phase && index <= fault.last;
    if (!isDownIn(0)) await this.#start();
    let span: Omit<Span, 'phase'> = { firstWrite: 0, before: undefined, cleanPhases: [] };
    for (let index = 0; index < phases.length; index++) {
      const isFaults = fault?.phase === index;
      if (isDownIn(index) && isFaults) await session.kill();
      if (isFaults && fault.type === 'lag') this.#interference?.hold(fault.resource);
      session.traffic.beginPhase(partsOf(session.cluster).history.recorder.last);
      span = { ...span, cleanPhases: [...span.cleanPhases, index] };
      this.#isFaultDue ||= isFaults && fault.type !== 'stale';
      this.run.notApplicable = await this.#act(index, isDownIn(index));
      if (this.run.notApplicable && !session.operator.exit) return;
      this.run.notApplicable = undefined;
      if (isDownIn(index)) await session.rest({ quietMs: 20, patienceMs: 0, atMostMs: 2000 });
      if (isDownIn(index) && isDownIn(index + 1)) continue;
      if (isDownIn(index)) await this.#start();
      if (isFaults && fault.type === 'lag') await this.#sitOut();
      if (!(await this.#restAndJudge(index, { ...span, phase: index }))) return;
      if (isFaults && fault.type === 'stale' && !(await this.#restartStale(index, fault.seen))) return;
      span = { firstWrite: this.run.writes.length, before: this.run.phases[index]?.state, cleanPhases: [] };
    }
  }

  async conclude(): Promise<void> {
    const { cluster, operator, traffic } = this.#session;
    const { reactionMs, gapMs, acceptsStale } = traffic;
    // What the operator does from now on is no part of the run.
    Object.assign(this.run, { reactionMs, gapMs, acceptsStale, writes: [...traffic.writes] });
    this.#interference?.release();
    this.#session.interfere = undefined;
    if (!this.#script.isRecorded) return;
    const { history } = partsOf(cluster);
    const redactor = await redactorOf(history);
    this.run.hide = (value) => redacted(value, redactor);
    this.run.log = (await operator.log()).map((line) => redactor.redact(line, true));
    const starts = this.run.phases.map(({ after }) => after);
    const parts = starts.map((after, index) =>
      readHistory(history, { after, before: Math.min(starts[index + 1] ?? Infinity, after + MAX_HISTORY) + 1 }),
    );
    this.run.history = (await Promise.all(parts)).flatMap(({ entries }) => entries);
  }
}

export async function runTrial(workbench: Workbench, script: Script): Promise<Run> {
  const session = await workbench.open();
  try {
    const trial = new Trial(session, script);
    await trial.play();
    await trial.conclude();
    await script.inspect?.(session, trial.run);
    return trial.run;
  } finally {
    await workbench.close(session);
  }
}
