import type { NodeApi } from '../api/node-api.ts';
import type { Client } from '../client/client.ts';
import { createEnvironment, type Environment, type EnvironmentParts } from '../client/environment.ts';
import { CONTROLLERS, startControllers } from '../controllers/index.ts';
import { selectControllers } from '../controllers/selection.ts';
import { startNode } from '../node/index.ts';
import type { ContainerRuntime } from '../runtime/runtime.ts';
import { simulatedRuntime } from '../runtime/simulated/index.ts';
import type { Rule } from '../runtime/simulated/outcome.ts';
import { startScheduler } from '../scheduler/index.ts';

const SCHEDULER = 'kube-scheduler';
export const METRICS_SERVER = 'metrics-server';

const nodeName = (index: number): string => `node-${index + 1}`;

/**
 * The names of the parts that are to run. The scheduler and the metrics API are programs of their own upstream, so a
 * list of controllers leaves them running unless it says otherwise; with `apiOnly` they run only if it names them.
 */
export function chooseParts(list: readonly string[], apiOnly = false): Set<string> {
  const others = [SCHEDULER, METRICS_SERVER];
  const all = [...CONTROLLERS, ...others.map((name) => ({ name, offByDefault: true }))];
  return selectControllers(all, [...list, ...(apiOnly ? [] : others)]);
}

export async function startNodes(
  environment: Environment,
  count: number,
  runtime: ContainerRuntime,
  untaintsItself = false,
): Promise<Map<string, NodeApi>> {
  const starts = Array.from({ length: count }, async (_, index) => {
    const name = nodeName(index);
    return [name, await startNode(environment, { name, index, runtime, untaintsItself })] as const;
  });
  return new Map(await Promise.all(starts));
}

export interface Workers {
  nodes: ReadonlyMap<string, NodeApi>;
  settled(): Promise<void>;
  simulate(rules: readonly Rule[]): void;
}

/** Starts everything that is a client of the API server: controllers, scheduler and nodes. */
export async function startWorkers(
  parts: EnvironmentParts,
  { chosen, nodes, rules }: { chosen: ReadonlySet<string>; nodes: number; rules: readonly Rule[] },
): Promise<Workers> {
  const environment = createEnvironment(parts);
  await Promise.all([startControllers(environment, chosen), chosen.has(SCHEDULER) && startScheduler(environment)]);
  const runtime = simulatedRuntime(environment.clock, rules);
  return {
    nodes: await startNodes(environment, nodes, runtime, !chosen.has('node-lifecycle-controller')),
    settled: () => environment.activity.idle(),
    simulate: runtime.setRules,
  };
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
