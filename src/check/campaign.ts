// Makes the plans, and runs as many as there is time for, the most promising first.
import { Random } from '../base/random.ts';
import { semaphore } from '../base/semaphore.ts';
import { suggestion } from '../base/suggestion.ts';
import { partsOf } from '../cluster/assemble.ts';
import type { Causes } from './causes.ts';
import { CLEAN_PLAN, cleanLeftovers, cleanMishap, forbiddenWrites } from './examine-clean.ts';
import { EditExaminer } from './examine-edits.ts';
import { FaultExaminer, LONG_BACK_OFF_MS, type Runner, resourcesWritten } from './examine-faults.ts';
import type { Learned } from './learn.ts';
import { editPlans } from './plan/edits.ts';
import { faultPlans, parseWritePlan } from './plan/faults.ts';
import type { Plan } from './plan/plan.ts';
import { CheckError, type PlanCounts, type PlanType } from './result.ts';
import { runTrial, type Script } from './run/trial.ts';
import type { Workbench } from './run/workbench.ts';
import { type Examiner, isSuspect, type Suspect, shareCause } from './suspect.ts';

/** The plan's own run, and those that confirm it, which wait longer. */
const RUNS_TO_CONFIRM = 5;

export interface CampaignOptions {
  seed: number;
  parallel: number;
  types?: readonly PlanType[];
  replay?: string;
  /** By `performance.now()`. */
  deadline: number;
  /** The user has not said how long the operator may take. */
  mayWaitLong: boolean;
  progress(text: string): void;
}

export class Campaign {
  readonly notes: string[] = [];
  readonly #workbench: Workbench;
  readonly #learned: Learned;
  readonly #causes: Causes;
  readonly #options: CampaignOptions;
  readonly #run: Runner;
  readonly #faults: FaultExaminer;
  readonly #edits: EditExaminer;
  readonly #waiting = new Set<Plan>();
  /** Of each run of a plan, without its wait for a turn. */
  readonly #seconds: number[] = [];
  #total = 0;
  #notApplicable = 0;
  #unrepeatable = 0;

  constructor(workbench: Workbench, learned: Learned, causes: Causes, options: CampaignOptions) {
    const inTurn = semaphore(options.parallel);
    this.#workbench = workbench;
    this.#learned = learned;
    this.#causes = causes;
    this.#options = options;
    this.#run = (script) =>
      inTurn(async () => {
        const began = performance.now();
        const run = await runTrial(workbench, { ...script, habits: learned.habits });
        if (!script.isRecorded && script.phases.length > 1) this.#seconds.push((performance.now() - began) / 1000);
        return run;
      });
    const mayWaitLong = (): boolean =>
      options.mayWaitLong && options.deadline - performance.now() > 1.3 * LONG_BACK_OFF_MS;
    this.#faults = new FaultExaminer(learned, this.#run, mayWaitLong);
    this.#edits = new EditExaminer(learned, this.#run);
  }

