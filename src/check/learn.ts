// The runs with no fault, from which everything else is judged.
import { partsOf } from '../cluster/assemble.ts';
import { Model } from './judge/model.ts';
import type { Phase } from './plan/plan.ts';
import { CheckError } from './result.ts';
import type { Session } from './run/session.ts';
import { type Habits, runTrial, type Script } from './run/trial.ts';
import type { Workbench } from './run/workbench.ts';
import type { Run, State } from './state.ts';

/** `go run` may have to compile it first. */
const FIRST_START_MS = 120_000;
const MIN_START_MS = 10_000;
const MAX_POLL_MS = 60_000;
const CLEAN_RUNS = 3;

/** How long to wait, in milliseconds, for this operator. */
export interface Waits {
  /** The quiet of the first run, when nothing is known yet. */
  first: number;
  /** The quiet after a fault, once the state is as it should be. */
  known: number;
  /** The quiet where no state is expected. */
  unknown: number;
  /** How long a wrong state may last before the plan is repeated with the whole patience. */
  quick: number;
  patience: number;
}

export interface Learned {
  phases: readonly Phase[];
  habits: Habits;
  waits: Waits;
  model: Model;
  clean: Run[];
  /** Whether several copies of the operator can run at once. */
  isShareable: boolean;
}

async function failure(session: Session, message: string): Promise<CheckError> {
  return new CheckError(message, [
    ...(await session.operator.log()),
    ...(await partsOf(session.cluster).explainer.lines()),
  ]);
}

/** The time between two of its lists of one thing, for an operator that watches nothing. */
async function pollPeriod(session: Session): Promise<number> {
  const { traffic, operator } = session;
  for (
    const deadline = performance.now() + MAX_POLL_MS;
    performance.now() < deadline && !operator.exit;
    await session.tick()
  ) {
    if (traffic.watched.size > 0) return 0;
    const [first, ...later] = traffic.requests.filter(({ what }) => what.startsWith('list '));
    const times = [first, ...later.filter(({ what }) => what === first?.what)].map((each) => each?.time ?? 0);
    const gaps = times.slice(1).map((time, index) => time - (times[index] ?? 0));
    if (gaps.length >= 2 || Math.max(0, ...gaps) > 500) return Math.max(...gaps);
  }
  return 0;
}

/** Starts the operator once, so that what it sets up for itself, such as CRDs and certificates, is in every later run. */
async function warmUp(workbench: Workbench, patience: number): Promise<Habits & { pollMs: number }> {
  const session = await workbench.open();
  const { traffic, operator } = session;
  try {
    const began = performance.now();
    await session.start(new Set(), FIRST_START_MS);
    if (!operator.exit && traffic.requests.length === 0)
      throw await failure(session, 'the operator made no request in two minutes: does it read KUBECONFIG?');
    const pollMs = await pollPeriod(session);
    // One that waits for its certificates begins to watch the rest only later.
    for (let count = -1; count !== traffic.watched.size && !operator.exit; ) {
      count = traffic.watched.size;
      await session.rest({ quietMs: patience / (workbench.hasPod ? 3 : 12), patienceMs: 0, atMostMs: patience / 3 });
    }
    if (operator.exit) throw await failure(session, `the operator did not start: it exited ${operator.exit}`);
    const watches = new Set([...traffic.watching].flatMap(([resource, count]) => (count > 0 ? resource : [])));
    const startMs = Math.max(MIN_START_MS, 2 * (performance.now() - began));
    await session.kill();
    workbench.keep(session.cluster);
    return { watches, startMs, holdMs: 0, pollMs };
  } finally {
    await workbench.close(session);
  }
}

const liveCount = ({ written, touched }: State): number =>
  [...written.keys()].filter((place) => touched.get(place)).length;

const isDeleting = ({ written, touched }: State): boolean =>
  [...written.keys()].some((place) => touched.get(place)?.metadata.deletionTimestamp);

