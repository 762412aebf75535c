import type { Client } from '../client/client.ts';
import { createEnvironment, type Environment, type EnvironmentParts } from '../client/environment.ts';
import { startControllers } from '../controllers/index.ts';
import { startNode } from '../node/index.ts';
import { simulatedRuntime } from '../runtime/simulated.ts';
import { startScheduler } from '../scheduler/index.ts';

const nodeName = (index: number): string => `node-${index + 1}`;

export async function startNodes(environment: Environment, nodes: number): Promise<void> {
  const runtime = simulatedRuntime(environment.clock);
  await Promise.all(
    Array.from({ length: nodes }, (_, index) => startNode(environment, { name: nodeName(index), index, runtime })),
  );
}

/** Starts everything that is a client of the API server: controllers, scheduler and nodes. */
export async function startWorkers(
  parts: EnvironmentParts,
  nodes: number,
  list?: readonly string[],
): Promise<Environment> {
  const environment = createEnvironment(parts);
  await Promise.all([startControllers(environment, list), startScheduler(environment)]);
  await startNodes(environment, nodes);
  return environment;
}

/** Starts only some controllers, for an API server that is otherwise bare. */
export async function startSomeControllers(parts: EnvironmentParts, list: readonly string[]): Promise<Environment> {
  const environment = createEnvironment(parts);
  await startControllers(environment, list);
  return environment;
}

/** Removes the nodes that an earlier run had and this one does not, with their pods, which no agent would look after. */
export async function retireNodes(client: Client, from: number, to: number): Promise<void> {
  const nodes = client.resource('v1', 'Node');
  const pods = client.resource('v1', 'Pod');
  for (let index = from; index < to; index++) {
    const name = nodeName(index);
    if (await nodes.find({ name })) await nodes.delete({ name });
    const { items } = await pods.list({ fieldSelector: `spec.nodeName=${name}` });
    await Promise.all(items.map(({ metadata }) => pods.delete(metadata, { gracePeriodSeconds: 0 })));
  }
}
