// What `exec` says and keeps once its command has ended.
import { setTimeout as sleep } from 'node:timers/promises';
import { partsOf } from '../cluster/assemble.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { SEVERITIES, type Severity } from '../diagnose/finding.ts';
import { textReport } from '../diagnose/report/plain.ts';
import { diagnosisOf } from '../history/explain.ts';
import { complain, tell } from './output.ts';

/** A cluster that never comes to rest is judged as it is after this long. */
const SETTLE_MS = 10_000;

export interface OutcomeFlags {
  artifacts?: string;
  failOn?: Severity;
}

/** Resolves to the exit code. `log` gives what the cluster has logged. */
export async function conclude(
  cluster: Cluster,
  code: number,
  { artifacts, failOn }: OutcomeFlags,
  log: () => string,
): Promise<number> {
  const { history, explainer, plane } = partsOf(cluster);
  if (failOn && code === 0 && plane.server.faults.isQuiet)
    await Promise.race([cluster.settled(), sleep(SETTLE_MS, undefined, { ref: false })]);
  const diagnosis = await diagnosisOf(history);
  const findings = diagnosis.findings.filter(
    ({ severity }) => failOn && SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(failOn),
  );
  const lines = code === 0 ? [] : await explainer.lines({ diagnosis });
  if (lines.length) tell('', `coracle: the command exited with ${code}.`, ...lines);
  if (code === 0 && findings.length)
    tell('', `coracle: the command succeeded, but --fail-on ${failOn} does not pass.`, ...textReport(diagnosis));
  if (artifacts) {
    await (await import('./artifacts.ts')).saveArtifacts(cluster, artifacts, diagnosis, log());
    if (code !== 0 || findings.length) complain(`the history, the logs and a dump are in ${artifacts}`);
  }
  return code || Number(findings.length > 0);
}
