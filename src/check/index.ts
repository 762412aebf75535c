// Finds an operator's bugs: learns what it does when nothing goes wrong, and then makes things go wrong.
import os from 'node:os';
import { partsOf } from '../cluster/assemble.ts';
import { checkOptions, RULES } from '../cluster/check-options.ts';
import { buildKustomizations } from '../cluster/kustomizations.ts';
import { readManifests } from '../cluster/manifest-files.ts';
import type { Manifest, Warn } from '../cluster/manifest-objects.ts';
import type { ClusterOptions } from '../cluster/options.ts';
import { type Finding, SEVERITIES } from '../diagnose/finding.ts';
import { diagnosisOf } from '../history/explain.ts';
import { Campaign } from './campaign.ts';
import { Causes } from './causes.ts';
import { diagnosed } from './examine-clean.ts';
import { findingOf } from './finding.ts';
import { learn } from './learn.ts';
import { type CheckOptions, checkAgainst, millisecondsOf, OWN_RULES } from './options.ts';
import { accumulated } from './plan/edits.ts';
import type { Phase } from './plan/plan.ts';
import { CheckError, type CheckResult, PLAN_TYPES } from './result.ts';
import type { Session } from './run/session.ts';
import { Workbench } from './run/workbench.ts';

/** Plans mostly wait. */
const RUNS_PER_CORE = 3;
const MAX_DEFAULT_PARALLEL = 12;
const NO_PLANS = {
  total: 0,
  run: 0,
  notApplicable: 0,
  unconfirmed: 0,
  undecided: [],
  notTried: {},
  medianSeconds: 0,
  parallel: 0,
};

/** What only the command line gives. */
export interface Extras {
  spell?(option: string): string;
  warn?: Warn;
}

function clusterOptionsOf(options: CheckOptions, spell: (option: string) => string): ClusterOptions {
  checkAgainst({ ...RULES, ...OWN_RULES }, options, spell);
  const cluster: ClusterOptions = Object.fromEntries(
    Object.entries(options).filter(([name]) => !Object.hasOwn(OWN_RULES, name)),
  );
  checkOptions(cluster, spell);
  if (!options.steps?.length)
    throw new TypeError(`give at least one ${spell('steps')}: a file with an object for the operator to act on`);
  if (options.serviceAccount && !options.command?.length)
    throw new TypeError(`${spell('serviceAccount')} is for a command: a pod has its own`);
  if (options.replay !== undefined && ![...PLAN_TYPES, 'clean'].includes(options.replay.split(':')[0] ?? ''))
    throw new TypeError(`${spell('replay')} takes the plan in a finding's Replay line. Its Id is for \`accept\``);
  if (cluster.runtime === 'cri') throw new TypeError('a check needs many clusters, so it cannot use the cri runtime');
  for (const option of ['dataDir', 'kubeconfig', 'etcdServers'] as const)
    if (cluster[option]) throw new TypeError(`a check runs many clusters in memory, so it cannot use ${spell(option)}`);
  // With the same uids in every run, what an operator derives from them would not be seen to vary.
  return { ...cluster, seed: undefined, store: 'memory' };
}

async function phasesOf(files: readonly string[], warn: Warn | undefined): Promise<Phase[]> {
  const steps: Phase[] = [];
  for (const file of files) {
    const apply = await readManifests([file], warn);
    const unnamed = apply.find(({ object }) => !object.metadata.name);
    if (unnamed || !apply.length)
      throw new CheckError(unnamed?.locate('the objects of a step need names') ?? `${file} has no objects`);
    steps.push({ name: `step${steps.length + 1}`, doing: `applying ${file}`, apply });
  }
  const firstForms: Manifest[] = accumulated(steps.toReversed());
  return [
    ...steps,
    { name: 'delete', doing: 'deleting what the steps made' },
    { name: 'recreate', doing: 'making it again under the same name', apply: firstForms },
  ];
}

