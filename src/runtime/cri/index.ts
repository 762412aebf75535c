import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Container, Pod } from '../../api/generated/core-v1.ts';
import { deepEqual } from '../../base/json.ts';
import { messageOf } from '../../base/log.ts';
import { containersOf } from '../../rules/containers.ts';
import { remoteCommand } from '../../streams/command.ts';
import { GRPC, GrpcError } from '../../streams/grpc.ts';
import { remoteForwarder } from '../../streams/port-forward.ts';
import { CpuMeter, hostMachine, routableAddress, statIfPresent } from '../host.ts';
import { logPath, MAX_LOG_BYTES, readLogFile, removeLog, rotated } from '../log-file.ts';
import { runtimeNameOf } from '../recovery.ts';
import {
  type ContainerRuntime,
  type Launch,
  type LiveRuntime,
  type Machine,
  type NodeRuntime,
  type NodeSetup,
  type Resolver,
  RuntimeError,
  type Setting,
} from '../runtime.ts';
import { unmountVolumes } from '../tmpfs.ts';
import { type Abilities, abilitiesOf } from './abilities.ts';
import { CREATED, type CriClient, type CriStatus, criClient, RUNNING, unlessGone } from './client.ts';
import { containerConfig, OWNER, POD_UID, resourcesOf, sandboxConfig } from './configs.ts';
import { Inventory, sandboxOf } from './inventory.ts';

const SURVEY_EVERY_MS = 250;

export interface CriOptions {
  endpoint: string;
  /** Holds the node's folder, whose path also marks what the node has made. */
  directory: string;
  address?: string;
}

class CriNode implements NodeRuntime, LiveRuntime {
  readonly network = 'cni';
  readonly isPrivileged = true;
  readonly live = this;
  readonly #cri: CriClient;
  readonly #abilities: Abilities;
  readonly #inventory: Inventory;
  readonly #meter = new CpuMeter();
  readonly #resources = new WeakMap<CriStatus, object>();
  readonly machine: Machine;
  readonly directory: string;

  constructor(cri: CriClient, abilities: Abilities, machine: Machine, directory: string) {
    this.#cri = cri;
    this.#abilities = abilities;
    this.machine = { ...machine, supplementalGroupsPolicy: abilities.supplementalGroupsPolicy };
    this.directory = directory;
    this.#inventory = new Inventory(cri, directory);
  }

  /** Resolves once it has taken stock, and goes on until the agent stops. */
  async watch({ signal, onChange }: NodeSetup): Promise<void> {
    await this.#inventory.survey();
    void (async () => {
      for (; !signal.aborted; await sleep(SURVEY_EVERY_MS, undefined, { signal }).catch(() => {})) {
        if (this.#inventory.pods.size === 0) continue;
        // While the runtime is away, the pods' next actions report it.
        for (const pod of await this.#inventory.survey().catch(() => [])) onChange(pod);
        await this.#rotateLogs().catch(() => {});
      }
    })();
  }

  async #rotateLogs(): Promise<void> {
    for (const [uid, { containers }] of this.#inventory.pods) {
      for (const { id, metadata } of containers.filter(({ state }) => state === RUNNING)) {
        const file = logPath(this.directory, uid, metadata.name, metadata.attempt ?? 0);
        if (((await statIfPresent(file))?.size ?? 0) < MAX_LOG_BYTES) continue;
        await fs.promises.rename(file, rotated(file));
        await this.#cri
          .call('ReopenContainerLog', { containerId: id })
          .catch(() => fs.promises.rename(rotated(file), file));
      }
    }
  }

  #running(uid: string, name: string | undefined): CriStatus | undefined {
    return this.#inventory.pods
      .get(uid)
      ?.containers.find(({ metadata, state }) => metadata.name === name && state === RUNNING);
  }

