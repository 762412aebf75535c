import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Container, Pod } from '../../api/generated/core-v1.ts';
import { deepEqual } from '../../base/json.ts';
import { messageOf } from '../../base/log.ts';
import { containersOf } from '../../rules/containers.ts';
import { CpuMeter } from '../host.ts';
import { logPath, readLogFile, removeLog } from '../log-file.ts';
import { runtimeNameOf } from '../recovery.ts';
import {
  type DnsConfig,
  type Launch,
  type LiveRuntime,
  type LogRange,
  type MachineInfo,
  type NodeRuntime,
  type NodeSetup,
  type RegistryLogin,
  type Run,
  type RunOptions,
  RuntimeError,
} from '../runtime.ts';
import { unmountVolumes } from '../tmpfs.ts';
import { CREATED, type CriClient, type CriStatus, unlessGone } from './client.ts';
import { containerConfig, OWNER, POD_UID, resourcesOf, sandboxConfig } from './configs.ts';
import type { RuntimeFeatures } from './features.ts';
import { findImage, pullImage } from './images.ts';
import { Inventory, sandboxOf } from './inventory.ts';
import { rotateLogs } from './log-rotation.ts';
import { criStreaming } from './streaming.ts';

const RELIST_EVERY_MS = 250;

export class CriNode implements NodeRuntime {
  readonly live: LiveRuntime;
  readonly #cri: CriClient;
  readonly #runtimeFeatures: RuntimeFeatures;
  readonly #inventory: Inventory;
  readonly #meter = new CpuMeter();
  readonly #resources = new WeakMap<CriStatus, object>();
  readonly machine: MachineInfo;
  readonly #directory: string;

  constructor(cri: CriClient, runtimeFeatures: RuntimeFeatures, machine: MachineInfo, directory: string) {
    this.#cri = cri;
    this.#runtimeFeatures = runtimeFeatures;
    this.machine = { ...machine, supplementalGroupsPolicy: runtimeFeatures.supplementalGroupsPolicy };
    this.#directory = directory;
    this.#inventory = new Inventory(cri, directory);
    this.live = {
      ...criStreaming(cri, this.#inventory),
      network: 'cni',
      isPrivileged: true,
      directory,
      close: (discard) => this.#close(discard),
    };
  }

  /** Resolves once it has taken stock, and goes on until the agent stops. */
  async watch({ signal, onChange }: NodeSetup): Promise<void> {
    await this.#inventory.relist();
    void (async () => {
      for (; !signal.aborted; await sleep(RELIST_EVERY_MS, undefined, { signal }).catch(() => {})) {
        if (this.#inventory.pods.size === 0) continue;
        // While the runtime is away, the pods' next actions report it.
        for (const pod of await this.#inventory.relist().catch(() => [])) onChange(pod);
        await rotateLogs(this.#cri, this.#inventory, this.#directory).catch(() => {});
      }
    })();
  }

  #configOf(pod: Pod, attempt: number, dnsConfig?: DnsConfig): object {
    const { cgroupParent } = this.#runtimeFeatures;
    const logDirectory = path.join(this.#directory, 'pods', pod.metadata.uid ?? '', 'logs');
    return sandboxConfig(pod, { owner: this.#directory, logDirectory, attempt, cgroupParent, dnsConfig });
  }

  findImage(container: Container) {
    return findImage(this.#cri, container);
  }

  pullImage(container: Container, _: Pod, logins: readonly RegistryLogin[], signal: AbortSignal) {
    return pullImage(this.#cri, container, logins, signal);
  }

  async listSandboxes() {
    return [...this.#inventory.pods.values()].map(({ identity }) => identity);
  }

  /** It also applies a change to the resources of a running container. */
  async findSandbox(pod: Pod) {
    const { uid = '' } = pod.metadata;
    for (const container of containersOf(pod)) {
      const status = this.#inventory.running(uid, container.name);
      const applied = status && this.#resources.get(status);
      const linux = resourcesOf(pod, container);
      if (applied && !deepEqual(applied, linux))
        await this.#cri.call('UpdateContainerResources', { containerId: status?.id, linux });
      if (status) this.#resources.set(status, linux);
    }
    const record = this.#inventory.pods.get(uid);
    if (!record) return undefined;
    const { recursiveReadOnly } = this.#runtimeFeatures;
    const sandbox = { ...sandboxOf(record, runtimeNameOf(this.machine)), recursiveReadOnly };
    return pod.spec.hostNetwork ? { ...sandbox, address: this.machine.address } : sandbox;
  }

  async createSandbox(pod: Pod, dns?: DnsConfig) {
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

  async startContainer(pod: Pod, launch: Launch, runOptions: RunOptions) {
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
      await removeLog(logPath(this.#directory, uid, name, attempt));
    }
    await fs.promises.mkdir(path.dirname(logPath(this.#directory, uid, name, 0)), { recursive: true });
    const config = containerConfig(pod, launch, runOptions, {
      owner: this.#directory,
      image,
      runtimeFeatures: this.#runtimeFeatures,
      targetOf: (target) => this.#inventory.running(uid, target)?.id,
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
    const containerId = this.#inventory.running(uid, name)?.id;
    if (containerId) await this.#cri.call('StopContainer', { containerId, timeout }, timeout + 120).catch(unlessGone);
    await this.#inventory.refresh(uid);
  }

  readLog({ metadata: { uid = '' } }: Pod, { name }: Container, run: Run, range: LogRange) {
    return readLogFile(logPath(this.#directory, uid, name, run.restartCount), range, () =>
      run.id.endsWith(`//${this.#inventory.running(uid, name)?.id}`),
    );
  }

  async usage({ metadata: { uid = '' } }: Pod) {
    const filter = { labelSelector: { [OWNER]: this.#directory, [POD_UID]: uid } };
    const { stats = [] } = await this.#cri.call('ListContainerStats', { filter });
    return stats.flatMap(({ attributes, cpu, memory }) => {
      const { name } = attributes.metadata;
      const status = this.#inventory.running(uid, name);
      if (status?.id !== attributes.id) return [];
      const nanos = Number(cpu?.usageCoreNanoSeconds?.value ?? 0);
      const rate = this.#meter.rate(status, Number(status.startedAt) / 1e6, nanos);
      return { name, cpu: rate, memory: Number(memory?.workingSetBytes?.value ?? 0) };
    });
  }

  async #close(discard: boolean) {
    if (discard) await this.#inventory.relist().catch(() => {});
    await Promise.allSettled(discard ? [...this.#inventory.pods.keys()].map((uid) => this.removeSandbox(uid)) : []);
    this.#cri.close();
    if (discard) await unmountVolumes(this.#directory);
  }
}
