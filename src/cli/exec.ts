import { spawn } from 'node:child_process';
import { once } from 'node:events';
import os from 'node:os';
import path from 'node:path';
import type { Command } from 'commander';
import type { Cluster } from '../cluster/cluster.ts';
import { type ClusterFlags, launch, optionsOf, withClusterFlags } from './cluster-flags.ts';
import { complain } from './output.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

const codeOf = (signal: NodeJS.Signals): number => 128 + os.constants.signals[signal];

/** Resolves to the exit code that a shell would give. */
async function runIn({ kubeconfigPath }: Cluster, [file = '', ...args]: string[]): Promise<number> {
  // kubectl would otherwise keep a cache for every port that a cluster ever had.
  const KUBECACHEDIR = path.join(path.dirname(kubeconfigPath), 'cache');
  const child = spawn(file, args, {
    stdio: 'inherit',
    env: { KUBECACHEDIR, ...process.env, KUBECONFIG: kubeconfigPath },
  });
  // A terminal sends its Ctrl-C to the command too, and a second one would cut the command's own clean-up short.
  for (const signal of SIGNALS)
    process.on(signal, () => (signal === 'SIGINT' && process.stdin.isTTY) || child.kill(signal));
  try {
    const [code, signal] = await once(child, 'exit');
    return code ?? codeOf(signal);
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    complain(`cannot run ${file}: ${isMissing ? 'no such command' : 'it is not executable'}`);
    return isMissing ? 127 : 126;
  }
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