  #idOf(uid: string, name: string): string {
    const id = this.#running(uid, name)?.id;
    if (!id) throw new Error(`container not found ("${name}")`);
    return id;
  }

  #configOf(pod: Pod, attempt: number, dnsConfig?: Resolver): object {
    const { cgroupParent } = this.#abilities;
    const logDirectory = path.join(this.directory, 'pods', pod.metadata.uid ?? '', 'logs');
    return sandboxConfig(pod, { owner: this.directory, logDirectory, attempt, cgroupParent, dnsConfig });
  }

  async findImage({ image: name = '' }: Container) {
    const { image } = await this.#cri.call('ImageStatus', { image: { image: name } });
    return image && { name, id: image.id, bytes: Number(image.size ?? 0) };
  }

  async pullImage(...[container, , logins, signal]: Parameters<NodeRuntime['pullImage']>) {
    let failure: unknown;
    for (const auth of logins.length > 0 ? logins : [undefined]) {
      try {
        await this.#cri.call('PullImage', { image: { image: container.image }, auth }, signal);
        const image = await this.findImage(container);
        if (image) return image;
      } catch (error) {
        failure = error;
      }
    }
    throw failure ?? new Error('the image was pulled, and is gone again');
  }

  async listSandboxes() {
    return [...this.#inventory.pods.values()].map(({ identity }) => identity);
  }

  /** It also applies a change to the resources of a running container. */
  async findSandbox(pod: Pod) {
    const { uid = '' } = pod.metadata;
    for (const container of containersOf(pod)) {
      const status = this.#running(uid, container.name);
      const applied = status && this.#resources.get(status);
      const linux = resourcesOf(pod, container);
      if (applied && !deepEqual(applied, linux))
        await this.#cri.call('UpdateContainerResources', { containerId: status?.id, linux });
      if (status) this.#resources.set(status, linux);
    }
    const holding = this.#inventory.pods.get(uid);
    if (!holding) return undefined;
    const { recursiveReadOnly } = this.#abilities;
    const sandbox = { ...sandboxOf(holding, runtimeNameOf(this.machine)), recursiveReadOnly };
    return pod.spec.hostNetwork ? { ...sandbox, address: this.machine.address } : sandbox;
  }

  async createSandbox(pod: Pod, dns?: Resolver) {
    const { uid = '' } = pod.metadata;
    await this.stopSandbox(uid);
    const last = this.#inventory.pods.get(uid)?.sandboxes.at(-1);
    const config = this.#configOf(pod, last ? (last.metadata.attempt ?? 0) + 1 : 0, dns);
    await this.#cri.call('RunPodSandbox', { config }).finally(() => this.#inventory.refresh(uid));
  }

  async #forEachSandbox(uid: string, method: 'StopPodSandbox' | 'RemovePodSandbox'): Promise<void> {
    const { sandboxes = [] } = this.#inventory.pods.get(uid) ?? {};
    for (const { id } of sandboxes) await this.#cri.call(method, { podSandboxId: id }).catch(unlessGone);
    if (sandboxes.length > 0) await this.#inventory.refresh(uid);
  }

  stopSandbox(uid: string) {
    return this.#forEachSandbox(uid, 'StopPodSandbox');
  }

  async removeSandbox(uid: string) {
    await this.stopSandbox(uid);
    await this.#forEachSandbox(uid, 'RemovePodSandbox');
  }

  async startContainer(pod: Pod, launch: Launch, setting: Setting) {
    const { uid = '' } = pod.metadata;
    const { name } = launch.container;
    const { sandboxes = [], containers = [] } = this.#inventory.pods.get(uid) ?? {};
    const sandbox = sandboxes.at(-1);
    const { image } = await this.#cri.call('ImageStatus', { image: { image: launch.image.id } });
    if (!sandbox || !image) throw new Error(`pod ${uid} has lost its sandbox or its image`);
    for (const {
      id,
      state = CREATED,
      metadata: { attempt = 0 },
    } of containers.filter(({ metadata }) => metadata.name === name)) {
      if (state !== CREATED && attempt === launch.restartCount - 1) continue;
      await this.#cri.call('RemoveContainer', { containerId: id });
      await removeLog(logPath(this.directory, uid, name, attempt));
    }
    await fs.promises.mkdir(path.dirname(logPath(this.directory, uid, name, 0)), { recursive: true });
    const config = containerConfig(pod, launch, setting, {
      owner: this.directory,
      image,
      abilities: this.#abilities,
      targetOf: (target) => this.#running(uid, target)?.id,
    });
    const request = {
      podSandboxId: sandbox.id,
      config,
      sandboxConfig: this.#configOf(pod, sandbox.metadata.attempt ?? 0),
    };
    const { containerId } = await this.#cri.call('CreateContainer', request).catch((error) => {
      throw new RuntimeError('CreateContainerError', messageOf(error));
    });
    const problem = await this.#cri.call('StartContainer', { containerId }).then(() => undefined, messageOf);
    await this.#inventory.refresh(uid);
    const made = this.#inventory.pods.get(uid)?.containers.find(({ id }) => id === containerId);
    if (!made?.state) throw new Error(problem ?? 'the container was removed');
    return problem;
  }

  async stopContainer(uid: string, name: string, timeout: number) {
    const containerId = this.#running(uid, name)?.id;
    if (containerId) await this.#cri.call('StopContainer', { containerId, timeout }, timeout + 120).catch(unlessGone);
    await this.#inventory.refresh(uid);
  }

  readLog(
    ...[
      {
        metadata: { uid = '' },
      },
      { name },
      run,
      range,
    ]: Parameters<NodeRuntime['readLog']>
  ) {
    return readLogFile(logPath(this.directory, uid, name, run.restartCount), range, () =>
      run.id.endsWith(`//${this.#running(uid, name)?.id}`),
    );
  }

  async usage({ metadata: { uid = '' } }: Pod) {
    const filter = { labelSelector: { [OWNER]: this.directory, [POD_UID]: uid } };
    const { stats = [] } = await this.#cri.call('ListContainerStats', { filter });
    return stats.flatMap(
      ({
        attributes: {
          id,
          metadata: { name },
        },
        cpu,
        memory,
      }) => {
        const status = this.#running(uid, name);
        if (status?.id !== id) return [];
        const rate = this.#meter.rate(
          status,
          Number(status.startedAt) / 1e6,
          Number(cpu?.usageCoreNanoSeconds?.value ?? 0),
        );
        return { name, cpu: rate, memory: Number(memory?.workingSetBytes?.value ?? 0) };
      },
    );
  }

  async command(...[uid, name, wants, signal]: Parameters<LiveRuntime['command']>) {
    const { command: cmd, ...streams } = wants;
    const request = { containerId: this.#idOf(uid, name), ...streams };
    const { url } = await (cmd ? this.#cri.call('Exec', { ...request, cmd }) : this.#cri.call('Attach', request));
    return remoteCommand(url, wants, { signal });
  }

  async execute(...[uid, name, cmd, timeout]: Parameters<LiveRuntime['execute']>) {
    try {
      const request = { containerId: this.#idOf(uid, name), cmd, timeout };
      const { exitCode = 0, stdout = '', stderr = '' } = await this.#cri.call('ExecSync', request, timeout + 120);
      return { code: exitCode, output: `${stdout}${stderr}` };
    } catch (error) {
      if (error instanceof GrpcError && error.code === GRPC.deadlineExceeded) return undefined;
      throw error;
    }
  }

  async forward(uid: string, signal: AbortSignal) {
    const podSandboxId = this.#inventory.pods.get(uid)?.sandboxes.at(-1)?.id;
    return remoteForwarder((await this.#cri.call('PortForward', { podSandboxId })).url, { signal });
  }

  async close(discard: boolean) {
    if (discard) await this.#inventory.survey().catch(() => {});
    await Promise.allSettled(discard ? [...this.#inventory.pods.keys()].map((uid) => this.removeSandbox(uid)) : []);
    this.#cri.close();
    if (discard) await unmountVolumes(this.directory);
  }
}

/** Runs containers on containerd, or another runtime that speaks the CRI. */
export const criRuntime = ({
  endpoint,
  directory: parent,
  address = routableAddress(),
}: CriOptions): ContainerRuntime => ({
  async open(setup) {
    const cri = criClient(endpoint);
    const directory = path.join(parent, setup.name);
    try {
      const { runtimeName, runtimeVersion } = await cri.call('Version', {}, 10);
      await cri.call('UpdateRuntimeConfig', { runtimeConfig: { networkConfig: { podCidr: setup.podCidr } } });
      fs.mkdirSync(directory, { recursive: true, mode: 0o700 });
      const machine = hostMachine(address, `${runtimeName}://${runtimeVersion.replace(/^v/, '')}`, directory);
      const node = new CriNode(cri, await abilitiesOf(cri), machine, fs.realpathSync(directory));
      await node.watch(setup);
      return node;
    } catch (cause) {
      cri.close();
      throw new Error(`cannot use the container runtime at ${endpoint}: ${messageOf(cause)}`, { cause });
    }
  },
});
