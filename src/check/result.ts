import type { FieldChange } from '../base/field-diff.ts';
import type { HistoryEntry } from '../history/entry.ts';

export const PLAN_TYPES = ['kill', 'lost-reply', 'error', 'conflict', 'down', 'lag', 'stale', 'edit'] as const;
export type PlanType = (typeof PLAN_TYPES)[number];

export type FindingType =
  'end-state' | 'deleted' | 'left-behind' | 'duplicate' | 'edit' | 'hot-loop' | 'exit' | 'forbidden' | 'diagnosis';

/** How one object is not as it should be. */
export interface Difference {
  /** Such as `ConfigMap default/web`. A `*` stands for the part of a name that differs from run to run. */
  object: string;
  problem: 'missing' | 'extra' | 'duplicate' | 'differs' | 'deleted' | 'regenerated' | 'stuck';
  /** `from` is what was expected, and `to` what was found. */
  fields?: FieldChange[];
}

export interface CheckFinding {
  /** What to list under `accept`, to have this finding pass. */
  id: string;
  type: FindingType;
  /** The plan that shows it, for `replay`. */
  plan: string;
  /** What was done, expected and found, in plain words. */
  done: string;
  expected: string;
  found: string;
  objects: string[];
  diff: Difference[];
  /** From the start of the step that went wrong. */
  history: HistoryEntry[];
  /** The same part of the run that it was compared with. */
  cleanHistory: HistoryEntry[];
  /** The end of the operator's output. */
  log: string[];
  /** Other plans that seem to have the same cause. They were not repeated. */
  alsoShownBy: string[];
  /** The command that shows it again. Only the command line gives it. */
  replay?: string;
}

export interface PlanCounts {
  total: number;
  run: number;
  /** Of those that were run: the write that they waited for never came, or a step was refused. */
  notApplicable: number;
  /** Of those that were run: they differed once, and not when they were repeated. */
  unconfirmed: number;
  /** The names of those that went wrong, and that there was no time to repeat. */
  undecided: string[];
  /** For lack of time, by type. */
  notTried: Partial<Record<PlanType, number>>;
  medianSeconds: number;
  /** How many ran at once. */
  parallel: number;
}

export interface CheckResult {
  findings: CheckFinding[];
  /** The findings that `accept` names. */
  accepted: CheckFinding[];
  plans: PlanCounts;
  /** What limits the verdict, or is worth knowing without being a finding. */
  notes: string[];
  seed: number;
  seconds: number;
  /** It was stopped by its signal, and this is what it had by then. */
  interrupted: boolean;
}

/** The operator could not be checked. */
export class CheckError extends Error {
  /** The end of the operator's output. */
  readonly log: string[];

  constructor(message: string, log: string[] = []) {
    super(message);
    this.log = log;
  }
}
