import path from 'node:path';
import { type Command, Option } from 'commander';
import type { Cluster } from '../cluster/cluster.ts';
import { SEVERITIES } from '../diagnose/finding.ts';
import { type ClusterFlags, launch, optionsOf, withClusterFlags } from './cluster-flags.ts';
import type { OutcomeFlags } from './exec-outcome.ts';
import { EXEC_VARIABLE } from './inside-exec.ts';
import { complain } from './output.ts';
import { codeOf, runCommand, SIGNALS } from './run-command.ts';

const MAX_LOG_LINES = 20_000;
const NOT_RUN = [126, 127];

function runIn({ kubeconfigPath }: Cluster, command: string[]): Promise<number> {
  // kubectl would otherwise keep a cache for every port that a cluster ever had.
  const KUBECACHEDIR = path.join(path.dirname(kubeconfigPath), 'cache');
  return runCommand(command, {
    KUBECACHEDIR,
    ...process.env,
    KUBECONFIG: kubeconfigPath,
    [EXEC_VARIABLE]: kubeconfigPath,
  });
}

async function exec(command: string[], { artifacts, failOn, ...flags }: ClusterFlags & OutcomeFlags): Promise<void> {
  const { dataDir, kubeconfig, ...options } = optionsOf(flags);
  if (dataDir || kubeconfig) complain('warning: exec keeps nothing, so dataDir and kubeconfig have no effect');
  const interrupted = new AbortController();
  for (const signal of SIGNALS) process.on(signal, () => interrupted.abort(signal));
  const log: string[] = [];
  const keepLog = (line: string): void => {
    if (artifacts && log.push(line) >= 2 * MAX_LOG_LINES) log.splice(0, MAX_LOG_LINES);
  };
  let cluster: Cluster | undefined;
  try {
    if (artifacts) await (await import('./artifacts.ts')).prepareArtifacts(artifacts);
    cluster = await launch(options, flags, interrupted.signal, keepLog);
    interrupted.signal.throwIfAborted();
    const code = await runIn(cluster, command);
    // There is nothing to explain if the command could not be run, or the user stopped it.
    const hasFailed = code !== 0 && !NOT_RUN.includes(code) && !interrupted.signal.aborted;
    process.exitCode = code;
    if (hasFailed || artifacts || failOn) {
      const { conclude } = await import('./exec-outcome.ts');
      process.exitCode = await conclude(cluster, code, { artifacts, failOn }, () => log.slice(-MAX_LOG_LINES).join(''));
    }
  } catch (error) {
    if (error !== interrupted.signal.reason) throw error;
    process.exitCode = codeOf(interrupted.signal.reason);
  } finally {
    await cluster?.stop();
  }
}

export function defineExec(program: Command): void {
  withClusterFlags(
    program
      .command('exec')
      .description('run a command on a throwaway cluster, and pass on its exit code')
      .usage('[options] -- <command...>')
      .argument('<command...>', 'it finds the cluster in KUBECONFIG')
      .option('--artifacts <folder>', "keep the history, the logs and a dump there, without Secrets' values")
      .addOption(
        new Option('--fail-on <severity>', 'also fail if the cluster then has a finding at least this grave').choices(
          SEVERITIES,
        ),
      ),
  ).action(exec);
}
