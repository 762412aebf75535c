import type { Environment } from '../client/environment.ts';
import { unrouted } from '../rules/simulated-pods.ts';
import type { ContainerRuntime, NodeRuntime } from '../runtime/runtime.ts';
import type { SimulatedRuntime } from '../runtime/simulated/index.ts';
import { simulatedMachine } from '../runtime/simulated/machine.ts';
import type { ClusterOptions } from './options.ts';
import { hasRealPods } from './real-pods.ts';

const DEFAULT_CRI_ENDPOINT = 'unix:///run/containerd/containerd.sock';

export interface RuntimeChoice extends Pick<ClusterOptions, 'runtime' | 'criEndpoint' | 'images'> {
  /** Holds a folder for each node. It is asked for only if pods really run. */
  directory(): string;
  /** The machine's address, if it is not to be guessed. */
  address?: string;
}

async function realRuntime(
  { runtime, criEndpoint = DEFAULT_CRI_ENDPOINT, images, directory, address }: RuntimeChoice,
  { clock, random }: Pick<Environment, 'clock' | 'random'>,
): Promise<ContainerRuntime<NodeRuntime>> {
  if (runtime === 'cri') {
    const { criRuntime } = await import('../runtime/cri/index.ts');
    return criRuntime({ endpoint: criEndpoint, address, directory: directory() });
  }
  const { processRuntime } = await import('../runtime/process/index.ts');
  return processRuntime({ clock, random, images, isMappedOnly: runtime !== 'process', directory: directory() });
}

/** `simulated` takes the pods that are not to run. */
export async function openRuntime(
  choice: RuntimeChoice,
  environment: Pick<Environment, 'clock' | 'random'>,
  simulated: SimulatedRuntime,
): Promise<ContainerRuntime> {
  if (!hasRealPods(choice)) return simulated;
  const { mixedRuntime } = await import('../runtime/mixed/index.ts');
  return mixedRuntime(await realRuntime(choice, environment), simulated, {
    simulatesByDefault: (choice.runtime ?? 'simulated') === 'simulated',
    mapped: Object.keys(choice.images ?? {}),
    rules: simulated.rules,
  });
}

/** For a node that runs nothing, whatever the cluster's others do. */
export function simulatedOnly({ runtime }: RuntimeChoice, simulated: SimulatedRuntime): ContainerRuntime {
  if (runtime !== 'cri') return simulated;
  return {
    open: (setup) =>
      simulated.open({
        ...setup,
        podCidr: unrouted(setup.podCidr),
        hostAddress: simulatedMachine(setup.name, setup.index).address,
      }),
  };
}