/** Whether a run got through the deletion. A finalizer that stays keeps it from going further. */
const isWhole = (run: Run, phases: readonly Phase[]): boolean =>
  !!run.phases[phases.findIndex(({ apply }) => !apply)]?.state;

async function firstRun(
  workbench: Workbench,
  script: Pick<Script, 'phases' | 'habits' | 'judge'>,
  waits: Pick<Waits, 'first' | 'patience'>,
): Promise<Run> {
  const { phases } = script;
  return runTrial(workbench, {
    ...script,
    isRecorded: true,
    rest: (phase, _, { traffic }) => ({
      quietMs: waits.first,
      patienceMs: waits.patience,
      isExpected: (state) =>
        phases[phase]?.apply ? traffic.writes.length > 0 : traffic.writes.length === 0 || !isDeleting(state),
    }),
    async inspect(session, run) {
      if (run.mishap) return;
      if (run.notApplicable && !isWhole(run, phases))
        throw await failure(session, `${phases[run.phases.length - 1]?.doing} failed: ${run.notApplicable}`);
      if (run.writes.length === 0)
        throw await failure(session, 'the operator wrote nothing in any step, so there is nothing to check');
    },
  });
}

export interface Lesson {
  phases: readonly Phase[];
  patience: number;
  mayShare: boolean;
  /** Sees the first run's cluster at the end of each phase. */
  atRest(phase: number, session: Session): Promise<void>;
  progress(text: string): void;
}

/** If the first run ends in a mishap, it is the only one. */
export async function learn(
  workbench: Workbench,
  { phases, patience, mayShare, atRest, progress }: Lesson,
): Promise<Learned> {
  progress('starting the operator');
  const { pollMs, ...started } = await warmUp(workbench, patience);
  progress('running the steps with no fault');
  const opening = { first: Math.max(patience / 6, 2.2 * pollMs), patience: Math.max(patience, 3 * pollMs) };
  const judge: Script['judge'] = (_, { phase }, __, session) => atRest(phase, session).then(() => false);
  const first = await firstRun(workbench, { phases, habits: started, judge }, opening);

  // One that polls has had its turn within a period, however long its first answer took.
  const reaction = pollMs || first.reactionMs;
  const unknown = Math.max(2.5 * reaction, 1.3 * first.gapMs) + 200;
  const waits = {
    ...opening,
    known: 1.5 * reaction + 120,
    unknown,
    quick: Math.min(opening.patience, 2 * unknown + 1000),
  };
  const habits = { ...started, holdMs: waits.known + 100 };
  const reached = phases.slice(0, first.mishap ? undefined : first.phases.filter(({ state }) => state).length);
  const again = (): Promise<Run> =>
    runTrial(workbench, {
      phases: reached,
      habits,
      rest: (phase) => ({
        quietMs: pollMs ? unknown : 1.5 * unknown,
        patienceMs: 2 * waits.quick,
        isExpected: (state) => liveCount(state) === liveCount(first.phases[phase]?.state ?? state),
      }),
    });
  const clean = [first];
  const isGood = (run: Run): boolean => !run.mishap && !run.notApplicable && run.writes.length > 0;
  let isShareable = mayShare && !workbench.isExclusive;
  if (!first.mishap) {
    progress('running them again, to see what varies');
    // Two copies that listen on one port show it here.
    const together = isShareable ? await Promise.all(Array.from({ length: CLEAN_RUNS - 1 }, again)) : [];
    isShareable &&= together.every(isGood);
    clean.push(...together.filter(isGood));
    for (let tries = 0; clean.length < CLEAN_RUNS && tries < CLEAN_RUNS; tries++)
      clean.push(...[await again()].filter(isGood));
    if (clean.length < 2)
      throw new CheckError(
        'the operator got through the steps once, and then failed in three more runs with no fault',
        first.log,
      );
  }
  const model = new Model(workbench.base);
  model.learn(clean);
  return { phases: reached, habits, waits, model, clean, isShareable };
}
