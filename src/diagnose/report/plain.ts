// The diagnosis for a terminal, and for programs.
import { formatTime } from '../../api/time.ts';
import { type Finding, plural, SEVERITIES } from '../finding.ts';
import { type Diagnosis, idOf } from '../index.ts';
import { excerptOf, placeOf } from './evidence.ts';
import { unexplainedCount, unexplainedLines } from './unexplained.ts';

const MAX_SHOWN = 25;
const MAX_SUBJECTS = 3;

export function when({ start, end }: Finding): string {
  if (end === 0) return 'undated';
  const [from = '', to = ''] = [start, end].map((time) => formatTime(time).replace('T', ' ').slice(0, -1));
  return `${from}${to === from ? '' : ` to ${to.slice(to.startsWith(from.slice(0, 10)) ? 11 : 0)}`} UTC`;
}

function someOf(subjects: readonly string[]): string {
  const more = subjects.length > MAX_SUBJECTS ? ` and ${subjects.length - MAX_SUBJECTS} more` : '';
  return `${subjects.slice(0, MAX_SUBJECTS).join(', ')}${more}`;
}

export function headline(diagnosis: Diagnosis): string {
  const { findings, files, unexplained, tooYoung } = diagnosis;
  if (findings.length === 0 && unexplained.lines > 0)
    return `No known cause was found in ${plural(files, 'source')}, but ${unexplainedCount(diagnosis)}.`;
  if (findings.length === 0 && tooYoung.length > 0)
    return `It is too early to judge. Not ready yet in ${plural(files, 'source')}: ${someOf(tooYoung)}. Look again in a few minutes.`;
  const counts = SEVERITIES.map(
    (severity) => [findings.filter((each) => each.severity === severity).length, severity] as const,
  );
  const parts = counts.flatMap(([count, severity]) => (count > 0 ? `${count} ${severity}` : []));
  return `${findings.length > 0 ? `${plural(findings.length, 'finding')} (${parts.join(', ')})` : 'Nothing wrong was found'} in ${plural(files, 'source')}.`;
}

function describe(diagnosis: Diagnosis, finding: Finding): string[] {
  const { severity, kind, seen, inferred, advice, subjects, causedBy, evidence } = finding;
  const title = `${idOf(diagnosis, finding)} ${severity.toUpperCase()} ${kind}, ${when(finding)}`;
  if (severity === 'info') return [`${title}: ${seen}`];
  const [first] = evidence;
  const rows = {
    Seen: seen,
    Inferred: inferred.join(' '),
    About: subjects.length > 1 ? someOf(subjects) : '',
    Evidence: first ? `${placeOf(first)}: ${excerptOf(first)}` : '',
    Do: causedBy.length > 0 ? '' : advice,
  };
  const lines = Object.entries(rows).flatMap(([label, text]) => (text ? `  ${label.padEnd(9)} ${text}` : []));
  const cause = causedBy.length > 0 ? `, caused by ${causedBy.map((each) => idOf(diagnosis, each)).join(' and ')}` : '';
  return [`${title}${cause}`, ...lines, ''].map((line) => (line && cause ? `    ${line}` : line));
}

export function textReport(diagnosis: Diagnosis): string[] {
  const { findings, notes } = diagnosis;
  const rest =
    findings.length > MAX_SHOWN ? [`And ${findings.length - MAX_SHOWN} more, which --json and --html show.`] : [];
  return [
    headline(diagnosis),
    '',
    ...findings.slice(0, MAX_SHOWN).flatMap((each) => describe(diagnosis, each)),
    ...rest,
    ...unexplainedLines(diagnosis),
    ...notes,
  ];
}

export function jsonReport(diagnosis: Diagnosis): object {
  const findings = diagnosis.findings.map((finding) => ({
    id: idOf(diagnosis, finding),
    kind: finding.kind,
    severity: finding.severity,
    subjects: finding.subjects,
    field: finding.field,
    start: new Date(finding.start).toISOString(),
    end: new Date(finding.end).toISOString(),
    summary: [finding.seen, ...(finding.inferred.length > 0 ? ['Inferred:', ...finding.inferred] : [])].join(' '),
    advice: finding.advice,
    causedBy: finding.causedBy.map((cause) => idOf(diagnosis, cause)),
    evidence: finding.evidence,
  }));
  const { groups } = diagnosis.unexplained;
  const { tooYoung } = diagnosis;
  return {
    findings,
    ...(groups.length > 0 && { unexplained: groups }),
    ...(findings.length === 0 && tooYoung.length > 0 && { tooYoung }),
  };
}
