import { perObject } from '../base/lazy.ts';
import { explain } from './causes.ts';
import { leaderFindings, refusalFindings, webhookFindings } from './detectors/clients.ts';
import { hotLoopFindings } from './detectors/hot-loops.ts';
import { signFindings } from './detectors/signs.ts';
import { storageFindings } from './detectors/storage.ts';
import { distinct, type Finding, type Observation } from './finding.ts';
import type { Inputs } from './inputs.ts';
import { MAX_CAUSES } from './logs/collector.ts';
import { MAX_EPISODES } from './logs/observations.ts';
import type { ErrorGroup } from './logs/unexplained.ts';
import { objectFindings } from './objects/index.ts';

export interface Diagnosis {
  /** Root causes first, each followed by its effects. */
  findings: Finding[];
  /** The requests whose length is known. */
  requests: Observation[];
  /** The lines at error level that were not understood, and the most frequent groups of them. */
  unexplained: { lines: number; groups: ErrorGroup[] };
  /** The objects that are not ready, and may yet get ready by themselves. */
  tooYoung: string[];
  files: number;
  /** What limits it: parts that were not read, and what was assumed. */
  notes: string[];
}

const idsOf = perObject(({ findings }: Diagnosis) => new Map(findings.map((each, index) => [each, `F${index + 1}`])));

export const idOf = (diagnosis: Diagnosis, finding: Finding): string => idsOf(diagnosis).get(finding) ?? '';

export function diagnose(inputs: Inputs, now = Date.now()): Diagnosis {
  const { observations, rewrites, troubles, assumedYear, notes } = inputs.dated(now);
  const redact = (text: string): string => inputs.redactor.redact(text);
  const fromLogs = [storageFindings, leaderFindings, refusalFindings, webhookFindings].flatMap((detect) =>
    detect(observations),
  );
  const redactCut = (text: string): string => inputs.redactor.redact(text, true);
  const { findings: ofObjects, tooYoung } = objectFindings(
    [...inputs.objects, ...inputs.secrets],
    fromLogs,
    redact,
    now,
  );
  fromLogs.push(...signFindings(troubles, { ofObjects, ofRequests: fromLogs }, redactCut));
  const assumption = `The year is assumed to be ${assumedYear}, since the log has none and nothing else gave one.`;
  for (const finding of assumedYear ? fromLogs : []) if (!finding.isUndated) finding.inferred.push(assumption);
  const findings = explain([
    ...fromLogs,
    ...ofObjects,
    ...hotLoopFindings(rewrites, [...inputs.versions, ...inputs.objects]),
  ]);
  for (const finding of findings) {
    if (finding.isUndated) Object.assign(finding, { start: 0, end: 0 });
    finding.seen = redact(finding.seen);
    finding.advice = redact(finding.advice);
    finding.subjects = finding.subjects.map(redact);
    finding.evidence = finding.evidence.map((each) => ({ ...each, text: redactCut(each.text) }));
  }
  return {
    findings,
    requests: observations.filter(({ ms, isEstimate }) => ms !== undefined && !isEstimate),
    unexplained: inputs.logs.unexplained.summary(
      findings.every(({ severity }) => severity === 'info'),
      redactCut,
    ),
    tooYoung: distinct([...tooYoung, ...inputs.tooYoung]).map(redact),
    files: inputs.files,
    notes: [
      ...inputs.unreadable.map(({ name, why }) => `Not read: ${name}: ${redact(why)}.`),
      ...inputs.assumptions,
      ...notes,
      ...[...inputs.logs.crowded].map(
        (kind) => `Of the findings of the kind "${kind}" in logs, only the first ${MAX_CAUSES} are shown.`,
      ),
      ...inputs.logs.overflows.map(
        (type) =>
          `Of over ${MAX_EPISODES.toLocaleString('en')} separate episodes of the kind "${type}", the longest and the latest are shown.`,
      ),
    ],
  };
}
