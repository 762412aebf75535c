import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { connect } from './upstream/connection.ts';

export const COMMAND = fileURLToPath(new URL('../dist/coracle.cjs', import.meta.url));

export interface Launched {
  child: ChildProcess;
  kubeconfig: string;
  kubeconfigPath: string;
  /** From the launch of the process to the first 200 from `/readyz`. */
  readyMs: number;
  pids: number[];
  /** Standard output and standard error so far. */
  output(): string;
  stop(signal?: NodeJS.Signals): Promise<void>;
}

/** Runs the built `coracle up`, with a throwaway data directory unless `flags` name one. */
export async function launchCoracle(
  flags: string[] = [],
  command = COMMAND,
  node = process.execPath,
): Promise<Launched> {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), 'coracle-launch-'));
  const kubeconfigPath = path.join(home, 'kubeconfig');
  const began = performance.now();
  const child = spawn(node, [command, 'up', '--kubeconfig', kubeconfigPath, ...flags], {
    env: { ...process.env, XDG_STATE_HOME: home },
  });
  const closed = once(child, 'close');
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk) => {
      output += chunk;
    });
  }
  const stop = async (signal: NodeJS.Signals = 'SIGTERM'): Promise<void> => {
    child.kill(signal);
    await closed;
    fs.rmSync(home, { recursive: true, force: true });
  };

  for (; !fs.existsSync(kubeconfigPath); await sleep(2)) {
    if (child.exitCode === null && performance.now() - began < 60_000) continue;
    await stop('SIGKILL');
    throw new Error(`coracle up did not become ready: ${output}`);
  }
  const kubeconfig = fs.readFileSync(kubeconfigPath, 'utf8');
  const connection = connect(kubeconfig);
  const { status } = await connection.send('GET', '/readyz').finally(connection.close);
  if (status !== 200) throw new Error(`/readyz answered ${status} after the kubeconfig was written`);
  return {
    child,
    kubeconfig,
    kubeconfigPath,
    readyMs: performance.now() - began,
    pids: [child.pid ?? 0],
    output: () => output,
    stop,
  };
}
