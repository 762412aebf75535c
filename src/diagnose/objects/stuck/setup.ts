import type { Pod } from '../../../api/generated/core-v1.ts';
import type { Report } from '../events.ts';
import type { Inventory } from '../inventory.ts';
import type { Item } from '../item.ts';

export const SETUP_FAILURES =
  /^(FailedMount|FailedAttachVolume|FailedMapVolume|FailedCreatePodSandBox|NetworkNotReady)$/;
const PROGRESS = /^(Pulling|Pulled|Created|Started)$/;
const NOT_FOUND = /\b(secret|configmap) "([^"]+)" not found/;

/** The Event that says why a pod has no volumes or no network, unless the pod has since got further. */
export function setupFailureOf(inventory: Inventory, pod: Item<Pod>): Report | undefined {
  const { metadata, status } = pod.object;
  const statuses = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
  const isHeld = statuses.every(({ state }) =>
    /^(ContainerCreating|PodInitializing)$/.test(state.waiting?.reason ?? ''),
  );
  if (status.phase !== 'Pending' || !isHeld) return undefined;
  const progressedAt = inventory.events.latest(pod, PROGRESS)?.last ?? -1;
  const failures = inventory.events.about(pod).filter(({ reason, message, last }) => {
    const [, kind, name] = NOT_FOUND.exec(message) ?? [];
    const target = {
      apiVersion: 'v1',
      kind: kind === 'secret' ? 'Secret' : 'ConfigMap',
      namespace: metadata.namespace,
      name,
    };
    return SETUP_FAILURES.test(reason) && last > progressedAt && !(name && inventory.find(target));
  });
  // A kubelet also says that it has timed out, which tells nothing more.
  return failures.findLast(({ message }) => !message.startsWith('Unable to attach or mount')) ?? failures.at(-1);
}

export const setupAdvice = ({ reason }: Report): string =>
  /Sandbox|Network/i.test(reason)
    ? "Check the node's network plugin and container runtime."
    : 'Check that what the volume refers to exists, and that its driver runs on the node.';
