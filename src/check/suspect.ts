// A plan that has gone wrong at least once.
import type { Plan } from './plan/plan.ts';
import type { Difference, FindingType } from './result.ts';
import type { Run } from './state.ts';

export interface Suspect {
  /** Its `type` is `clean` for a run with no fault. */
  plan: Plan | { id: string; type: 'clean' };
  type: FindingType;
  done: string;
  expected: string;
  /** For what is no difference of objects. */
  found?: string;
  differences: Difference[];
  /** What it has gone wrong with. Two suspects that share one of these are taken to have one cause. The first is the id. */
  marks: string[];
  run: Run;
  /** The phases of `run` that show it. */
  from: number;
  to: number;
  /** What it was compared with. */
  clean?: { run: Run; from: number; to: number };
}

/** What one run of a plan came to. */
export type Outcome = Suspect | 'passed' | 'not applicable' | 'unrepeatable';

export const isSuspect = (outcome: Outcome): outcome is Suspect => typeof outcome === 'object';

export const shareCause = (a: Pick<Suspect, 'marks'>, b: Pick<Suspect, 'marks'>): boolean =>
  a.marks.some((mark) => b.marks.includes(mark));

export function typeOf(differences: readonly Difference[]): FindingType {
  const has = (...problems: Difference['problem'][]): boolean =>
    differences.some(({ problem }) => problems.includes(problem));
  return has('deleted', 'regenerated')
    ? 'deleted'
    : has('duplicate')
      ? 'duplicate'
      : has('extra', 'stuck')
        ? 'left-behind'
        : 'end-state';
}

/** Runs a plan once quickly, or again with all patience. */
export interface Examiner<P> {
  attempt(plan: P): Promise<Outcome>;
  /** Resolves to the suspect as its repetitions have shown it, or to undefined if they have not. */
  confirm(plan: P, suspect: Suspect): Promise<Suspect | undefined>;
}
