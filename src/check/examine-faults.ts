// Runs the plans that have a fault, and holds them to the clean runs.
import { qualify, splitApiVersion } from '../api/object.ts';
import { differencesFromAll, lossesIn } from './judge/faults.ts';
import type { Learned } from './learn.ts';
import { accumulated } from './plan/edits.ts';
import { type Fault, type FaultPlan, faultText, type Phase } from './plan/plan.ts';
import type { Difference } from './result.ts';
import type { Script } from './run/trial.ts';
import type { Run, State } from './state.ts';
import { type Examiner, isSuspect, type Outcome, type Suspect, shareCause, typeOf } from './suspect.ts';

/** Before the fault, the expected state is enough. */
const BRIEF_MS = 30;
/** Past the minute that kopf waits after an error. */
export const LONG_BACK_OFF_MS = 70_000;

export type Runner = (script: Omit<Script, 'habits'>) => Promise<Run>;

const isRefusal = ({ type }: Fault): boolean => type === 'error' || type === 'lost-reply' || type === 'conflict';

export class FaultExaminer implements Examiner<FaultPlan> {
  readonly #learned: Learned;
  readonly #run: Runner;
  readonly #mayWaitLong: () => boolean;
  /** By what they are of: further runs with no fault, whose last states are right too. */
  readonly #controls = new Map<string, Promise<State | undefined>>();
  readonly #late = new Map<number, State>();
  readonly #refusals = { passed: 0, failed: 0 };
  #retryPatience = 0;

  constructor(learned: Learned, run: Runner, mayWaitLong: () => boolean) {
    this.#learned = learned;
    this.#run = run;
    this.#mayWaitLong = mayWaitLong;
  }

  #cleanAt(phase: number): State[] {
    return [
      ...this.#learned.clean.flatMap(({ phases }) => phases[phase]?.state ?? []),
      ...[this.#late.get(phase) ?? []].flat(),
    ];
  }

  #control(name: string, phases: readonly Phase[], lastQuietMs: number): Promise<State | undefined> {
    const { waits, model } = this.#learned;
    const rest: Script['rest'] = (phase) =>
      phase === phases.length - 1
        ? { quietMs: lastQuietMs, patienceMs: waits.patience }
        : {
            quietMs: waits.known,
            patienceMs: waits.patience,
            isExpected: (state) => !differencesFromAll(model, this.#cleanAt(phase), state).length,
          };
    if (!this.#controls.has(name))
      this.#controls.set(
        name,
        this.#run({ phases, rest }).then((run) => run.phases[phases.length - 1]?.state),
      );
    return this.#controls.get(name) as Promise<State | undefined>;
  }

  /** The clean state after a long wait, in case the operator does something that the clean runs were too short for. */
  async lateState(phase: number): Promise<State | undefined> {
    const { phases, waits } = this.#learned;
    const state = await this.#control(`late ${phase}`, phases.slice(0, phase + 1), waits.patience);
    if (state) this.#late.set(phase, state);
    return state;
  }

