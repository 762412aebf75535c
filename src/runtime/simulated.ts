import type { Pod } from '../api/generated/core-v1.ts';
import type { Clock } from '../base/clock.ts';
import { isSidecar } from '../rules/pod-requests.ts';
import { AddressPool } from './address-pool.ts';
import type { ContainerRuntime, Exit, NodeRuntime, NodeSetup, PodIdentity, Run, Sandbox } from './runtime.ts';
import { digest, simulatedImage, simulatedMachine } from './simulated-machine.ts';
import { recoverSandbox } from './simulated-recovery.ts';

function simulatedNode(clock: Clock, { name, index, podCidr, pods }: NodeSetup): NodeRuntime {
  const machine = simulatedMachine(name, index);
  const addresses = new AddressPool(podCidr);
  const sandboxes = new Map<string, Sandbox & { pod: PodIdentity }>();
  const completed = (): Exit => ({ code: 0, reason: 'Completed', finishedAt: clock.now() });

  function keep({ metadata: { namespace, name, uid = '' } }: Pod, sandbox: Sandbox): void {
    sandboxes.set(uid, { ...sandbox, pod: { namespace, name, uid } });
  }

  function record(uid: string, container: string, run: Run): void {
    const sandbox = sandboxes.get(uid);
    if (!sandbox?.ready) throw new Error(`pod ${uid} has no running sandbox`);
    sandboxes.set(uid, { ...sandbox, runs: new Map(sandbox.runs).set(container, run) });
  }

  function stop(uid: string): void {
    const sandbox = sandboxes.get(uid);
    if (!sandbox?.ready) return;
    addresses.release(sandbox.address);
    sandboxes.set(uid, { ...sandbox, ready: false });
  }

  for (const pod of pods) {
    const sandbox = recoverSandbox(pod);
    if (sandbox?.address) keep(pod, { ...sandbox, address: addresses.reserve(sandbox.address) });
  }

  return {
    machine,
    findImage: async (reference) => simulatedImage(reference),
    pullImage: async (reference) => simulatedImage(reference),
    listSandboxes: async () => [...sandboxes.values()].map(({ pod }) => pod),
    findSandbox: async (uid) => sandboxes.get(uid),
    async createSandbox(pod) {
      keep(pod, { ready: true, address: pod.spec.hostNetwork ? machine.address : addresses.take(), runs: new Map() });
    },
    stopSandbox: async (uid) => stop(uid),
    async removeSandbox(uid) {
      stop(uid);
      sandboxes.delete(uid);
    },
    async startContainer({ metadata: { uid = '' }, spec }, { container, ...launch }) {
      const last = sandboxes.get(uid)?.runs.get(container.name);
      const finishes = !isSidecar(container) && spec.initContainers?.some(({ name }) => name === container.name);
      record(uid, container.name, {
        ...launch,
        id: `simulated://${digest(`${uid} ${container.name} ${launch.restartCount}`)}`,
        requestedImage: container.image,
        startedAt: clock.now(),
        exit: finishes ? completed() : undefined,
        previous: last && { ...last, previous: undefined },
      });
    },
    async stopContainer(uid, container) {
      const run = sandboxes.get(uid)?.runs.get(container);
      if (run && !run.exit) record(uid, container, { ...run, exit: completed() });
    },
  };
}

/**
 * Runs and dials nothing. Every image is present, init containers succeed at once, and the others run until they are
 * stopped. One such runtime can serve any number of nodes.
 */
export function simulatedRuntime(clock: Clock): ContainerRuntime {
  return { open: async (node) => simulatedNode(clock, node) };
}
