// Runs the edits, and holds each to an object that is made with the edited spec.
import { stringify } from '../base/json.ts';
import type { Manifest } from '../cluster/manifest-objects.ts';
import { mishapWords, type Runner } from './examine-faults.ts';
import { editDifferences } from './judge/edits.ts';
import type { Model } from './judge/model.ts';
import type { Learned } from './learn.ts';
import type { EditPlan, EditSteps } from './plan/plan.ts';
import type { Difference } from './result.ts';
import type { Script } from './run/trial.ts';
import type { PhaseRecord, Run } from './state.ts';
import { type Examiner, isSuspect, type Outcome, type Suspect, shareCause } from './suspect.ts';

type Manifests = readonly Manifest[];

const textOf = (manifests: Manifests): string => stringify(manifests.map(({ object }) => object));

const phasesOf = (...steps: Manifests[]): Script['phases'] =>
  steps.map((apply, index) => ({ name: `edit${index}`, doing: '', apply }));

function differencesIn(
  model: Model,
  { to }: EditSteps,
  [before, after]: PhaseRecord[],
  fresh: PhaseRecord | undefined,
): Difference[] | undefined {
  if (!before?.state || !after?.state || !fresh?.state) return undefined;
  const rested = {
    before: { ...before, state: before.state },
    after: { ...after, state: after.state },
    fresh: { ...fresh, state: fresh.state },
  };
  return editDifferences(model, { ...rested, objects: to.map(({ object }) => object) });
}

export class EditExaminer implements Examiner<EditPlan> {
  readonly #learned: Learned;
  readonly #run: Runner;
  readonly #edits = new Map<string, Promise<Run>>();
  /** Every run begins by making a fresh object. */
  readonly #fresh = new Map<string, Promise<Run>>();

  constructor(learned: Learned, run: Runner) {
    this.#learned = learned;
    this.#run = run;
  }

  /** An operator that is short of CPU has not come to rest, but only not begun. */
  #rest(quietMs: number): Script['rest'] {
    const { quick } = this.#learned.waits;
    return (phase, _, { traffic }) => ({
      quietMs,
      patienceMs: phase === 0 ? quick : Math.min(quick, 2 * quietMs),
      isExpected: () => (phase === 0 ? traffic.writes : traffic.requests).length > 0,
    });
  }

  #quickly(...steps: [Manifests, ...Manifests[]]): Promise<Run> {
    const key = steps.map(textOf).join();
    const run =
      this.#edits.get(key) ?? this.#run({ phases: phasesOf(...steps), rest: this.#rest(this.#learned.waits.unknown) });
    this.#edits.set(key, run);
    if (!this.#fresh.has(textOf(steps[0]))) this.#fresh.set(textOf(steps[0]), run);
    return run;
  }

  #outcome(plan: EditPlan, steps: EditSteps, model: Model, run: Run, fresh: Run | undefined): Outcome {
    const { mishap } = run;
    const common = {
      plan,
      run,
      from: run.phases.length - 1,
      to: run.phases.length - 1,
      clean: fresh && { run: fresh, from: 0, to: 0 },
    };
    const done = `The user changed what was running, by ${steps.doing}.`;
    if (mishap) {
      // What it is made with is the end of another of the field's edits, which reports it.
      if (mishap.phase === 0) return 'not applicable';
      const mark = mishap.object ? `hot-loop:${model.keyOf(mishap.object)}` : `${mishap.type}:${plan.subject}`;
      return { ...common, ...mishapWords(mishap, mark), done, differences: [], marks: [mark] };
    }
    const differences = differencesIn(model, steps, run.phases, fresh?.phases[0]);
    if (!differences?.length) return differences ? 'passed' : 'not applicable';
    const wasWritten = (key: string): boolean =>
      run.writes.some(({ phase, object }) => phase === 1 && model.keyOf(object) === key);
    const isOfSteps = (key: string): boolean => steps.to.some(({ object }) => key.startsWith(`${object.kind} `));
    const children = differences.filter(({ object }) => !isOfSteps(object));
    const marks = (children.length ? children : differences).flatMap(({ object, fields }) => [
      ...(fields ? [] : [`object:${object}`]),
      ...(fields ?? []).map(({ path }) => `field:${object}:${path}`),
      ...(fields && !wasWritten(object) ? [`not-updated:${object}`] : []),
      // Every key that is taken out of one map stays for the same reason.
      ...(fields ?? []).flatMap(({ path, from }) =>
        from === undefined ? `not-removed:${object}:${path.replace(/(\.[\w-]+|\["[^"]*"\])$/, '')}` : [],
      ),
    ]);
    const expected = 'The same objects as when it is made with that spec from the start.';
    return { ...common, type: 'edit', done, expected, differences, marks: [`edit:${plan.subject}`, ...marks] };
  }

  async attempt(plan: EditPlan): Promise<Outcome> {
    const steps = await plan.prepare();
    if (!steps) return 'not applicable';
    const { from, to, next } = steps;
    const run = await this.#quickly(from, to);
    const fresh =
      run.phases[1]?.state &&
      (await (this.#fresh.get(textOf(to)) ?? (next ? this.#quickly(to, next) : this.#quickly(to))));
    return this.#outcome(plan, steps, this.#learned.model, run, fresh);
  }

  /** Runs the edit and waits until it is right, but no longer than `patienceMs`. */
  play(
    steps: EditSteps,
    model: Model,
    fresh: Run | undefined,
    patienceMs: number,
    extra: Partial<Script> = {},
  ): Promise<Run> {
    const { waits } = this.#learned;
    const quietMs = 2 * waits.unknown;
    const rest: Script['rest'] = (phase, isAfterFault, session) => {
      const [before, after] = session.traffic.phases;
      if (!before || !after) return this.#rest(Math.max(quietMs, waits.first / 2))(phase, isAfterFault, session);
      return {
        quietMs,
        patienceMs,
        isExpected: (state) =>
          !!fresh && !differencesIn(model, steps, [before, { ...after, state }], fresh?.phases[0])?.length,
      };
    };
    return this.#run({ phases: phasesOf(steps.from, steps.to), rest, isRecorded: true, ...extra });
  }

  async confirm(plan: EditPlan, suspect: Suspect): Promise<Suspect | undefined> {
    const { waits } = this.#learned;
    const steps = (await plan.prepare()) as EditSteps;
    // This spec may have objects that the steps do not, with random values of their own.
    const model = this.#learned.model.copy();
    const quietMs = Math.max(2 * waits.unknown, waits.first);
    const makeFresh = (): Promise<Run> =>
      this.#run({ phases: phasesOf(steps.to), rest: this.#rest(quietMs), isRecorded: true });
    const fresh = suspect.run.mishap ? [] : await Promise.all([makeFresh(), makeFresh()]);
    model.learn(fresh);
    let latest = this.#outcome(plan, steps, model, suspect.run, fresh[0]);
    for (const patienceMs of [waits.patience, waits.quick]) {
      if (!isSuspect(latest) || !shareCause(latest, suspect)) return undefined;
      latest = this.#outcome(plan, steps, model, await this.play(steps, model, fresh[0], patienceMs), fresh[0]);
    }
    return isSuspect(latest) && shareCause(latest, suspect) ? latest : undefined;
  }
}