  /** An operator that has missed a step is also right if it ends as if the user had left that step out. */
  async #shortcut(fault: Fault): Promise<State[]> {
    const { phases, waits } = this.#learned;
    if (fault.type !== 'down' || fault.last === fault.phase || !phases[fault.phase]?.apply) return [];
    const merged = { ...(phases[fault.last] as Phase), apply: accumulated(phases.slice(fault.phase, fault.last + 1)) };
    const state = await this.#control(`without ${fault.phase}`, [...phases.slice(0, fault.phase), merged], waits.first);
    return state ? [state] : [];
  }

  /** `extra` is for a run that is looked at afterwards. */
  async play(plan: FaultPlan, patienceMs: number, extra: Partial<Script> = {}): Promise<Outcome> {
    const { phases: all, model, clean, waits } = this.#learned;
    const { fault } = plan;
    const shortcut = await this.#shortcut(fault);
    const deletion = all.findIndex(({ apply }) => !apply);
    const struck = fault.type === 'down' ? fault.last : fault.phase;
    const last = fault.type === 'stale' || shortcut.length ? struck : Math.max(struck, deletion);
    const differing = (phase: number, state: State): Difference[] =>
      differencesFromAll(model, [...this.#cleanAt(phase), ...(phase === struck ? shortcut : [])], state);
    let differences: Difference[] = [];
    let isBeforeFault = true;
    const run = await this.#run({
      phases: all.slice(0, last + 1),
      fault,
      keyOf: (object) => model.keyOf(object),
      rest(phase, isAfterFault) {
        isBeforeFault &&= !isAfterFault;
        const quietMs = isAfterFault || phase === last ? waits.known : BRIEF_MS;
        return { quietMs, patienceMs, isExpected: (state) => differing(phase, state).length === 0 };
      },
      judge(state, span, played) {
        const losses = isBeforeFault ? [] : lossesIn(model, clean, played, state, span);
        differences = [
          ...losses,
          ...differing(span.phase, state).filter(({ object }) => !losses.some((each) => each.object === object)),
        ];
        return differences.length > 0;
      },
      ...extra,
    });
    if (!run.mishap && !differences.length) return run.notApplicable ? 'not applicable' : 'passed';
    return isBeforeFault ? 'unrepeatable' : this.#suspect(plan, run, differences);
  }

  #suspect(plan: FaultPlan, run: Run, differences: Difference[]): Suspect {
    const { phases, model, clean } = this.#learned;
    const { fault } = plan;
    const { mishap } = run;
    const span = { from: fault.phase, to: run.phases.length - 1 };
    const later =
      span.to > (fault.type === 'down' ? fault.last : fault.phase)
        ? ` The run went on as far as ${phases[span.to]?.doing}.`
        : '';
    const common = {
      plan,
      run,
      ...span,
      done: `${faultText(fault, phases)}${later}`,
      clean: { run: clean[0] as Run, ...span },
    };
    if (mishap) {
      const marks = [
        mishap.object
          ? `hot-loop:${model.keyOf(mishap.object)}`
          : `${mishap.type}:${isRefusal(fault) ? 'error' : fault.type}`,
      ];
      return { ...common, ...mishapWords(mishap, marks[0] ?? ''), differences: [], marks };
    }
    const type = typeOf(differences);
    const isOfSteps = (key: string): boolean =>
      accumulated(phases).some(
        ({ object: { kind, metadata } }) => key.startsWith(`${kind} `) && key.split(/[ /]/).at(-1) === metadata.name,
      );
    // The custom resource's status shows most faults, so it tells two causes apart only where nothing else differs.
    const children = differences.filter(({ object }) => !isOfSteps(object));
    const marks = (children.length ? children : differences).flatMap(({ object, fields = [] }) => [
      `object:${object}`,
      ...fields.map(({ path }) => `field:${object}:${path}`),
    ]);
    // An operator that does not try again leaves out whatever was refused.
    if (fault.type === 'error' && type === 'end-state') marks.push('no-retry');
    return {
      ...common,
      type,
      differences,
      marks,
      expected: 'The same objects as with no fault, and none lost on the way.',
    };
  }

  async attempt(plan: FaultPlan): Promise<Outcome> {
    const outcome = await this.play(plan, this.#learned.waits.quick);
    if (isRefusal(plan.fault)) this.#refusals[isSuspect(outcome) ? 'failed' : 'passed']++;
    return outcome;
  }

  async confirm(plan: FaultPlan, suspect: Suspect): Promise<Suspect | undefined> {
    const { waits } = this.#learned;
    const repeats = async (patienceMs: number): Promise<Suspect | undefined> => {
      const outcome = await this.play(plan, patienceMs, { isRecorded: true });
      return isSuspect(outcome) && shareCause(outcome, suspect) ? outcome : undefined;
    };
    const patience = Math.max(waits.patience, isRefusal(plan.fault) ? this.#retryPatience : 0);
    const needsControl = !suspect.run.mishap && suspect.type !== 'deleted';
    const [patient] = await Promise.all([repeats(patience), needsControl && this.lateState(suspect.to)]);
    if (!patient) {
      waits.quick = Math.min(waits.patience, 1.25 * waits.quick);
      return undefined;
    }
    const { passed, failed } = this.#refusals;
    if (
      needsControl &&
      isRefusal(plan.fault) &&
      failed >= 3 &&
      failed > passed &&
      !this.#retryPatience &&
      this.#mayWaitLong()
    ) {
      const stays = await repeats(LONG_BACK_OFF_MS);
      if (!stays) this.#retryPatience = LONG_BACK_OFF_MS;
      return stays;
    }
    // It knows the late state, which the patient run may not have.
    const last = await repeats(Math.min(patience, 2 * waits.quick));
    return (
      last && { ...last, marks: last.marks.filter((mark) => patient.marks.includes(mark) || mark === last.marks[0]) }
    );
  }
}

export function mishapWords(
  { type, what }: NonNullable<Run['mishap']>,
  mark: string,
): Pick<Suspect, 'type' | 'expected' | 'found'> {
  if (type === 'exit') return { type, expected: 'The operator keeps running.', found: `It ${what}.` };
  const object = mark.startsWith('hot-loop:') && mark.includes(' ') ? mark.slice('hot-loop:'.length) : 'it';
  return {
    type,
    expected: 'The operator comes to rest.',
    found: `It never does: it ${what.replace(/^changes it/, `changes ${object}`)}.`,
  };
}

/** `PHASE RESOURCE` for each resource that the operator or a step has written in a phase. */
export function resourcesWritten(
  { clean: [run] }: Learned,
  pluralOf: (apiVersion: string, kind: string) => string | undefined,
): Set<string> {
  const written = (run?.phases ?? []).flatMap(({ state }, phase) => {
    const before = run?.phases[phase - 1]?.state;
    const changed = [...(state?.written ?? [])].filter(
      ([place]) => state?.touched.get(place) !== before?.touched.get(place),
    );
    const touched = [...(state?.touched ?? [])].flatMap(([place, object]) =>
      object && object !== before?.touched.get(place) ? object : [],
    );
    return [...changed.map(([, object]) => object), ...touched].map(
      ({ apiVersion = '', kind = '' }) =>
        `${phase} ${qualify(pluralOf(apiVersion, kind) ?? '', splitApiVersion(apiVersion).group)}`,
    );
  });
  return new Set(written);
}