  get #medianSeconds(): number {
    return this.#seconds.toSorted((a, b) => a - b)[this.#seconds.length >> 1] ?? 0;
  }

  get counts(): PlanCounts {
    const notTried: PlanCounts['notTried'] = {};
    for (const { type } of this.#waiting) notTried[type] = (notTried[type] ?? 0) + 1;
    const known = this.#causes.all();
    const undecided = [...this.#causes.pending].filter((suspect) => !known.some((cause) => shareCause(cause, suspect)));
    return {
      total: this.#total,
      run: this.#total - this.#waiting.size,
      notApplicable: this.#notApplicable,
      unconfirmed: this.#causes.unconfirmed + this.#unrepeatable,
      undecided: undecided.map(({ plan }) => plan.id),
      notTried,
      medianSeconds: Math.round(this.#medianSeconds * 100) / 100,
      parallel: this.#options.parallel,
    };
  }

  /** Plans of one rank are shuffled, but the edits of a field stay together, since they share their runs. */
  async #plans(): Promise<Plan[]> {
    const { model, clean, phases } = this.#learned;
    const { seed, types, replay } = this.#options;
    const dry = await this.#workbench.openDry();
    const { catalog } = partsOf(dry).plane.server.registry;
    const written = resourcesWritten(this.#learned, (apiVersion, kind) => catalog.byKind(apiVersion, kind)?.plural);
    const steps = phases.slice(
      0,
      phases.findIndex(({ apply }) => !apply),
    );
    const ranked: [number, Plan][] = [
      ...faultPlans(model, clean, phases, written),
      ...(await editPlans(dry.client, steps, seed)),
    ];
    const lotOf = (plan: Plan): number =>
      new Random(seed).stream('plans', plan.type === 'edit' ? plan.subject : plan.id).below(2 ** 31);
    const plans = ranked
      .map(([rank, plan]) => ({ rank, lot: lotOf(plan), plan }))
      .sort((a, b) => a.rank - b.rank || a.lot - b.lot)
      .map(({ plan }) => plan);
    if (replay === undefined) return plans.filter(({ type }) => types?.includes(type) ?? true);
    const plan = plans.find(({ id }) => id === replay) ?? parseWritePlan(replay, phases);
    if (plan || replay === CLEAN_PLAN.id) return plan ? [plan] : [];
    throw new CheckError(
      `these steps have no plan ${replay}; ${suggestion(
        replay,
        plans.slice(0, 12).map(({ id }) => id),
      )}`,
    );
  }

  async #examineClean(): Promise<void> {
    for (const denied of forbiddenWrites(this.#learned)) this.#causes.addConfirmed(denied);
    const { suspect, kept } = await cleanLeftovers(this.#learned, this.#faults);
    if (suspect) this.#causes.addConfirmed(suspect);
    const refusals = [...new Set(this.#learned.clean[0]?.phases.flatMap((phase) => phase.refusals))];
    if (refusals.length)
      this.notes.push(
        `With no fault, the cluster refuses the operator's ${refusals.slice(0, 3).join(', ')}${refusals.length > 3 ? ', and more' : ''}.`,
      );
    if (kept.length)
      this.notes.push(`With no fault, the deletion leaves ${kept.join(', ')}. That is taken to be by design.`);
  }

  async run(): Promise<void> {
    const { parallel, deadline, progress, replay } = this.#options;
    if (this.#learned.clean[0]?.mishap) {
      this.#causes.addConfirmed(await cleanMishap(this.#learned, this.#run));
      this.notes.push('No fault was tried, since the operator fails without one.');
      return;
    }
    const plans = await this.#plans();
    this.#total = plans.length;
    for (const plan of plans) this.#waiting.add(plan);
    // A suspect that turns up at the end needs time to be confirmed.
    const mostSpared = (deadline - performance.now()) / 2;
    const lastStart = (): number =>
      deadline -
      Math.min(1.5 * this.#learned.waits.patience + RUNS_TO_CONFIRM * 1000 * this.#medianSeconds, mostSpared);
    const background: Promise<unknown>[] = [];
    const inBackground = (work: Promise<unknown>): void => {
      work.catch(() => {});
      background.push(work);
    };
    if (replay === undefined || replay === CLEAN_PLAN.id) inBackground(this.#examineClean());
    const queue = plans.values();
    const work = async (): Promise<void> => {
      for (const plan of queue) {
        if (performance.now() > lastStart()) return;
        const examiner = (plan.type === 'edit' ? this.#edits : this.#faults) as Examiner<Plan>;
        const outcome = await examiner.attempt(plan);
        this.#waiting.delete(plan);
        if (outcome === 'not applicable') this.#notApplicable++;
        if (outcome === 'unrepeatable') this.#unrepeatable++;
        if (isSuspect(outcome)) inBackground(this.#causes.add(outcome, () => examiner.confirm(plan, outcome)));
        const { pending } = this.#causes;
        progress(
          `${this.counts.run} of ${this.#total} plans run, ${this.#causes.all().length} found, ${pending.size} to confirm`,
        );
      }
    };
    const workers = await Promise.allSettled(Array.from({ length: parallel }, work));
    if (this.#causes.pending.size) progress('confirming what was found');
    for (const result of [...workers, ...(await Promise.allSettled(background))])
      if (result.status === 'rejected') throw result.reason;
  }

  /** Runs a suspect's plan once more, as far as where it goes wrong, and hands over its cluster. */
  async show({ plan, to }: Suspect, inspect: NonNullable<Script['inspect']>): Promise<void> {
    const { phases, waits, model } = this.#learned;
    if (plan.type === 'clean') {
      await this.#run({
        phases: phases.slice(0, to + 1),
        rest: () => ({ quietMs: waits.first, patienceMs: waits.quick }),
        inspect,
      });
    } else if (plan.type === 'edit') {
      const steps = await plan.prepare();
      if (steps) await this.#edits.play(steps, model, undefined, waits.quick, { inspect });
    } else await this.#faults.play(plan, 2 * waits.quick, { inspect });
  }
}
