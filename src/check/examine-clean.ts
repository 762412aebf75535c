// What can be wrong with no fault at all.
import type { Finding } from '../diagnose/finding.ts';
import { type FaultExaminer, mishapWords, type Runner } from './examine-faults.ts';
import { leftovers } from './judge/faults.ts';
import type { Learned } from './learn.ts';
import { accumulated } from './plan/edits.ts';
import { CheckError } from './result.ts';
import type { Run, State } from './state.ts';
import type { Suspect } from './suspect.ts';

export const CLEAN_PLAN = { id: 'clean', type: 'clean' } as const;

const upTo = ({ phases }: Learned, phase: number): string =>
  `Nothing but ${phases
    .slice(0, phase + 1)
    .map(({ doing }) => doing)
    .join(', then ')}.`;

/** The first run's exit or loop, once a second run has had it too. */
export async function cleanMishap(learned: Learned, run: Runner): Promise<Suspect> {
  const { clean, phases, waits, model } = learned;
  const first = clean[0] as Run;
  const { mishap } = await run({ phases, rest: () => ({ quietMs: waits.first, patienceMs: waits.patience / 4 }) });
  if (!first.mishap || mishap?.type !== first.mishap.type)
    throw new CheckError(`with no fault, the operator ${first.mishap?.what} in one run and not in the next`, first.log);
  const { phase, object, type } = first.mishap;
  const mark = object ? `hot-loop:${model.keyOf(object)}` : `${type}:${phases[phase]?.name}`;
  const words = mishapWords(first.mishap, mark);
  return {
    plan: CLEAN_PLAN,
    ...words,
    done: upTo(learned, phase),
    differences: [],
    marks: [mark],
    run: first,
    from: phase,
    to: phase,
  };
}

/** What the deletion leaves: a suspect if that is wrong in any case, and the rest for the user to judge. */
export async function cleanLeftovers(
  learned: Learned,
  examiner: FaultExaminer,
): Promise<{ suspect?: Suspect; kept: string[] }> {
  const { clean, phases, model } = learned;
  const run = clean[0] as Run;
  const deletion = phases.findIndex(({ apply }) => !apply);
  const objects = accumulated(phases).map(({ object }) => object);
  const { faults, kept } = leftovers(model, run, run.phases[deletion]?.state as State, objects);
  const late = faults.length ? await examiner.lateState(deletion) : undefined;
  const remaining = new Set(
    [...(late?.touched.values() ?? [])].flatMap((object) => (object ? model.keyOf(object) : [])),
  );
  const differences = faults.filter(({ object }) => remaining.has(object));
  if (!differences.length) return { kept };
  const expected = 'They go, with the workloads and Services that the operator has made for them.';
  const marks = differences.map(({ object }) => `object:${object}`);
  const words = { done: upTo(learned, deletion), expected };
  return {
    kept,
    suspect: { plan: CLEAN_PLAN, type: 'left-behind', ...words, differences, marks, run, from: deletion, to: deletion },
  };
}

/** The writes that the operator's role refuses in every run. */
export function forbiddenWrites(learned: Learned): Suspect[] {
  const deniedIn = ({ phases }: Run): string[] => phases.flatMap(({ deniedWrites }) => deniedWrites);
  const run = learned.clean[0] as Run;
  const always = [...new Set(deniedIn(run))].filter((write) =>
    learned.clean.every((each) => deniedIn(each).includes(write)),
  );
  return always.map((write) => {
    const phase = run.phases.findIndex(({ deniedWrites }) => deniedWrites.includes(write));
    const words = {
      done: upTo(learned, phase),
      expected: 'Its role allows the writes that it makes.',
      found: `It may not ${write}.`,
    };
    const marks = [`forbidden:${write.replace(' ', ':')}`];
    return { plan: CLEAN_PLAN, type: 'forbidden', ...words, differences: [], marks, run, from: phase, to: phase };
  });
}

export function diagnosed(learned: Learned, phase: number, { kind, subjects, seen, advice }: Finding): Suspect {
  const words = {
    done: upTo(learned, phase),
    expected: 'Nothing for `coracle diagnose` to find.',
    found: `${seen} ${advice}`,
  };
  const marks = [`diagnosis:${kind}:${subjects[0]}`];
  return {
    plan: CLEAN_PLAN,
    type: 'diagnosis',
    ...words,
    differences: [],
    marks,
    run: learned.clean[0] as Run,
    from: phase,
    to: phase,
  };
}
