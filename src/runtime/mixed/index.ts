import type { ContainerStatus, Pod } from '../../api/generated/core-v1.ts';
import { containersOf } from '../../rules/containers.ts';
import { unrouted } from '../../rules/simulated-pods.ts';
import type { ContainerRuntime, MixedNode, NodeRuntime, NodeSetup } from '../runtime.ts';
import type { SimulatedRuntime } from '../simulated/index.ts';
import { type Choice, type Simulates, simulatedPartOf } from './choice.ts';
import { splitPodRuntime } from './split-pod.ts';

/** The pod with the statuses of only some containers, as one side is to recover it. It is left out if there are none. */
function partOf(pod: Pod, isWanted: Simulates): Pod[] {
  const names = containersOf(pod)
    .filter(isWanted)
    .map(({ name }) => name);
  if (names.length === 0) return [];
  const only = (list?: ContainerStatus[]): ContainerStatus[] | undefined =>
    list?.filter(({ name }) => names.includes(name));
  const status = {
    ...pod.status,
    initContainerStatuses: only(pod.status.initContainerStatuses),
    containerStatuses: only(pod.status.containerStatuses),
    ephemeralContainerStatuses: only(pod.status.ephemeralContainerStatuses),
  };
  return [{ ...pod, status }];
}

async function openNode(
  realRuntime: ContainerRuntime<NodeRuntime>,
  simulatedRuntime: SimulatedRuntime,
  choice: Choice,
  setup: NodeSetup,
): Promise<MixedNode> {
  const podsFor = (isSimulated: boolean): Pod[] =>
    setup.pods.flatMap((pod) => {
      const simulates = simulatedPartOf(pod, choice);
      return partOf(pod, (container) => (simulates?.(container) ?? false) === isSimulated);
    });
  const real = await realRuntime.open({ ...setup, pods: podsFor(false) });
  const isRouted = real.live?.network === 'cni';
  const simulated = await simulatedRuntime.open({
    ...setup,
    pods: podsFor(true),
    podCidr: isRouted ? unrouted(setup.podCidr) : setup.podCidr,
    hostAddress: choice.simulatesByDefault ? undefined : real.machine.address,
  });

  /** By uid. Containers that outlived an earlier agent stay real, whatever the rules now say. */
  const chosen = new Map((isRouted ? await real.listSandboxes() : []).map(({ uid }) => [uid, real]));

  function choose(pod: Pod): NodeRuntime {
    const simulates = simulatedPartOf(pod, choice);
    if (!simulates) return real;
    const isWhole = [...(pod.spec.initContainers ?? []), ...(pod.spec.containers ?? [])].every(simulates);
    return isWhole ? simulated : splitPodRuntime(real, simulated, simulates);
  }

  return {
    machine: (choice.simulatesByDefault ? simulated : real).machine,
    live: real.live,
    runtimeOf(pod) {
      const runtime = chosen.get(pod.metadata.uid) ?? choose(pod);
      chosen.set(pod.metadata.uid, runtime);
      return runtime;
    },
    listSandboxes: async () => [...(await real.listSandboxes()), ...(await simulated.listSandboxes())],
    async removeSandbox(uid) {
      await Promise.all([real.removeSandbox(uid), simulated.removeSandbox(uid)]);
      chosen.delete(uid);
    },
  };
}

/** Gives each node both real and simulated pods. A pod keeps the kind that it had when its node first saw it. */
export const mixedRuntime = (
  real: ContainerRuntime<NodeRuntime>,
  simulated: SimulatedRuntime,
  choice: Choice,
): ContainerRuntime => ({ open: (setup) => openNode(real, simulated, choice, setup) });
