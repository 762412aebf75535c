import type { ChildProcess } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import spawn from 'cross-spawn';
import { IS_WINDOWS } from '../../base/platform.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import { isRunnable, killTree, type Watchdog } from '../../runtime/process/tree.ts';
import { LogTail, type Operator } from './operator.ts';

/** For the last of its output, which a process that it left behind could hold up for ever. */
const OUTPUT_MS = 200;

function kubeconfigOf(cluster: Cluster, serviceAccount: string | undefined): string {
  if (!serviceAccount) return cluster.kubeconfigFor({ user: 'operator', groups: ['system:masters'] });
  const [namespace, name] = serviceAccount.split('/');
  return cluster.kubeconfigFor({ user: `system:serviceaccount:${namespace}:${name}`, namespace });
}

/** An operator that is a command. It leads a process group, so that what `go run` or a shell starts goes with it. */
export class CommandOperator implements Operator {
  exit: string | undefined;
  readonly #command: readonly string[];
  readonly #env: NodeJS.ProcessEnv;
  readonly #watchdog: Watchdog;
  readonly #tail = new LogTail();
  #running: { child: ChildProcess; ended: Promise<unknown> } | undefined;

  constructor(cluster: Cluster, command: readonly string[], serviceAccount: string | undefined, watchdog: Watchdog) {
    const folder = path.dirname(cluster.kubeconfigPath);
    const KUBECONFIG = path.join(folder, 'operator.kubeconfig');
    fs.writeFileSync(KUBECONFIG, kubeconfigOf(cluster, serviceAccount), { mode: 0o600 });
    // In a CI job that is itself a pod, these would lead the operator to the real cluster.
    const { KUBERNETES_SERVICE_HOST, KUBERNETES_SERVICE_PORT, ...env } = process.env;
    this.#env = { KUBECACHEDIR: path.join(folder, 'cache'), ...env, KUBECONFIG };
    this.#command = command;
    this.#watchdog = watchdog;
  }

  get pid(): number | undefined {
    return this.#running?.child.pid;
  }

  isBusy(): boolean {
    const { child } = this.#running ?? {};
    return child !== undefined && (child.exitCode !== null || child.signalCode !== null || isRunnable(child.pid));
  }

  async start(): Promise<void> {
    const [file = '', ...args] = this.#command;
    const child = spawn(file, args, { env: this.#env, detached: !IS_WINDOWS, stdio: ['ignore', 'pipe', 'pipe'] });
    this.#watchdog.guard(child);
    for (const output of [child.stdout, child.stderr])
      output?.setEncoding('utf8').on('data', (text) => this.#tail.add(text));
    const closed = new Promise((resolve) => child.on('close', resolve));
    const ended = new Promise<string>((resolve) => {
      child.on('error', (error: NodeJS.ErrnoException) =>
        resolve(`at once: ${error.code === 'ENOENT' ? `there is no command ${file}` : `${file} is not executable`}`),
      );
      child.on('exit', (code, signal) => resolve(signal ? `on ${signal}` : `with code ${code}`));
    }).then(async (how) => {
      await Promise.race([closed, sleep(OUTPUT_MS)]);
      for (const output of [child.stdout, child.stderr]) output?.destroy();
      if (this.#running?.child === child) this.exit = how;
    });
    this.#running = { child, ended };
  }

  async kill(): Promise<void> {
    const { child, ended } = this.#running ?? {};
    this.#running = undefined;
    if (child?.pid && child.exitCode === null && child.signalCode === null) {
      await killTree(child);
      await ended;
      this.#tail.add('\n[killed by coracle check]\n');
    }
  }

  async log(): Promise<string[]> {
    return this.#tail.lines();
  }
}
