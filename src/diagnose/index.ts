import { explain } from './causes.ts';
import { leaderFindings, refusalFindings, webhookFindings } from './detectors/clients.ts';
import { containerFindings } from './detectors/containers.ts';
import { hotLoopFindings } from './detectors/hot-loops.ts';
import { storageFindings } from './detectors/storage.ts';
import type { Dossier } from './dossier.ts';
import type { Finding, Observation } from './finding.ts';

export interface Diagnosis {
  /** Root causes first, each followed by its effects. */
  findings: Finding[];
  /** The requests whose length is known. */
  requests: Observation[];
  files: number;
  /** What limits it: parts that were not read, and what was assumed. */
  notes: string[];
}

export const idOf = ({ findings }: Diagnosis, finding: Finding): string => `F${findings.indexOf(finding) + 1}`;

export function diagnose(dossier: Dossier, now = Date.now()): Diagnosis {
  const { observations, rewrites, assumedYear } = dossier.dated(now);
  const fromLogs = [storageFindings, leaderFindings, refusalFindings, webhookFindings].flatMap((detect) =>
    detect(observations),
  );
  const assumption = `The year is assumed to be ${assumedYear}, since klog has none and nothing else gave one.`;
  for (const finding of assumedYear ? fromLogs : []) finding.inferred.push(assumption);
  const findings = explain([
    ...fromLogs,
    ...containerFindings(dossier.exhibits),
    ...hotLoopFindings(rewrites, dossier.exhibits),
  ]);
  for (const finding of findings) {
    finding.seen = dossier.redact(finding.seen);
    finding.evidence = finding.evidence.map((each) => ({ ...each, text: dossier.redact(each.text) }));
  }
  return {
    findings,
    requests: observations.filter(({ ms, isEstimate }) => ms !== undefined && !isEstimate),
    files: dossier.files,
    notes: [
      ...dossier.unreadable.map(({ name, why }) => `Not read: ${name}: ${why}.`),
      ...dossier.overflows.map((type) => `Only the first 10,000 lines of the kind "${type}" were used.`),
    ],
  };
}
