// Nodes that a user has created, and which ask to be simulated.
import { setMaxListeners } from 'node:events';
import type { Node } from '../api/generated/core-v1.ts';
import { JOINED, SIMULATED_NODE } from '../api/node-api.ts';
import { scopedClock } from '../base/scoped-clock.ts';
import { type ControllerContext, on, type Reconciler, runController } from '../client/controller.ts';
import type { Environment } from '../client/environment.ts';
import { SIMULATOR } from '../client/identity.ts';
import { MAX_NODES } from '../rules/node-pools.ts';
import { type NodeAgent, type NodeOptions, startNode } from './index.ts';

export interface RequestedNodesOptions extends Pick<NodeOptions, 'runtime' | 'untaintsItself'> {
  /** The cluster's own at first. Those of requested nodes are added and removed. */
  agents: Map<string, NodeAgent>;
  /** Whether a controller gives each Node a range of pod addresses. */
  awaitsRange: boolean;
}

interface Running {
  uid: string | undefined;
  index: number;
  stopper: AbortController;
}

const requestOf = (node: Node | undefined): string | undefined => node?.metadata.annotations?.[SIMULATED_NODE];

function setUp(
  environment: Environment,
  { collection, events }: ControllerContext,
  { agents, awaitsRange, ...options }: RequestedNodesOptions,
): Reconciler {
  const nodes = collection('v1', 'Node');
  const ownNames = new Set(agents.keys());
  const running = new Map<string, Running>();
  environment.signal.addEventListener('abort', () => {
    for (const { stopper } of running.values()) stopper.abort();
  });

  function stop(name: string): void {
    running.get(name)?.stopper.abort();
    running.delete(name);
    agents.delete(name);
  }

  async function start({ metadata: { name = '', uid } }: Node): Promise<void> {
    const taken = new Set([...running.values()].map(({ index }) => index));
    let index = ownNames.size;
    while (taken.has(index)) index++;
    const stopper = new AbortController();
    const { signal } = stopper;
    setMaxListeners(0, signal);
    running.set(name, { uid, index, stopper });
    try {
      const own = { ...environment, signal, clock: scopedClock(environment.clock, signal) };
      agents.set(name, await startNode(own, { ...options, name, index, isRequested: true }));
    } catch (error) {
      stop(name);
      throw error;
    }
  }

  return {
    triggers: [
      on(nodes, ({ object: { metadata }, old, current }) =>
        (requestOf(current) ?? requestOf(old)) === undefined || ownNames.has(metadata.name ?? '')
          ? []
          : [metadata.name ?? ''],
      ),
    ],
    async reconcile(name) {
      const node = nodes.cache.get(name);
      const request = requestOf(node) ?? 'false';
      if (request !== 'true' || running.get(name)?.uid !== node?.metadata.uid) stop(name);
      if (!node || request === 'false' || running.has(name)) return;
      const refuse = (why: string): void => events.warning({ kind: 'Node', name, uid: name }, 'NotSimulated', why);
      if (request !== 'true') refuse(`The annotation ${SIMULATED_NODE} must be "true" or "false"`);
      else if (node.metadata.annotations?.[JOINED]) refuse('This node has an agent of its own');
      else if (ownNames.size + running.size >= MAX_NODES) refuse(`A cluster runs at most ${MAX_NODES} nodes`);
      else if (node.spec.podCIDR || !awaitsRange) await start(node);
    },
  };
}

export async function serveRequestedNodes(environment: Environment, options: RequestedNodesOptions): Promise<void> {
  await runController(environment, SIMULATOR, {
    name: SIMULATOR.agent,
    setUp: (context) => setUp(environment, context, options),
  });
}
