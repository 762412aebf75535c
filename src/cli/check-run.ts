import { once } from 'node:events';
import { messageOf } from '../base/log.ts';
import { runCheck } from '../check/index.ts';
import type { CheckOptions, CheckSettings, KeptCluster } from '../check/options.ts';
import { beginsCheck, checkPage } from '../check/report/page.ts';
import { textReport } from '../check/report/text.ts';
import { CheckError, type CheckResult } from '../check/result.ts';
import { partsOf } from '../cluster/assemble.ts';
import { diagnosisOf } from '../history/explain.ts';
import { prepareArtifacts, saveArtifacts } from './artifacts.ts';
import { type ClusterFlags, optionsOf } from './cluster-flags.ts';
import { readConfigFile } from './config-file.ts';
import { flagOf } from './flags.ts';
import { complain, kubeconfigLine, say, sayJson, shellWord, tell } from './output.ts';
import { writePage } from './pages.ts';
import { showProgress } from './progress.ts';
import { codeOf, SIGNALS } from './run-command.ts';
import { tuneRuntime } from './tuning.ts';

export type CheckFlags = ClusterFlags &
  Omit<CheckSettings, 'steps' | 'accept'> &
  Pick<CheckOptions, 'replay' | 'failOn'> & {
    step?: string[];
    keep?: boolean;
    json?: boolean;
    html?: string;
    artifacts?: string;
  };

/** The flags that say what to try and how to report it, which a replay does without. */
const NOT_REPLAYED = /^--(replay|html|artifacts|plans|budget)(=|$)/;

function replayCommand(plan: string, command: readonly string[]): string {
  const words = process.argv.slice(2, process.argv.length - command.length).filter((word, index, all) => {
    const isValue = NOT_REPLAYED.test(all[index - 1] ?? '') && !all[index - 1]?.includes('=');
    return !isValue && !NOT_REPLAYED.test(word) && !['--', '--json', '--keep'].includes(word);
  });
  return ['coracle', ...words, '--replay', plan, ...(command.length ? ['--', ...command] : [])]
    .map(shellWord)
    .join(' ');
}

async function report(result: CheckResult, command: readonly string[], { json, html }: CheckFlags): Promise<void> {
  for (const finding of [...result.findings, ...result.accepted]) finding.replay = replayCommand(finding.plan, command);
  if (json) sayJson(result);
  else say(...textReport(result));
  if (html) await writePage(html, checkPage(result), 'the page of a check', beginsCheck);
}

/** Resolves to the exit code. */
export async function check(command: string[], flags: CheckFlags, cannotCheck: number): Promise<number> {
  const { step, keep, json, html, artifacts, ...rest } = flags;
  const interrupted = new AbortController();
  for (const signal of SIGNALS) process.on(signal, () => interrupted.abort(signal));
  const progress = showProgress();
  let isReported = false;
  async function inspect({ cluster, pid, result }: KeptCluster): Promise<void> {
    progress.end();
    isReported = true;
    await report(result, command, flags);
    const log = result.findings[0]?.log.join('\n') ?? '';
    if (artifacts) await saveArtifacts(cluster, artifacts, await diagnosisOf(partsOf(cluster).history), log);
    if (!keep || interrupted.signal.aborted) return;
    const operator = pid ? `, with the operator as process ${pid}` : '';
    tell(
      '',
      `The cluster of the first finding is up${operator}:`,
      `  ${kubeconfigLine(cluster.kubeconfigPath)}`,
      'Press Ctrl-C to stop it.',
    );
    await once(interrupted.signal, 'abort');
  }
  try {
    tuneRuntime();
    if (artifacts) await prepareArtifacts(artifacts);
    const configured = flags.config === undefined ? {} : readConfigFile(flags.config).check;
    const options = { ...configured, ...optionsOf(rest), ...(step && { steps: step }), command };
    const spell = (option: string): string => (option === 'steps' ? '--step' : flagOf(option));
    const result = await runCheck(
      {
        ...options,
        signal: interrupted.signal,
        onProgress: progress.show,
        keep: keep || artifacts ? inspect : undefined,
      },
      { spell, warn: (text) => complain(`warning: ${text}`) },
    ).finally(progress.end);
    if (!isReported) await report(result, command, flags);
    if (keep && !result.findings.length) complain('there is no finding whose cluster could be kept');
    return result.findings.length ? 1 : result.interrupted ? codeOf(interrupted.signal.reason) : 0;
  } catch (error) {
    complain(`cannot check: ${messageOf(error)}`);
    if (error instanceof CheckError && error.log.length)
      tell(...error.log.map((line) => `  ${line.replaceAll('\t', ' ')}`));
    return cannotCheck;
  }
}
