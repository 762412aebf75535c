import type { Container, Pod } from '../../api/generated/core-v1.ts';
import { keyOf } from '../../api/object.ts';
import type { Cancel, Clock } from '../../base/clock.ts';
import { messageOf } from '../../base/log.ts';
import type { Random } from '../../base/random.ts';
import { containersOf } from '../../rules/containers.ts';
import { AddressPool } from '../address-pool.ts';
import { recoverSandbox } from '../recovery.ts';
import {
  type Exit,
  type Launch,
  type LogLine,
  type LogRange,
  type NodeRuntime,
  type NodeSetup,
  type Run,
  RuntimeError,
  type Sandbox,
} from '../runtime.ts';
import { digest, simulatedImage, simulatedMachine } from './machine.ts';
import { isAwaited, type Outcome, outcomeOf, PULL_FAILURES, type Rule, START_FAILURES } from './outcome.ts';
import { probe } from './probes.ts';

const KILLED = 137;
const TERMINATED = 143;

interface Simulated {
  /** As the agent last showed it. */
  pod: Pod;
  sandbox: Sandbox;
  cancelTimer?: Cancel;
  /** Called at each change, for those who follow a log. */
  followers?: Set<() => void>;
}

function exitOf({ exitCode: code, reason }: Pick<Outcome, 'exitCode' | 'reason'>, finishedAt: number): Exit {
  const special = reason === 'OOMKilled' || reason === 'StartError';
  return { code, reason: special ? reason : code === 0 ? 'Completed' : 'Error', finishedAt };
}

export class SimulatedNode implements NodeRuntime {
  readonly machine;
  readonly #clock: Clock;
  readonly #setup: NodeSetup;
  readonly #rules: () => readonly Rule[];
  readonly #addresses: AddressPool;
  readonly #pods = new Map<string, Simulated>();

  constructor(clock: Clock, setup: NodeSetup, rules: () => readonly Rule[], random?: Random) {
    const machine = simulatedMachine(setup.name, setup.index);
    this.machine = {
      ...machine,
      address: setup.hostAddress ?? machine.address,
      capacity: { ...machine.capacity, ...setup.capacity },
    };
    this.#clock = clock;
    this.#setup = setup;
    this.#rules = rules;
    this.#addresses = new AddressPool(setup.podCidr, random);
    for (const pod of setup.pods) {
      const sandbox = recoverSandbox(pod, machine);
      if (!sandbox?.address) continue;
      this.#addresses.reserve(sandbox.address);
      this.#pods.set(pod.metadata.uid ?? '', { pod, sandbox });
    }
  }

  reconsider(): void {
    for (const { pod } of this.#pods.values()) this.#setup.onChange(pod.metadata);
  }

  async findImage(container: Container, pod: Pod) {
    const { reason = '' } = this.#outcome(pod, container);
    if (reason === 'ErrImagePull') return undefined;
    if (PULL_FAILURES.includes(reason)) throw new RuntimeError(reason, `simulated ${reason} for ${container.image}`);
    return simulatedImage(container.image ?? '');
  }

  async pullImage(container: Container, pod: Pod) {
    const image = await this.findImage(container, pod);
    if (!image) throw new Error(`failed to pull and unpack image "${container.image}": simulated failure`);
    return image;
  }

  async listSandboxes() {
    return [...this.#pods.values()].map(({ pod }) => pod.metadata);
  }

  /** Outcomes are read here and not at the start, so that annotating a running pod has its effect. */
  async findSandbox(pod: Pod) {
    const simulated = this.#pods.get(pod.metadata.uid ?? '');
    if (!simulated) return undefined;
    simulated.pod = pod;
    simulated.cancelTimer?.();
    const now = this.#clock.now();
    let next = Infinity;
    let problem: string | undefined;
    for (const container of containersOf(pod)) {
      const run = simulated.sandbox.runs.get(container.name);
      if (!run || run.exit) continue;
      try {
        const outcome = this.#outcome(pod, container);
        const exitAt = run.startedAt + outcome.exitAfter;
        const { started, readyAfter, warnings } = probe(container, outcome);
        const readyAt = run.startedAt + readyAfter;
        const ready = readyAt <= now;
        if (ready !== run.ready) for (const each of warnings) this.#setup.warn(pod, 'Unhealthy', each);
        if (exitAt <= now) this.#record(simulated, container.name, { ...run, exit: exitOf(outcome, now) });
        else if (ready !== run.ready) this.#record(simulated, container.name, { ...run, ready, started });
        if (exitAt > now) next = Math.min(next, exitAt, ready ? Infinity : readyAt);
      } catch (error) {
        problem = messageOf(error);
      }
    }
    if (problem) this.#setup.warn(pod, 'InvalidAnnotation', problem);
    const wake = (): void => this.#setup.onChange(pod.metadata);
    simulated.cancelTimer = next < Infinity ? this.#clock.after(next - now, wake) : undefined;
    return simulated.sandbox;
  }

  async createSandbox(pod: Pod) {
    const sharesAddress = pod.spec.hostNetwork && !this.#setup.hostAddress;
    const address = sharesAddress ? this.machine.address : this.#addresses.take(keyOf(pod.metadata));
    this.#pods.set(pod.metadata.uid ?? '', { pod, sandbox: { ready: true, address, runs: new Map() } });
  }

  async stopSandbox(uid: string) {
    const simulated = this.#pods.get(uid);
    if (!simulated?.sandbox.ready) return;
    simulated.cancelTimer?.();
    this.#addresses.release(simulated.sandbox.address);
    simulated.sandbox = { ...simulated.sandbox, ready: false };
    for (const follower of simulated.followers ?? []) follower();
  }

  async removeSandbox(uid: string) {
    await this.stopSandbox(uid);
    this.#pods.delete(uid);
  }

  async startContainer(pod: Pod, { container, ...launch }: Launch) {
    const { uid = '' } = pod.metadata;
    const simulated = this.#pods.get(uid);
    if (!simulated?.sandbox.ready) throw new Error(`pod ${uid} has no running sandbox`);
    const { reason = '' } = this.#outcome(pod, container);
    if (START_FAILURES.includes(reason)) throw new RuntimeError(reason, `simulated ${reason}`);
    const last = simulated.sandbox.runs.get(container.name);
    this.#record(simulated, container.name, {
      ...launch,
      id: `simulated://${digest(`${uid} ${container.name} ${launch.restartCount}`)}`,
      requestedImage: container.image,
      startedAt: this.#clock.now(),
      previous: last && { ...last, previous: undefined },
    });
    return undefined;
  }