/** Rejects with a CheckError or a TypeError if it cannot check. It leaves no process behind. */
export async function runCheck(
  options: CheckOptions,
  { spell = (same) => same, warn }: Extras = {},
): Promise<CheckResult> {
  const began = performance.now();
  const { manifests = [], kustomizations = [], ...settings } = clusterOptionsOf(options, spell);
  const {
    steps = [],
    command = [],
    serviceAccount,
    seed = 1,
    failOn,
    signal,
    onProgress: progress = () => {},
  } = options;
  const budget = millisecondsOf(options.budget ?? '5m');
  const phases = await phasesOf(steps, warn);
  const objects = [
    ...(await readManifests(manifests, warn)),
    ...(await buildKustomizations(kustomizations, warn, signal)),
  ];
  const outOfTime = new AbortController();
  const timer = setTimeout(() => outOfTime.abort(), budget - (performance.now() - began));
  const stopping = AbortSignal.any([outOfTime.signal, ...(signal ? [signal] : [])]);
  const workbench = new Workbench({ settings: { ...settings, manifests: objects }, command, serviceAccount }, stopping);
  const causes = new Causes(options.accept ?? []);
  const notes: string[] = [];
  let campaign: Campaign | undefined;

  async function examine(): Promise<void> {
    await workbench.prepare();
    let diagnoses: Finding[] = [];
    const atRest = async (phase: number, { cluster }: Session): Promise<void> => {
      if (failOn && phase === steps.length - 1) diagnoses = (await diagnosisOf(partsOf(cluster).history)).findings;
    };
    const patience = millisecondsOf(options.patience ?? '12s');
    const learned = await learn(workbench, { phases, patience, mayShare: options.parallel !== 1, atRest, progress });
    for (const finding of diagnoses)
      if (failOn && !finding.causedBy.length && SEVERITIES.indexOf(finding.severity) <= SEVERITIES.indexOf(failOn))
        causes.addConfirmed(diagnosed(learned, steps.length - 1, finding));
    if (!learned.isShareable && options.parallel !== 1 && !workbench.isExclusive)
      notes.push(
        'Two copies of the operator could not run at once, so plans ran one at a time. If it listens on a port, have it choose a free one.',
      );
    const wanted = options.parallel ?? Math.min(MAX_DEFAULT_PARALLEL, RUNS_PER_CORE * os.availableParallelism());
    campaign = new Campaign(workbench, learned, causes, {
      seed,
      parallel: learned.isShareable ? wanted : 1,
      types: options.plans,
      replay: options.replay,
      deadline: began + budget,
      mayWaitLong: options.patience === undefined,
      progress,
    });
    await campaign.run();
  }

  try {
    await examine().catch((error) => (stopping.aborted ? undefined : Promise.reject(error)));
    if (!campaign?.counts.run && outOfTime.signal.aborted && !causes.all().length)
      throw new CheckError(
        workbench.hasHeard
          ? `the ${spell('budget')} ran out before the first plan had run: give it several times as much. Three runs with no fault come first, and each step waits for an operator that polls`
          : `the operator made no request before the ${spell('budget')} ran out: does it read KUBECONFIG?`,
      );
    const all = causes.all();
    const found = all.filter((cause) => !causes.isAccepted(cause));
    const result: CheckResult = {
      findings: found.map(findingOf),
      accepted: all.filter((cause) => causes.isAccepted(cause)).map(findingOf),
      plans: campaign?.counts ?? NO_PLANS,
      notes: [...notes, ...(campaign?.notes ?? [])],
      seed,
      seconds: Math.round((performance.now() - began) / 100) / 10,
      interrupted: signal?.aborted ?? false,
    };
    const { keep } = options;
    if (keep && found[0] && !result.interrupted) {
      workbench.signal = signal ?? new AbortController().signal;
      progress('running the first finding again, to keep its cluster');
      await campaign
        ?.show(found[0].suspect, async ({ cluster, operator }) => keep({ cluster, pid: operator.pid, result }))
        .catch((error) => (signal?.aborted ? undefined : Promise.reject(error)));
    }
    return result;
  } finally {
    clearTimeout(timer);
    outOfTime.abort();
    await workbench.closeAll();
  }
}
