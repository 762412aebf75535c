import { findCondition } from '../../../rules/conditions.ts';
import type { Finding } from '../../finding.ts';
import { createdAt, MINUTE, timeOf } from '../item.ts';
import type { Verdict } from '../verdict.ts';

const JOINING_MS = 2 * MINUTE;
const PRESSURES = new Map([
  ['MemoryPressure', 'Set memory requests near what pods use, or add memory.'],
  ['DiskPressure', 'Free its disk of images, logs and emptyDirs, or enlarge it.'],
  ['PIDPressure', 'Find the pod that leaks processes.'],
]);

/** By the node's name. */
export interface NodeTroubles {
  down: Map<string | undefined, Finding>;
  pressed: Map<string | undefined, Finding>;
}

export function checkNodes(verdict: Verdict): NodeTroubles {
  const troubles: NodeTroubles = { down: new Map(), pressed: new Map() };
  for (const node of verdict.inventory.staying('v1', 'Node')) {
    const { metadata, status } = node.object;
    const ready = findCondition(status.conditions, 'Ready');
    const since = timeOf(ready?.lastTransitionTime);
    const common = { kind: 'node-not-ready', severity: 'critical', since, message: ready?.message } as const;
    if (ready?.status === 'Unknown') {
      const says = `has been silent${ready.lastHeartbeatTime ? ` since ${ready.lastHeartbeatTime}` : ''}: ${ready.message ?? 'its kubelet does not report'}`;
      const advice = 'Check that the machine is up, that its kubelet runs, and that it can reach the API server.';
      troubles.down.set(metadata.name, verdict.report(node, { ...common, says, advice }));
    } else if (
      ready?.status === 'False' &&
      verdict.inventory.times.lasted(node, createdAt(node), JOINING_MS) !== 'no'
    ) {
      const says = `is not ready: ${ready.message ?? ready.reason}`;
      const advice = /network|cni/i.test(says)
        ? 'Install a network plugin, or repair its pod on this node.'
        : "Read the logs of the node's kubelet and container runtime.";
      troubles.down.set(metadata.name, verdict.report(node, { ...common, says, advice }));
    }
    for (const { type, status: value, message, lastTransitionTime } of status.conditions ?? []) {
      const advice = PRESSURES.get(type);
      if (!advice || value !== 'True') continue;
      const says = `has ${type}, so it evicts pods and takes no new ones`;
      const fault = { kind: 'node-pressure', key: type, says, advice, message, since: timeOf(lastTransitionTime) };
      troubles.pressed.set(metadata.name, verdict.report(node, fault));
    }
  }
  return troubles;
}
