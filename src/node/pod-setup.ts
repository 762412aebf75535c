// What a pod's containers are given: volumes, an environment, and the files that tell them about the network.
import fs from 'node:fs/promises';
import path from 'node:path';
import type { Container, Pod, Volume } from '../api/generated/core-v1.ts';
import type { ControllerContext } from '../client/controller.ts';
import { containersOf } from '../rules/containers.ts';
import type { LiveRuntime, MachineInfo, Mount, RunOptions } from '../runtime/runtime.ts';
import { subPathOf } from './container-checks.ts';
import { environmentOf } from './inputs/environment.ts';
import { ExpansionBudget, expand } from './inputs/expansion.ts';
import type { Lookup } from './inputs/references.ts';
import { hostsFileOf } from './network/hosts-file.ts';
import type { PodNetwork } from './network/pod-network.ts';
import { untilWritable } from './volumes/files.ts';
import { payloadOf } from './volumes/payload.ts';
import { mountFailure, PodVolumes, volumeBehind } from './volumes/pod-volumes.ts';

export interface PodSetup {
  /** Makes the volumes or brings them up to date. Resolves to what went wrong, and to when it is needed again. */
  sync(pod: Pod, podIP: string | undefined): Promise<{ problems: string[]; wakeAt: number }>;
  /** Throws for a reference that leads nowhere. */
  runOptionsOf(pod: Pod, podIP: string | undefined, container: Container, restartCount: number): Promise<RunOptions>;
}

const VOLUMES_PER_TURN = 8;

const textOf = (file: string): Promise<string> => fs.readFile(file, 'utf8').catch(() => '');

async function problemsOf(
  { activity }: ControllerContext,
  { spec }: Pod,
  check: (volume: Volume) => Promise<unknown>,
): Promise<string[]> {
  const problems: string[] = [];
  const mounted = containersOf({ spec }).flatMap(({ volumeMounts = [], volumeDevices = [] }) =>
    [...volumeMounts, ...volumeDevices].map(({ name }) => name),
  );
  const names = new Set(mounted);
  for (const [index, volume] of (spec.volumes ?? []).entries()) {
    if ((index + 1) % VOLUMES_PER_TURN === 0) await activity.turn();
    if (names.has(volume.name)) await check(volume).catch((error) => problems.push(mountFailure(volume, error)));
  }
  return problems;
}

/** For a pod that runs nothing: what it refers to must exist, and nothing is made. */
export function simulatedPodSetup(context: ControllerContext, machine: MachineInfo, lookUp: Lookup): PodSetup {
  async function check(pod: Pod, volume: Volume): Promise<unknown> {
    // Every pod has this one, and a cluster may run without the controller that publishes what it needs.
    if (volume.name.startsWith('kube-api-access-')) return undefined;
    if (volume.persistentVolumeClaim || volume.ephemeral) return volumeBehind(context, pod, volume);
    return payloadOf(volume, { where: { pod, machine }, lookUp, token: async () => '' });
  }
  return {
    sync: async (pod, podIP) => ({
      problems: podIP ? [] : await problemsOf(context, pod, (volume) => check(pod, volume)),
      wakeAt: Infinity,
    }),
    async runOptionsOf(pod, podIP, container) {
      const budget = new ExpansionBudget();
      const env = await environmentOf(container, { pod, machine, podIP }, lookUp, budget);
      for (const mount of container.volumeMounts ?? []) subPathOf(mount, env, budget);
      return { command: [], args: [], mounts: [], env };
    },
  };
}

export const messagePath = (directory: string, { metadata }: Pod, container: string, restartCount: number): string =>
  path.join(directory, 'pods', metadata.uid ?? '', 'messages', `${container}.${restartCount}`);

export function livePodSetup(
  context: ControllerContext,
  machine: MachineInfo,
  lookUp: Lookup,
  live: LiveRuntime,
  network: PodNetwork,
): PodSetup {
  const { directory } = live;
  const volumes = new PodVolumes(context, live);

  /** In place, since the file is mounted. */
  async function writeHosts(pod: Pod, podIP: string): Promise<string> {
    const file = path.join(directory, 'pods', pod.metadata.uid ?? '', 'hosts');
    const text = await hostsFileOf(pod, podIP, network);
    await fs.mkdir(path.dirname(file), { recursive: true });
    if ((await textOf(file)) !== text) await fs.writeFile(file, text);
    return file;
  }

  async function messageFile(pod: Pod, { name }: Container, restartCount: number): Promise<string> {
    const file = messagePath(directory, pod, name, restartCount);
    await fs.mkdir(path.dirname(file), { recursive: true });
    await fs.rm(messagePath(directory, pod, name, restartCount - 2), { force: true });
    await fs.writeFile(file, '');
    await fs.chmod(file, 0o666);
    return file;
  }

  return {
    async sync(pod, podIP) {
      await untilWritable(directory);
      if (podIP) await writeHosts(pod, podIP);
      const problems = await problemsOf(context, pod, (volume) =>
        volumes.sync(volume, { pod, machine, podIP }, lookUp),
      );
      return { problems, wakeAt: problems.length > 0 ? Infinity : volumes.renewAt };
    },
    async runOptionsOf(pod, podIP, container, restartCount) {
      const budget = new ExpansionBudget();
      const env = await environmentOf(container, { pod, machine, podIP }, lookUp, budget, network.variables(pod));
      await untilWritable(directory);
      const mounts = await volumes.mountsOf(container, env, budget);
      const managed: Mount[] = [
        { hostPath: await writeHosts(pod, podIP ?? machine.address), containerPath: '/etc/hosts' },
        {
          hostPath: await messageFile(pod, container, restartCount),
          containerPath: container.terminationMessagePath ?? '/dev/termination-log',
        },
      ];
      const expanded = (words: string[] = []): string[] => words.map((word) => expand(word, env, budget));
      const unshadowed = managed.filter(
        ({ containerPath }) => !mounts.some((mount) => mount.containerPath === containerPath),
      );
      return {
        command: expanded(container.command),
        args: expanded(container.args),
        env,
        mounts: [...mounts, ...unshadowed],
      };
    },
  };
}
