// The faults that reach beyond single requests.
import type { FaultSpec } from '../api/fault.ts';
import { badRequest } from '../api/status.ts';
import type { Effect } from '../apiserver/faults/injector.ts';
import type { Listener } from '../apiserver/http/listener.ts';
import { containerIn } from '../apiserver/streams/pod-target.ts';
import type { Client } from '../client/client.ts';
import type { NodeAgent } from '../node/index.ts';
import type { StallableStore } from '../storage/stallable.ts';
import type { Components } from './components.ts';

export interface Targets {
  store: StallableStore;
  endpoint: Listener;
  client: Client;
  components: Components;
}

export async function effectOf(
  spec: FaultSpec,
  { store, endpoint, client, components }: Targets,
): Promise<Effect | undefined> {
  const agentOf = (name = ''): NodeAgent => {
    const agent = components.node(name);
    if (!agent) throw badRequest(`"${name}" is not a node that this server runs`);
    return agent;
  };
  switch (spec.type) {
    case 'stall':
      return store.stall;
    case 'outage':
      return endpoint.pause;
    case 'lose-node':
      return agentOf(spec.node).suspend;
    case 'kill-container': {
      const pod = await client.resource('v1', 'Pod').get({ namespace: spec.namespace, name: spec.pod });
      const agent = agentOf(pod.spec.nodeName);
      const container = containerIn(pod, spec.container);
      return () => void agent.kill(pod, container);
    }
    default:
      return undefined;
  }
}
