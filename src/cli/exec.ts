import path from 'node:path';
import type { Command } from 'commander';
import type { Cluster } from '../cluster/cluster.ts';
import { type ClusterFlags, launch, optionsOf, withClusterFlags } from './cluster-flags.ts';
import { complain } from './output.ts';
import { codeOf, runCommand, SIGNALS } from './run-command.ts';

function runIn({ kubeconfigPath }: Cluster, command: string[]): Promise<number> {
  // kubectl would otherwise keep a cache for every port that a cluster ever had.
  const KUBECACHEDIR = path.join(path.dirname(kubeconfigPath), 'cache');
  return runCommand(command, { KUBECACHEDIR, ...process.env, KUBECONFIG: kubeconfigPath });
}

async function exec(command: string[], flags: ClusterFlags): Promise<void> {
  const { dataDir, kubeconfig, ...options } = optionsOf(flags);
  if (dataDir || kubeconfig) complain('warning: exec keeps nothing, so dataDir and kubeconfig have no effect');
  const interrupted = new AbortController();
  for (const signal of SIGNALS) process.on(signal, () => interrupted.abort(signal));
  let cluster: Cluster | undefined;
  try {
    cluster = await launch(options, flags, interrupted.signal);
    interrupted.signal.throwIfAborted();
    process.exitCode = await runIn(cluster, command);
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
      .argument('<command...>', 'it finds the cluster in KUBECONFIG'),
  ).action(exec);
}
