import type { Address } from '../api/service-map.ts';
import { createEnvironment, type Environment, type EnvironmentParts } from '../client/environment.ts';
import { KUBE_CONTROLLER_MANAGER, KUBE_SCHEDULER } from '../client/identity.ts';
import { campaign } from '../client/leader.ts';
import { CONTROLLERS, startControllers } from '../controllers/index.ts';
import { selectControllers } from '../controllers/selection.ts';
import { type NodeAgent, type NodeOptions, startNode } from '../node/index.ts';
import { serveRequestedNodes } from '../node/requested-nodes.ts';
import { publishDevices } from '../node/simulation/device-slices.ts';
import { startSimulator } from '../node/simulation/index.ts';
import type { SimulationNotes } from '../node/simulation/notes.ts';
import type { OwnNode } from '../rules/node-pools.ts';
import { LOCAL_VOLUMES } from '../rules/volumes.ts';
import { simulatedRuntime } from '../runtime/simulated/index.ts';
import type { Rule } from '../runtime/simulated/outcome.ts';
import { startScheduler } from '../scheduler/index.ts';
import { deviceSelector } from './device-selection.ts';
import { hasRealPods } from './real-pods.ts';
import { openRuntime, type RuntimeChoice, simulatedOnly } from './runtimes.ts';

export const SCHEDULER = 'kube-scheduler';
export const METRICS_SERVER = 'metrics-server';

/**
 * The names of the parts that are to run. The scheduler and the metrics API are programs of their own upstream, so a
 * list of controllers leaves them running unless it says otherwise; with `apiOnly` they run only if it names them.
 */
export function chooseParts(list: readonly string[], apiOnly = false): Set<string> {
  const others = [SCHEDULER, METRICS_SERVER];
  const all = [...CONTROLLERS, ...others.map((name) => ({ name, offByDefault: true }))];
  return selectControllers(all, [...list, ...(apiOnly ? [] : others)]);
}

/** If one fails, the rest are closed. */
export async function startNodes(
  environment: Environment,
  nodes: readonly OwnNode[],
  options: Omit<NodeOptions, 'name' | 'index'>,
): Promise<Map<string, NodeAgent>> {
  const starts = await Promise.allSettled(
    nodes.map(
      async (node, index) => [node.name, await startNode(environment, { ...options, ...node, index })] as const,
    ),
  );
  const agents = new Map(starts.flatMap((start) => (start.status === 'fulfilled' ? [start.value] : [])));
  const failure = starts.find((start) => start.status === 'rejected');
  if (!failure) return agents;
  await Promise.allSettled([...agents.values()].map((agent) => agent.close(false)));
  throw failure.reason;
}

export interface Workers {
  nodes: ReadonlyMap<string, NodeAgent>;
  settled(): Promise<void>;
  simulate(rules: readonly Rule[]): void;
  ended?: Promise<unknown>;
}

export interface WorkerOptions extends RuntimeChoice {
  chosen: ReadonlySet<string>;
  /** Absent if none runs here, not even one that a user creates. */
  nodes?: readonly OwnNode[];
  notes: SimulationNotes;
  rules: readonly Rule[];
  apiServer: Address;
}

/** Starts everything that is a client of the API server: controllers, scheduler and nodes. */
export async function startWorkers(parts: EnvironmentParts, options: WorkerOptions): Promise<Workers> {
  const { chosen, nodes, rules, notes, apiServer, ...choice } = options;
  const environment = createEnvironment(parts);
  await Promise.all([
    startControllers(environment, chosen),
    chosen.has(SCHEDULER) && startScheduler(environment, deviceSelector(environment)),
  ]);
  const settled = (): Promise<void> => environment.activity.idle();
  if (!nodes) return { nodes: new Map(), settled, simulate() {} };

  const simulated = simulatedRuntime(environment.clock, rules, environment.random);
  const runtime = await openRuntime(choice, environment, simulated);
  const exempt = choice.runtime === 'process' ? [] : Object.keys(choice.images ?? {});
  const simulator = await startSimulator(environment, { rules: simulated.rules, exempt, notes });
  const untaintsItself = !chosen.has('node-lifecycle-controller');
  const agents = await startNodes(environment, nodes, { runtime, apiServer, untaintsItself });
  await publishDevices(environment, nodes);
  await serveRequestedNodes(environment, {
    agents,
    runtime: simulatedOnly(choice, simulated),
    untaintsItself,
    awaitsRange: chosen.has('node-ipam-controller'),
  });
  if (hasRealPods(choice)) {
    environment.informers.of('v1', 'PersistentVolume').subscribe(({ object: { metadata, spec }, current }) => {
      const isLocal = spec.hostPath?.path === `${LOCAL_VOLUMES}/${metadata.name}`;
      if (current || !isLocal || spec.persistentVolumeReclaimPolicy !== 'Delete') return;
      for (const agent of agents.values())
        agent.eraseVolume(metadata.name ?? '').catch((error) => parts.log.error(error, 'Failed to erase a volume'));
    });
  }
  const simulate = (next: readonly Rule[]): void => {
    // For workers that are started again later.
    options.rules = next;
    simulated.setRules(next);
    simulator.reconsider();
  };
  return { nodes: agents, settled, simulate };
}

/**
 * As `startWorkers`, for one of several servers. The controllers, with the nodes, run in whichever holds one Lease, and
 * the scheduler in whichever holds another. `ended` resolves once those have been given up.
 */
export async function electWorkers(parts: EnvironmentParts, options: WorkerOptions): Promise<Workers> {
  const { clientFor, log, signal } = parts;
  const others = new Set([...options.chosen].filter((name) => name !== SCHEDULER));
  const roles = {
    'kube-controller-manager': { ...options, chosen: others },
    ...(options.chosen.has(SCHEDULER) && {
      [SCHEDULER]: { ...options, chosen: new Set([SCHEDULER]), nodes: undefined },
    }),
  };
  const leading = new Map<string, Workers>();
  const campaigns = Object.entries(roles).map(([name, role]) =>
    campaign({
      client: clientFor(name === SCHEDULER ? KUBE_SCHEDULER : KUBE_CONTROLLER_MANAGER),
      name,
      log,
      signal,
      async lead(term) {
        term.addEventListener('abort', () => leading.delete(name));
        const workers = await startWorkers({ ...parts, signal: term }, role);
        if (!term.aborted) leading.set(name, workers);
      },
    }),
  );
  await Promise.all(campaigns.map(({ begun }) => begun));
  return {
    get nodes() {
      return leading.get('kube-controller-manager')?.nodes ?? new Map();
    },
    async settled() {
      // Each can give the other more to do.
      for (const workers of [...leading.values(), ...leading.values()]) await workers.settled();
    },
    simulate: (rules) => leading.get('kube-controller-manager')?.simulate(rules),
    ended: Promise.all(campaigns.map(({ ended }) => ended)),
  };
}
