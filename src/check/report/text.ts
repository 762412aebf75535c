import { plural } from '../../diagnose/finding.ts';
import type { HistoryEntry } from '../../history/entry.ts';
import { clockText, deedOf, isBuiltIn, shortened, valueText, writerOf } from '../../history/report/words.ts';
import type { CheckFinding, CheckResult, Difference } from '../result.ts';

const MAX_FIELDS = 10;
const MAX_HISTORY = 12;
const MAX_LOG = 12;
const MAX_UNDECIDED = 5;
const WIDTH = 200;

export const TITLES: Record<CheckFinding['type'], string> = {
  'end-state': 'The end state differs from that of a clean run',
  deleted: 'Something was lost that should have stayed',
  'left-behind': 'Something is left behind',
  duplicate: 'Something was made twice',
  edit: 'An edit does not lead to what a fresh object gets',
  'hot-loop': 'The operator is in a hot loop',
  exit: 'The operator exits',
  forbidden: "The operator's role is too narrow",
  diagnosis: 'What the operator makes cannot work',
};

/** What the built-in controllers make of it would drown the rest. */
export const withoutReactions = (history: readonly HistoryEntry[]): HistoryEntry[] =>
  history.filter(
    (entry) =>
      entry.kind !== 'Lease' &&
      (!isBuiltIn(entry) ||
        (entry.type === 'deleted' && entry.user.endsWith('garbage-collector') && entry.kind !== 'Pod')),
  );

const diffLines = (diff: readonly Difference[]): string[] =>
  diff.flatMap(({ object, fields = [] }) =>
    fields.map(
      ({ path, from, to }) =>
        `${object} ${path}: expected ${shortened(valueText(from), 60)}, found ${shortened(valueText(to), 60)}`,
    ),
  );

function findingLines(finding: CheckFinding, index: number): string[] {
  const { id, type, done, expected, found, diff, history, log, alsoShownBy, replay, plan } = finding;
  const fields = diffLines(diff);
  const entries = withoutReactions(history).slice(-MAX_HISTORY);
  const rows = {
    Done: [done],
    Expected: [expected],
    Found: [found],
    Diff: [
      ...fields.slice(0, MAX_FIELDS),
      ...(fields.length > MAX_FIELDS ? [`and ${fields.length - MAX_FIELDS} more fields`] : []),
    ],
    History: entries.map((entry) =>
      shortened(
        `${clockText(entry)} ${writerOf(entry)} ${deedOf(entry)}${entry.message ? `: ${entry.message}` : ''}`,
        WIDTH,
      ),
    ),
    Log: log.slice(-MAX_LOG).map((line) => shortened(line.replaceAll('\t', ' '), WIDTH)),
    Also: alsoShownBy.length ? [`${plural(alsoShownBy.length, 'other plan')}, such as ${alsoShownBy[0]}`] : [],
    Replay: [replay ?? plan],
    Id: [id],
  };
  const lines = Object.entries(rows).flatMap(([label, texts]) =>
    texts.map((text, at) => `  ${(at ? '' : label).padEnd(9)}${text}`),
  );
  return [`${index + 1}. ${TITLES[type]}`, ...lines, ''];
}

export function summary({ findings, accepted, plans, seconds, interrupted, notes }: CheckResult): string[] {
  const { total, run, notApplicable, unconfirmed, undecided, notTried } = plans;
  const verdict = findings.length
    ? plural(findings.length, 'finding')
    : `No ${undecided.length ? 'confirmed ' : ''}findings`;
  const left = Object.entries(notTried).map(([type, count]) => `${count} ${type}`);
  return [
    `${interrupted ? 'Interrupted. ' : ''}${verdict}${accepted.length ? `, and ${accepted.length} accepted` : ''}. ${run} of ${plural(total, 'plan')} ran in ${seconds} s.`,
    ...(notApplicable
      ? [`${notApplicable} did not apply: what they waited for never came, or their step was refused.`]
      : []),
    ...(unconfirmed ? [`${unconfirmed} went wrong once, and not when repeated with more patience.`] : []),
    ...undecided
      .slice(0, MAX_UNDECIDED)
      .map((id) => `One plan went wrong, and there was no time to repeat it. Try --replay ${id}`),
    ...(left.length ? [`Not tried${interrupted ? '' : ', for lack of time'}: ${left.join(', ')}.`] : []),
    ...notes,
  ];
}

export const textReport = (result: CheckResult): string[] => [
  ...result.findings.flatMap(findingLines),
  ...summary(result),
];
