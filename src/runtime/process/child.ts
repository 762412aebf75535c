import { type ChildProcessWithoutNullStreams, execFile, spawn } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { Terminal } from '../../api/node-api.ts';
import { familyOf, linkOf, signalProcess, type Watchdog } from './tree.ts';

/** One of this machine's programs, by its full path, since the PATH of a pod may not have it. */
export function tool(name: string): string {
  const folders = [...(process.env.PATH ?? '').split(':'), '/usr/bin', '/bin'];
  const found = folders.map((folder) => path.resolve(folder, name)).find((file) => fs.existsSync(file));
  if (!found) throw new Error(`this machine has no ${name}, which is part of util-linux`);
  return found;
}

const shellWord = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

export interface ChildOptions {
  env: NodeJS.ProcessEnv;
  cwd?: string;
  tty?: boolean;
}

/** A program in a process group of its own, which the watchdog guards. */
export class Child {
  readonly process: ChildProcessWithoutNullStreams;
  /** Its exit code, as a shell would give it. */
  readonly exited: Promise<number>;
  hasExited = false;

  constructor(argv: readonly string[], { env, cwd, tty }: ChildOptions, watchdog: Watchdog) {
    // Node cannot make a terminal, and `script` does little else.
    const [file = '', ...args] = tty
      ? [tool('script'), '-qefc', `exec ${argv.map(shellWord).join(' ')}`, '/dev/null']
      : argv;
    this.process = spawn(file, args, {
      env: tty ? { TERM: 'xterm', ...env, SHELL: '/bin/sh' } : env,
      cwd,
      detached: true,
    });
    watchdog.guard(this.process);
    this.process.stdin.on('error', () => {});
    this.exited = new Promise<number>((resolve) => {
      this.process.on('error', () => resolve(128));
      this.process.on('exit', (code, signal) => resolve(code ?? 128 + os.constants.signals[signal ?? 'SIGKILL']));
    }).finally(() => {
      this.hasExited = true;
    });
  }

  kill(): void {
    if (this.hasExited || !this.process.pid) return;
    for (const { pid } of familyOf(this.process.pid)) signalProcess(pid, 'SIGKILL');
  }

  async followSizes({ sizes }: Terminal): Promise<void> {
    for await (const { width, height } of sizes ?? []) {
      let device: string | undefined;
      // The first size can come before the terminal exists.
      for (let tries = 0; !device && !this.hasExited && tries < 100; tries++) {
        device = familyOf(this.process.pid)
          .map(({ pid }) => linkOf(pid, 'fd/0'))
          .find((link) => link?.startsWith('/dev/pts/'));
        if (!device) await new Promise((resolve) => setTimeout(resolve, 5));
      }
      if (device)
        await new Promise((done) => execFile('stty', ['-F', device, 'cols', `${width}`, 'rows', `${height}`], done));
    }
  }
}
