import type { Duration } from '../api/fault.ts';
import { parseDuration } from '../api/time.ts';
import { suggestion } from '../base/suggestion.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { ClusterOptions } from '../cluster/options.ts';
import { SEVERITIES, type Severity } from '../diagnose/finding.ts';
import { type CheckResult, PLAN_TYPES, type PlanType } from './result.ts';

/** What a config file may have under `check`. */
export interface CheckSettings {
  /** Files or folders of manifests, each applied in turn. At the end, what they made is deleted. */
  steps?: readonly string[];
  /** `NAMESPACE/NAME` of the ServiceAccount to run the command as. The default is a user who may do anything. */
  serviceAccount?: string;
  /** How long the whole check may take. The default is 5 minutes. */
  budget?: Duration;
  /** How long an operator gets to put things right before that counts as a finding. The default is 12 seconds. */
  patience?: Duration;
  /** How many copies of the operator may run at once. The default suits the machine, and is 1 if they get in each other's way. */
  parallel?: number;
  /** The types of plan to try. The default is all. */
  plans?: readonly PlanType[];
  /** The ids of known findings, which then do not fail the check. */
  accept?: readonly string[];
}

/** A cluster in the state that a finding describes, with its operator running. */
export interface KeptCluster {
  cluster: Cluster;
  /** The operator's process, if it is a command. */
  pid: number | undefined;
  result: CheckResult;
}

export interface CheckOptions extends ClusterOptions, CheckSettings {
  /** The operator, which finds its cluster in KUBECONFIG. Without it, the operator is the pod whose image `images` names. */
  command?: readonly string[];
  /** Chooses the order of the plans and the values of fields. The default is 1. */
  seed?: number;
  /** Run only this plan. */
  replay?: string;
  /** Also report what `diagnose` finds after the last step of the clean run, if it is at least this grave. */
  failOn?: Severity;
  /** Is given the first finding's cluster, which is stopped when this resolves. */
  keep?(kept: KeptCluster): Promise<void>;
  /** Stops the check, which then resolves to what it has. */
  signal?: AbortSignal;
  onProgress?(text: string): void;
}

export const MAX_PARALLEL = 64;
const MAX_MS = 7 * 86_400_000;

export const millisecondsOf = (duration: Duration): number =>
  (typeof duration === 'string' ? parseDuration(duration) : duration) ?? Number.NaN;

type Rule = [accepts: (value: unknown) => boolean, expected: string];

const isTextList = (value: unknown): value is string[] =>
  Array.isArray(value) && value.every((each) => typeof each === 'string');
const DURATION: Rule = [
  (value) =>
    ['string', 'number'].includes(typeof value) &&
    millisecondsOf(value as Duration) >= 1000 &&
    millisecondsOf(value as Duration) <= MAX_MS,
  'a duration from a second to a week, such as 90s or 5m',
];

export const SETTING_RULES: Record<keyof CheckSettings, Rule> = {
  steps: [(value) => isTextList(value) && !value.includes(''), 'a list of paths'],
  serviceAccount: [(value) => typeof value === 'string' && /^[-a-z\d]+\/[-a-z\d.]+$/.test(value), 'NAMESPACE/NAME'],
  budget: DURATION,
  patience: DURATION,
  parallel: [
    (value) => Number.isInteger(value) && Number(value) >= 1 && Number(value) <= MAX_PARALLEL,
    `a whole number from 1 to ${MAX_PARALLEL}`,
  ],
  plans: [
    (value) => isTextList(value) && value.every((each) => PLAN_TYPES.includes(each as PlanType)),
    `a list of ${PLAN_TYPES.join(', ')}`,
  ],
  accept: [isTextList, "a list of findings' ids"],
};

export const OWN_RULES: Record<Exclude<keyof CheckOptions, keyof ClusterOptions>, Rule> = {
  ...SETTING_RULES,
  command: [(value) => isTextList(value) && value[0] !== '', 'a list of words'],
  replay: [(value) => typeof value === 'string', 'the name of a plan'],
  failOn: [(value) => SEVERITIES.includes(value as Severity), SEVERITIES.join(', ')],
  keep: [(value) => typeof value === 'function', 'a function'],
  signal: [(value) => value instanceof AbortSignal, 'an AbortSignal'],
  onProgress: [(value) => typeof value === 'function', 'a function'],
};

/** Throws a TypeError for an option that `rules` do not have or accept. `spell` names one for the user. */
export function checkAgainst(rules: Record<string, Rule>, options: object, spell: (option: string) => string): void {
  for (const [option, value] of Object.entries(options)) {
    if (!Object.hasOwn(rules, option))
      throw new TypeError(`unknown option ${spell(option)}; ${suggestion(option, Object.keys(rules))}`);
    const [accepts, expected] = rules[option] as Rule;
    if (value !== undefined && !accepts(value)) throw new TypeError(`${spell(option)} must be ${expected}`);
  }
}
