// One run of a container, as a host process.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs/promises';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { Container } from '../../api/generated/core-v1.ts';
import type { CommandSession, StreamOptions } from '../../api/node-api.ts';
import { copy } from '../../streams/command.ts';
import { writeLog } from '../log-file.ts';
import type { Mount } from '../runtime.ts';
import { Child, tool } from './child.ts';
import { buildRoot, checkExecutable } from './root.ts';
import { familyOf, linkOf, signalProcess, type Watchdog } from './tree.ts';

/** How long output may go on after an exit, from a process that escaped its group. */
const DRAIN_MS = 1000;

/** The flags with which `unshare` can give a container its own processes here. Undefined without user namespaces. */
export async function probeIsolation(): Promise<string[] | undefined> {
  const own = ['--pid', '--fork', '--kill-child'];
  for (const flags of [[...own, '--mount-proc'], own]) {
    try {
      for (const name of ['nsenter', 'mount']) tool(name);
      await promisify(execFile)(tool('unshare'), [
        '-Urmu',
        ...flags,
        '--root=/',
        tool('mount'),
        '--rbind',
        '/dev',
        '/dev',
      ]);
      return flags;
    } catch {}
  }
  return undefined;
}

export interface ContainerSpec {
  container: Container;
  argv: string[];
  env: Record<string, string>;
  cwd: string;
  hostname: string;
  mounts: Mount[];
  /** A folder for this run alone, and its log. */
  folder: string;
  log: string;
  isolation: string[] | undefined;
  watchdog: Watchdog;
}

const entering = (pid: number | undefined, ...more: string[]): string[] => [
  tool('nsenter'),
  `-t${pid}`,
  '-U',
  '-m',
  '-u',
  ...more,
  '--preserve-credentials',
  '--',
];

/** Starts a shell that holds the container's namespaces, so that the command gets its environment untouched. */
async function holdNamespaces({ folder, mounts, hostname, watchdog }: ContainerSpec): Promise<Child> {
  const table = path.join(folder, 'fstab');
  await fs.writeFile(table, await buildRoot(path.join(folder, 'root'), mounts));
  const script = 'hostname "$2" 2>/dev/null; "$0" -an -T "$1" && echo && read -r _';
  const holder = new Child(
    [tool('unshare'), '-Urmu', '/bin/sh', '-c', script, tool('mount'), table, hostname],
    { env: process.env },
    watchdog,
  );
  const complaint = text(holder.process.stderr);
  await Promise.race([once(holder.process.stdout, 'data'), holder.exited]);
  if (holder.hasExited) throw new Error(`cannot mount the pod's volumes: ${(await complaint).trim()}`);
  return holder;
}

export class HostContainer {
  /** Resolves to the exit code, once the log is complete. */
  readonly ended: Promise<number>;
  readonly #recipe: ContainerSpec;
  readonly #child: Child;
  readonly #guests = new Set<Child>();
  #main: number | undefined;