  async stopContainer(uid: string, name: string, graceSeconds: number) {
    const simulated = this.#pods.get(uid);
    const run = simulated?.sandbox.runs.get(name);
    if (!simulated || !run || run.exit) return;
    // A server that is asked to stop ends well. A Job's or a hook's pod has not done its work, and must not count as a success.
    const isWork = isAwaited(simulated.pod) && simulated.pod.spec.containers?.some((each) => each.name === name);
    const exitCode = graceSeconds > 0 ? (isWork ? TERMINATED : 0) : KILLED;
    this.#record(simulated, name, { ...run, exit: exitOf({ exitCode }, this.#clock.now()) });
  }

  async *readLog(pod: Pod, container: Container, run: Run, { tailLines, follow }: LogRange) {
    const lines = this.#outcome(pod, container).log.match(/[^\n]*\n|[^\n]+/g) ?? [];
    const time = new Date(run.startedAt).toISOString().replace('Z', '000000Z');
    for (const line of lines.slice(Math.max(0, lines.length - (tailLines ?? Infinity))))
      yield { time, bytes: Buffer.from(line.endsWith('\n') ? line : `${line}\n`) } satisfies LogLine;

    const simulated = this.#pods.get(pod.metadata.uid ?? '');
    if (!follow || !simulated) return;
    simulated.followers ??= new Set();
    await new Promise<void>((resolve) => {
      const check = (): void => {
        const latest = simulated.sandbox.runs.get(container.name);
        if (!follow.aborted && simulated.sandbox.ready && latest?.id === run.id && !latest.exit) return;
        simulated.followers?.delete(check);
        resolve();
      };
      simulated.followers?.add(check);
      follow.addEventListener('abort', check);
      check();
    });
  }

  async usage(pod: Pod) {
    const runs = this.#pods.get(pod.metadata.uid ?? '')?.sandbox.runs;
    return containersOf(pod).flatMap((container) => {
      const run = runs?.get(container.name);
      if (!run || run.exit) return [];
      const { cpu, memory } = this.#outcome(pod, container);
      return { name: container.name, cpu, memory };
    });
  }

  #outcome(pod: Pod, container: Container): Outcome {
    try {
      return outcomeOf(pod, container, this.#rules());
    } catch (error) {
      throw new RuntimeError('CreateContainerConfigError', messageOf(error));
    }
  }

  #record(simulated: Simulated, name: string, run: Run): void {
    simulated.sandbox = { ...simulated.sandbox, runs: new Map(simulated.sandbox.runs).set(name, run) };
    for (const follower of simulated.followers ?? []) follower();
  }
}
