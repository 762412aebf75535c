import { groupBy } from '../base/group-by.ts';

export const SEVERITIES = ['critical', 'warning', 'info'] as const;
export type Severity = (typeof SEVERITIES)[number];

export interface Evidence {
  file: string;
  line: number;
  text: string;
}

export interface Finding {
  kind: string;
  severity: Severity;
  /** Such as `Lease ns/name`. */
  subjects: string[];
  /** The path of what is wrong in the first subject. */
  field?: string;
  /** Milliseconds since 1970. */
  start: number;
  end: number;
  /** None of its lines has a time. */
  isUndated?: boolean;
  /** What the evidence says, and apart from that, what is concluded from it. */
  seen: string;
  inferred: string[];
  advice: string;
  causedBy: Finding[];
  evidence: Evidence[];
}

/** One thing that a log line says. */
export interface Observation {
  type:
    | 'slow' // A request that took long.
    | 'hang' // A request for storage that took seconds, or timed out.
    | 'lock-error'
    | 'lost'
    | 'refused'
    | 'webhook'
    | 'conflict'
    | 'write';
  time: number;
  /** Until it is dated, its time is that of a clock whose zone the line does not give. */
  isLocal?: boolean;
  isUndated?: boolean;
  /** It came soon after the start of a kubelet or a control plane, and the log goes on. */
  isStarting?: boolean;
  /** The log goes on for longer than a retry would have taken. */
  isOver?: boolean;
  /** How long it had gone on by then. */
  ms?: number;
  /** The duration is that of a usual timeout, since the line gives none. */
  isEstimate?: boolean;
  /** It stands for this many lines over this long, up to `time`. `ms` is then their longest. */
  episode?: { lines: number; ms: number };
  /** `Lease ns/name`, a webhook's name, an address, or another object. */
  subject?: string;
  detail?: string;
  reason?: { why: string; advice: string };
  auditId?: string;
  /** The pod whose container said it, if that is known. */
  pod?: string;
  container?: string;
  evidence: Evidence;
}

const MAX_EVIDENCE = 12;

/** The first and the last of many, without repeats. */
export function sample(all: readonly Evidence[]): Evidence[] {
  const distinct = [...new Map(all.map((each) => [`${each.file} ${each.line} ${each.text}`, each])).values()];
  return distinct.length <= MAX_EVIDENCE ? distinct : [...distinct.slice(0, MAX_EVIDENCE - 3), ...distinct.slice(-3)];
}

export const startOf = ({ time, ms = 0, episode }: Observation): number => time - (episode?.ms ?? ms);

export const countOf = ({ episode }: Observation): number => episode?.lines ?? 1;

export const totalOf = (run: readonly Observation[]): number => run.reduce((sum, each) => sum + countOf(each), 0);

export const distinct = (values: readonly (string | undefined)[]): string[] =>
  [...new Set(values.filter((each) => each !== undefined))].sort();

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export const seconds = (ms: number): string => `${Number((ms / 1000).toFixed(1))} s`;

/** Runs of observations in which none begins more than `gapMs` after those before it have ended. */
export function bursts(observations: readonly Observation[], gapMs: number): Observation[][] {
  const runs: Observation[][] = [];
  let end = -Infinity;
  for (const each of observations.toSorted((a, b) => startOf(a) - startOf(b))) {
    if (startOf(each) > end + gapMs) runs.push([]);
    runs.at(-1)?.push(each);
    end = Math.max(end, each.time);
  }
  return runs;
}

export const groupsBy = <T>(items: readonly T[], keyOf: (item: T) => string | undefined): T[][] => [
  ...groupBy(items, keyOf).values(),
];

/** The parts of a finding that follow from its observations. */
export const spanning = (
  run: readonly Observation[],
): Pick<Finding, 'start' | 'end' | 'isUndated' | 'evidence' | 'causedBy' | 'inferred'> => ({
  start: run.reduce((least, each) => Math.min(least, startOf(each)), Infinity),
  end: run.reduce((most, { time }) => Math.max(most, time), -Infinity),
  isUndated: run.every(({ isUndated }) => isUndated),
  evidence: sample(run.map(({ evidence }) => evidence)),
  causedBy: [],
  inferred: [],
});