  private constructor(recipe: ContainerSpec, child: Child, holder: Child | undefined) {
    this.#recipe = recipe;
    this.#child = child;
    const { stdin, stdout, stderr } = child.process;
    if (!recipe.container.stdin && !recipe.container.tty) stdin.end();
    // Node throws away the output of a child that exits with nobody listening.
    for (const stream of [stdout, stderr]) stream.on('readable', () => {});
    const logged = writeLog(recipe.log, { stdout, stderr }).catch(() => {});
    this.ended = child.exited.then(async (code) => {
      for (const other of [holder, ...this.#guests]) other?.kill();
      await Promise.all([holder?.exited, Promise.race([logged, sleep(DRAIN_MS, undefined, { ref: false })])]);
      for (const stream of [stdin, stdout, stderr]) stream.destroy();
      return code;
    });
  }

  /** Throws if it cannot start. */
  static async start(recipe: ContainerSpec): Promise<HostContainer> {
    const { argv, env, cwd, folder, isolation, container, watchdog } = recipe;
    await checkExecutable(argv[0] ?? '', env.PATH ?? '', cwd, isolation ? recipe.mounts : []);
    await fs.rm(folder, { recursive: true, force: true });
    for (const each of [folder, path.dirname(recipe.log)]) await fs.mkdir(each, { recursive: true });
    const holder = isolation && (await holdNamespaces(recipe));
    try {
      const prefix = holder
        ? [
            ...entering(holder.process.pid),
            tool('unshare'),
            ...isolation,
            `--root=${path.join(folder, 'root')}`,
            `--wd=${cwd}`,
            '--',
          ]
        : [];
      const child = new Child(
        [...prefix, ...argv],
        { env, cwd: holder ? undefined : cwd, tty: container.tty },
        watchdog,
      );
      const started = new HostContainer(recipe, child, holder);
      await started.#findMain();
      return started;
    } catch (error) {
      holder?.kill();
      throw error;
    }
  }

  get pid(): number | undefined {
    return this.#child.process.pid;
  }

  /** The command's own process, below those that wrap it. */
  async #findMain(): Promise<void> {
    const { isolation, container } = this.#recipe;
    const ours = linkOf('self', 'ns/pid');
    for (; !this.#child.hasExited; await sleep(2)) {
      const family = familyOf(this.pid).map(({ pid }) => pid);
      this.#main = isolation
        ? family.find(
            (pid) =>
              (linkOf(pid, 'ns/pid') ?? ours) !== ours &&
              linkOf(pid, 'exe') !== linkOf(family[container.tty ? 1 : 0] ?? 0, 'exe'),
          )
        : family[container.tty ? 1 : 0];
      if (this.#main) return;
    }
  }

  async stop(graceSeconds: number): Promise<void> {
    if (graceSeconds > 0 && this.#main && !this.#child.hasExited) signalProcess(this.#main, 'SIGTERM');
    const timer = setTimeout(() => this.#child.kill(), Math.min(graceSeconds * 1000, 2 ** 31 - 1));
    await this.ended;
    clearTimeout(timer);
  }

  exec({ command = [], tty }: StreamOptions, signal: AbortSignal): CommandSession {
    const { env, cwd, isolation, mounts, watchdog } = this.#recipe;
    return async (terminal) => {
      await checkExecutable(command[0] ?? '', env.PATH ?? '', cwd, isolation ? mounts : []);
      signal.throwIfAborted();
      const prefix = isolation ? entering(this.#main, '-p', '-r', '-w') : [];
      const guest = new Child([...prefix, ...command], { env, cwd: isolation ? undefined : cwd, tty }, watchdog);
      const { stdin, stdout, stderr } = guest.process;
      const kill = (): void => guest.kill();
      signal.addEventListener('abort', kill);
      this.#guests.add(guest);
      if (terminal.stdin) terminal.stdin.pipe(stdin);
      else if (!tty) stdin.end();
      guest.followSizes(terminal).catch(() => {});
      const [code] = await Promise.all([guest.exited, copy(stdout, terminal.stdout), copy(stderr, terminal.stderr)]);
      this.#guests.delete(guest);
      return code;
    };
  }

  attach(signal: AbortSignal): CommandSession {
    const { stdin, stdout, stderr } = this.#child.process;
    const { container } = this.#recipe;
    return async (terminal) => {
      // A client that does not keep up misses output, and holds up neither the container nor its log.
      const taps = (
        [
          [stdout, terminal.stdout],
          [stderr, terminal.stderr],
        ] as const
      ).map(([from, to]) => {
        const tap = (chunk: Buffer): unknown => to?.writable && to.writableLength < 1 << 20 && to.write(chunk);
        from.on('data', tap);
        return () => from.off('data', tap);
      });
      if (container.stdin) terminal.stdin?.pipe(stdin, { end: !!container.stdinOnce });
      this.#child.followSizes(terminal).catch(() => {});
      await Promise.race([this.ended, once(signal, 'abort')]);
      for (const remove of taps) remove();
      return 0;
    };
  }
}
