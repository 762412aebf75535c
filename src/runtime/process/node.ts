import { createHash, randomBytes } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { Container, Pod } from '../../api/generated/core-v1.ts';
import { keyOf } from '../../api/object.ts';
import type { Clock } from '../../base/clock.ts';
import { messageOf } from '../../base/log.ts';
import type { Random } from '../../base/random.ts';
import { kernelHostnameOf } from '../../rules/containers.ts';
import { fullImageName, matchesImage, parseImageName } from '../../rules/image-name.ts';
import { AddressPool } from '../address-pool.ts';
import { CpuMeter, hostMachine } from '../host.ts';
import { logPath, readLogFile, removeLog } from '../log-file.ts';
import { recoverSandbox } from '../recovery.ts';
import {
  type Exit,
  type Launch,
  type LiveRuntime,
  type LogRange,
  type NodeRuntime,
  type NodeSetup,
  type Run,
  type RunOptions,
  RuntimeError,
  type Sandbox,
} from '../runtime.ts';
import { HostContainer } from './container.ts';
import { endsInPortClash, PORT_CLASH } from './port-clash.ts';
import { processStreaming } from './streaming.ts';
import { allProcesses, familyOf, residentBytes, Watchdog } from './tree.ts';

export interface ProcessOptions {
  clock: Clock;
  random?: Random;
  /** Holds a folder for each node. */
  directory: string;
  /** The command that stands in for each image's program, by a pattern of image names. */
  images?: Readonly<Record<string, readonly string[]>>;
  /** Nothing in a pod's spec chooses a program: neither an exec probe or hook, nor its PATH or working directory. */
  isMappedOnly?: boolean;
}

interface Hosted {
  pod: Pod;
  sandbox: Sandbox;
  running: Map<string, HostContainer>;
}

function commandOf(
  images: ProcessOptions['images'],
  { image = '' }: Container,
  { command, args }: RunOptions,
): string[] {
  const mapped = Object.entries(images ?? {}).find(([pattern]) => matchesImage(pattern, image))?.[1];
  if (mapped || command.length > 0) return [...(mapped ? [...mapped, ...command.slice(1)] : command), ...args];
  const advice = `give the container a command, or map the image ${image} to one with the images option`;
  throw new RuntimeError('CreateContainerError', `no command specified: ${advice}`);
}

export class ProcessNode implements NodeRuntime {
  readonly live: LiveRuntime;
  readonly #directory: string;
  readonly machine;
  readonly #options: ProcessOptions;
  readonly #setup: NodeSetup;
  readonly #isolation: string[] | undefined;
  readonly #addresses: AddressPool;
  readonly #pods = new Map<string, Hosted>();
  readonly #watchdog = new Watchdog();
  readonly #meter = new CpuMeter();

