import type { Container } from '../../api/generated/core-v1.ts';
import type { NodeRuntime } from '../runtime.ts';
import type { Simulates } from './choice.ts';

/** The runtime of a pod that has a real sandbox, in which some containers may be simulated. */
export function splitPodRuntime(real: NodeRuntime, simulated: NodeRuntime, simulates: Simulates): NodeRuntime {
  const sideOf = (container: Container): NodeRuntime => (simulates(container) ? simulated : real);
  const onBoth = async (act: (side: NodeRuntime) => Promise<void>): Promise<void> =>
    void (await Promise.all([real, simulated].map(act)));
  return {
    machine: real.machine,
    live: real.live,
    simulates,
    findImage: (container, pod) => sideOf(container).findImage(container, pod),
    pullImage: (container, ...rest) => sideOf(container).pullImage(container, ...rest),
    listSandboxes: () => real.listSandboxes(),
    async findSandbox(pod) {
      const sandbox = await real.findSandbox(pod);
      if (!sandbox) return undefined;
      const runs = new Map(sandbox.runs);
      // A container that was given another image may have run on both sides.
      for (const [name, run] of (await simulated.findSandbox(pod))?.runs ?? [])
        if (run.restartCount > (runs.get(name)?.restartCount ?? -1)) runs.set(name, run);
      return { ...sandbox, runs };
    },
    async createSandbox(pod, dns) {
      await simulated.removeSandbox(pod.metadata.uid ?? '');
      await real.createSandbox(pod, dns);
    },
    stopSandbox: (uid) => onBoth((side) => side.stopSandbox(uid)),
    removeSandbox: (uid) => onBoth((side) => side.removeSandbox(uid)),
    async startContainer(pod, launch, runOptions) {
      const side = sideOf(launch.container);
      if (side === simulated && !(await simulated.findSandbox(pod))) await simulated.createSandbox(pod);
      return side.startContainer(pod, launch, runOptions);
    },
    stopContainer: (...which) => onBoth((side) => side.stopContainer(...which)),
    readLog: (pod, container, run, range) =>
      (run.id.startsWith('simulated://') ? simulated : real).readLog(pod, container, run, range),
    usage: async (pod) => [...(await real.usage(pod)), ...(await simulated.usage(pod))],
  };
}
