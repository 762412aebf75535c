import type { ContainerRuntime, NodeRuntime } from '../runtime.ts';
import { probeIsolation } from './container.ts';
import { ProcessNode, type ProcessOptions } from './node.ts';

/** Runs each container's command as a process of this machine's, as the user who started the cluster. */
export async function processRuntime(options: ProcessOptions): Promise<ContainerRuntime<NodeRuntime>> {
  if (process.platform !== 'linux') throw new Error('the process runtime needs Linux, and so does the images option');
  const isolation = await probeIsolation();
  return { open: async (setup) => new ProcessNode(options, setup, isolation) };
}
