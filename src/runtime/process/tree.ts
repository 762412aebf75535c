// Processes, as Linux's /proc shows them.

import { type ChildProcess, execFile, spawn } from 'node:child_process';
import fs from 'node:fs';
import type { Writable } from 'node:stream';
import { IS_WINDOWS } from '../../base/platform.ts';
import { readIfPresent } from '../host.ts';

const NANOS_PER_TICK = 1e7;

export interface ProcessInfo {
  pid: number;
  parent: number;
  /** With that of the children which it has waited for. */
  cpuNanos: number;
}

export function allProcesses(): ProcessInfo[] {
  return fs.readdirSync('/proc').flatMap((name) => {
    const fields = /^\d+$/.test(name)
      ? readIfPresent(`/proc/${name}/stat`).split(') ').at(-1)?.split(' ').map(Number)
      : undefined;
    const ticks = fields?.slice(11, 15).reduce((a, b) => a + b, 0) ?? 0;
    return fields?.[1] === undefined ? [] : { pid: Number(name), parent: fields[1], cpuNanos: ticks * NANOS_PER_TICK };
  });
}

/** The process and its descendants, parents first. */
export function familyOf(pid: number | undefined, all = allProcesses()): ProcessInfo[] {
  const family = all.filter((each) => each.pid === pid);
  for (const member of family) family.push(...all.filter(({ parent }) => parent === member.pid));
  return family;
}

/** Whether a thread of the process or of a descendant is running, or would be if it had a CPU. False without /proc. */
export function isRunnable(pid: number | string | undefined): boolean {
  const tasks = `/proc/${pid}/task`;
  try {
    return fs
      .readdirSync(tasks)
      .some(
        (task) =>
          /\) [RD] [^)]*$/.test(readIfPresent(`${tasks}/${task}/stat`)) ||
          readIfPresent(`${tasks}/${task}/children`).split(' ').filter(Boolean).some(isRunnable),
      );
  } catch {
    return false;
  }
}

export const residentBytes = (pid: number): number =>
  Number(/VmRSS:\s+(\d+)/.exec(readIfPresent(`/proc/${pid}/status`))?.[1] ?? 0) * 1024;

export function linkOf(pid: number | 'self', name: string): string | undefined {
  try {
    return fs.readlinkSync(`/proc/${pid}/${name}`);
  } catch {
    return undefined;
  }
}

/** A negative id is a group. It is no error if it has already gone. */
export function signalProcess(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {}
}

/** Kills a child that leads a group, with the group. Windows has none, so there it goes with its descendants. */
export async function killTree(child: ChildProcess): Promise<void> {
  if (!child.pid) return;
  if (!IS_WINDOWS) return signalProcess(-child.pid, 'SIGKILL');
  await new Promise((resolve) => execFile('taskkill', ['/T', '/F', '/PID', String(child.pid)], resolve));
  child.kill('SIGKILL');
}

interface Shell {
  stdin: Writable;
  ended: Promise<unknown>;
}

function startShell(): Shell {
  const shell = spawn('/bin/sh', ['-c', 'while read -r line; do groups=$line; done; kill -9 $groups'], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  return {
    stdin: shell.stdin.on('error', () => {}),
    ended: new Promise((resolve) => shell.on('close', resolve).on('error', resolve)),
  };
}

/** Kills the groups that it has been given when this process ends, however that happens: its pipe then closes. */
export class Watchdog {
  readonly #groups = new Set<number>();
  /** Started with the first child, since a cluster may have many nodes that never run one. */
  #shell: Shell | undefined;
  #isClosed = false;

  /** The child must lead its group. What is left of the group is killed when the child exits. */
  guard(child: ChildProcess): void {
    const { pid } = child;
    // On Windows, Node's own job object ends a child with its parent.
    if (!pid || IS_WINDOWS) return;
    if (!this.#isClosed) this.#shell ??= startShell();
    const tell = (): unknown => this.#shell?.stdin.write(`${[...this.#groups].join(' ')}\n`);
    this.#groups.add(-pid);
    tell();
    child.on('exit', () => {
      signalProcess(-pid, 'SIGKILL');
      this.#groups.delete(-pid);
      tell();
    });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#shell?.stdin.end();
    await this.#shell?.ended;
  }
}