  constructor(options: ProcessOptions, setup: NodeSetup, isolation: string[] | undefined) {
    this.#options = options;
    this.#setup = setup;
    this.#isolation = isolation;
    this.#directory = path.join(options.directory, setup.name);
    fs.mkdirSync(this.#directory, { recursive: true, mode: 0o700 });
    this.machine = hostMachine('127.0.0.1', 'process://1.0.0', this.#directory);
    this.live = {
      ...processStreaming(this.#pods),
      ...(options.isMappedOnly && { execute: async () => ({ code: 0, output: '' }) }),
      network: 'loopback',
      isPrivileged: false,
      directory: this.#directory,
      close: () => this.#close(),
    };
    // Linux lets anyone bind and dial any address of 127.0.0.0/8.
    this.#addresses = new AddressPool(setup.podCidr.replace(/^\d+/, '127'), options.random);
    const lost: Exit = { code: 255, reason: 'Unknown', finishedAt: options.clock.now() };
    for (const pod of setup.pods) {
      const sandbox = recoverSandbox(pod, this.machine);
      if (!sandbox?.address) continue;
      this.#addresses.reserve(sandbox.address);
      const runs = new Map(
        [...sandbox.runs].map(([name, run]) => [name, run.exit ? run : { ...run, streak: 0, exit: lost }]),
      );
      this.#pods.set(pod.metadata.uid ?? '', {
        pod,
        sandbox: { ...sandbox, recursiveReadOnly: false, runs },
        running: new Map(),
      });
    }
  }

  async findImage({ image = '' }: Container) {
    const name = fullImageName(image);
    return {
      name,
      id: `${parseImageName(image).repository}@sha256:${createHash('sha256').update(name).digest('hex')}`,
      bytes: 0,
    };
  }

  pullImage(container: Container) {
    return this.findImage(container);
  }

  async listSandboxes() {
    return [...this.#pods.values()].map(({ pod }) => pod.metadata);
  }

  async findSandbox({ metadata: { uid = '' } }: Pod) {
    return this.#pods.get(uid)?.sandbox;
  }

  async createSandbox(pod: Pod) {
    const address = pod.spec.hostNetwork ? this.machine.address : this.#addresses.take(keyOf(pod.metadata));
    this.#pods.set(pod.metadata.uid ?? '', {
      pod,
      sandbox: { ready: true, address, recursiveReadOnly: false, runs: new Map() },
      running: new Map(),
    });
    if (this.#isolation) return;
    const where = path.join(this.#directory, 'pods', pod.metadata.uid ?? '', 'volumes');
    this.#setup.warn(
      pod,
      'VolumesNotMounted',
      `This machine allows no user namespaces, so the pod's volumes are only in ${where}`,
    );
  }

  async stopSandbox(uid: string) {
    const hosted = this.#pods.get(uid);
    if (!hosted?.sandbox.ready) return;
    hosted.sandbox = { ...hosted.sandbox, ready: false };
    await Promise.all([...hosted.running.values()].map((container) => container.stop(0)));
    this.#addresses.release(hosted.sandbox.address);
  }

  async removeSandbox(uid: string) {
    await this.stopSandbox(uid);
    this.#pods.delete(uid);
  }

  async startContainer(pod: Pod, { container, ...launch }: Launch, runOptions: RunOptions) {
    const { uid = '' } = pod.metadata;
    const { name } = container;
    const { clock, images, isMappedOnly } = this.#options;
    const hosted = this.#pods.get(uid);
    if (!hosted?.sandbox.ready) throw new Error(`pod ${uid} has no running sandbox`);
    const argv = commandOf(images, container, runOptions);
    const last = hosted.sandbox.runs.get(name);
    const id = `process://${randomBytes(32).toString('hex')}`;
    const run = {
      ...launch,
      id,
      requestedImage: container.image,
      startedAt: clock.now(),
      previous: last && { ...last, previous: undefined },
    };
    const record = (changes: Partial<Run>): void => {
      hosted.sandbox = { ...hosted.sandbox, runs: new Map(hosted.sandbox.runs).set(name, { ...run, ...changes }) };
    };
    const folder = path.join(this.#directory, 'pods', uid, 'runs', name);
    const hostname = pod.spec.hostNetwork ? os.hostname() : kernelHostnameOf(pod);
    const env = {
      PATH: process.env.PATH ?? '',
      HOSTNAME: hostname,
      HOME: folder,
      ...Object.fromEntries(runOptions.env),
      ...(isMappedOnly && { PATH: process.env.PATH ?? '' }),
    };
    const log = logPath(this.#directory, uid, name, launch.restartCount);
    await removeLog(logPath(this.#directory, uid, name, launch.restartCount - 2));
    const cwd = (isMappedOnly ? undefined : container.workingDir) ?? process.cwd();
    const place = { cwd, hostname, mounts: runOptions.mounts, folder, log };
    try {
      const started = await HostContainer.start({
        container,
        argv,
        env,
        ...place,
        isolation: this.#isolation,
        watchdog: this.#watchdog,
      });
      hosted.running.set(name, started);
      record({});
      void started.ended.then(async (code) => {
        hosted.running.delete(name);
        record({ exit: { code, reason: code === 0 ? 'Completed' : 'Error', finishedAt: clock.now() } });
        this.#setup.onChange(pod.metadata);
        const isUnasked = code !== 0 && hosted.sandbox.ready;
        if (isUnasked && (await endsInPortClash(log).catch(() => false)))
          this.#setup.warn(pod, 'PortInUse', PORT_CLASH);
      });
      if (this.#setup.signal.aborted) await started.stop(0);
      return undefined;
    } catch (error) {
      const message = `unable to start container process: ${messageOf(error)}`;
      record({ startedAt: 0, exit: { code: 128, reason: 'StartError', message, finishedAt: clock.now() } });
      return message;
    }
  }

  async stopContainer(uid: string, name: string, graceSeconds: number) {
    await this.#pods.get(uid)?.running.get(name)?.stop(graceSeconds);
  }

  readLog({ metadata: { uid = '' } }: Pod, { name }: Container, run: Run, range: LogRange) {
    const isRunning = (): boolean =>
      !!this.#pods.get(uid)?.running.has(name) && this.#pods.get(uid)?.sandbox.runs.get(name)?.id === run.id;
    return readLogFile(logPath(this.#directory, uid, name, run.restartCount), range, isRunning);
  }

  async usage({ metadata: { uid = '' } }: Pod) {
    const { running = new Map<string, HostContainer>(), sandbox } = this.#pods.get(uid) ?? {};
    const all = allProcesses();
    return [...running].map(([name, container]) => {
      const family = familyOf(container.pid, all);
      const nanos = family.reduce((sum, { cpuNanos }) => sum + cpuNanos, 0);
      const cpu = this.#meter.rate(container, Math.min(Date.now(), sandbox?.runs.get(name)?.startedAt ?? 0), nanos);
      return { name, cpu, memory: family.reduce((sum, { pid }) => sum + residentBytes(pid), 0) };
    });
  }

  async #close() {
    await Promise.all([...this.#pods.keys()].map((uid) => this.stopSandbox(uid)));
    await this.#watchdog.close();
  }
}
