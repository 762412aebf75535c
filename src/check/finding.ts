// A cause, as users are told of it.
import type { HistoryEntry } from '../history/entry.ts';
import { HIDDEN } from '../history/hiding.ts';
import { type Cause, idOf } from './causes.ts';
import type { CheckFinding, Difference } from './result.ts';
import type { Run } from './state.ts';

const MAX_NAMED = 4;
const MAX_FIELDS = 50;

const PROBLEMS: Record<Difference['problem'], string> = {
  missing: 'is missing',
  extra: 'is there and should not be',
  duplicate: 'was made more often than it should be',
  differs: 'differs',
  deleted: 'was deleted, and should have stayed',
  regenerated: 'was given other values, and should have kept its own',
  stuck: 'is held by a finalizer that nobody removes',
};

function historyOf({ run, from, to }: { run: Run; from: number; to: number }): HistoryEntry[] {
  const start = run.phases[from]?.after ?? 0;
  const end = run.phases[to + 1]?.after ?? Infinity;
  const began = run.history.find(({ id }) => id > start)?.time ?? '';
  // A refusal that goes on is counted in its first entry.
  return run.history.filter(({ id, lastTime = '' }) => id <= end && (id > start || lastTime > began));
}

function hidden({ object, problem, fields }: Difference, hide: (value: unknown) => unknown): Difference {
  const shown = fields?.slice(0, MAX_FIELDS).map(({ path, from, to }) => {
    const show = (value: unknown): unknown =>
      object.startsWith('Secret ') && /^(data|stringData)\b/.test(path) ? HIDDEN : hide(value);
    return { path, ...(from !== undefined && { from: show(from) }), ...(to !== undefined && { to: show(to) }) };
  });
  return { object, problem, ...(shown && { fields: shown }) };
}

export function findingOf({ suspect, others }: Cause): CheckFinding {
  const { plan, type, done, expected, differences, run, clean } = suspect;
  const sentences = differences.slice(0, MAX_NAMED).map(({ object, problem }) => `${object} ${PROBLEMS[problem]}.`);
  const more = differences.length > MAX_NAMED ? [`And ${differences.length - MAX_NAMED} more objects.`] : [];
  const hide = (value: unknown): unknown => run.hide(clean ? clean.run.hide(value) : value);
  const looping = run.mishap?.object && suspect.marks[0]?.slice('hot-loop:'.length);
  return {
    id: idOf(suspect),
    type,
    plan: plan.id,
    done,
    expected,
    found: suspect.found ?? [...sentences, ...more].join(' '),
    objects: looping ? [looping] : differences.map(({ object }) => object),
    diff: differences.map((each) => hidden(each, hide)),
    history: historyOf(suspect),
    cleanHistory: clean ? historyOf(clean) : [],
    log: run.log,
    alsoShownBy: others.toSorted(),
  };
}
