import type { Environment } from '../client/environment.ts';
import type { ContainerRuntime } from '../runtime/runtime.ts';
import { type SimulatedRuntime, simulatedRuntime } from '../runtime/simulated/index.ts';
import type { Rule } from '../runtime/simulated/outcome.ts';
import type { ClusterOptions } from './options.ts';

const DEFAULT_CRI_ENDPOINT = 'unix:///run/containerd/containerd.sock';

export interface RuntimeChoice extends Pick<ClusterOptions, 'runtime' | 'criEndpoint' | 'images'> {
  /** Holds a folder for each node. It is asked for only if pods really run. */
  directory(): string;
  /** The machine's address, if it is not to be guessed. */
  address?: string;
}

export async function openRuntime(
  { runtime, criEndpoint = DEFAULT_CRI_ENDPOINT, images, directory, address }: RuntimeChoice,
  { clock, random }: Pick<Environment, 'clock' | 'random'>,
  rules: readonly Rule[] = [],
): Promise<ContainerRuntime & Partial<SimulatedRuntime>> {
  if (runtime === 'process')
    return (await import('../runtime/process/index.ts')).processRuntime({
      clock,
      random,
      images,
      directory: directory(),
    });
  if (runtime === 'cri')
    return (await import('../runtime/cri/index.ts')).criRuntime({
      endpoint: criEndpoint,
      address,
      directory: directory(),
    });
  return simulatedRuntime(clock, rules, random);
}
