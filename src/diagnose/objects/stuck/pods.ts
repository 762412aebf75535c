// Pods that were ended by their node, never started, or do not get ready.
import type { Container, ContainerStatus, Pod } from '../../../api/generated/core-v1.ts';
import { findCondition, isConditionTrue } from '../../../rules/conditions.ts';
import { controllerOf } from '../../../rules/ownership.ts';
import { NEVER_READY } from '../../../rules/probes.ts';
import type { Finding } from '../../finding.ts';
import { createdAt, type Item, MINUTE, timeOf } from '../item.ts';
import type { Verdict } from '../verdict.ts';
import { containersAt, holderOf, specPathOf } from '../workloads.ts';
import type { NodeTroubles } from './nodes.ts';
import { checkScheduling } from './scheduling.ts';
import { setupAdvice, setupFailureOf } from './setup.ts';

const SETUP_MS = MINUTE;
const STARTING_MS = 10 * MINUTE;
const READYING_MS = 2 * MINUTE;
/** An Event that has come this often is not about a passing state. */
const MANY = 10;

export const evictionAdvice = (message: string): string =>
  /ephemeral|emptydir|DiskPressure/i.test(message)
    ? "Write less to the node's disk, or raise the pod's ephemeral-storage request, limit or sizeLimit."
    : 'Request as much memory as the pod uses, or give the node more.';

function checkEnded(verdict: Verdict, pod: Item<Pod>, nodes: NodeTroubles): void {
  const { spec, status } = pod.object;
  const { reason, message = '' } = status;
  if (!reason) return;
  const since = timeOf(findCondition(status.conditions, 'DisruptionTarget')?.lastTransitionTime ?? status.startTime);
  const common = { key: reason, message, since };
  if (reason === 'Evicted') {
    const causedBy = nodes.pressed.get(spec.nodeName);
    const says = `was evicted: ${message || 'no reason is given'}`;
    verdict.report(pod, { ...common, kind: 'evicted', says, advice: evictionAdvice(message), causedBy });
    return;
  }
  verdict.report(pod, {
    ...common,
    kind: 'pod-failed',
    severity: /^(Terminated|(Node)?Shutdown|Preempting)$/.test(reason) ? 'info' : 'warning',
    says: `has failed with ${reason}${message && `: ${message}`}`,
    advice:
      reason === 'DeadlineExceeded'
        ? 'Raise activeDeadlineSeconds, or find why it is slow.'
        : 'Its node would not run it. Change what the message names, or place it on another node.',
  });
}

function checkStarting(verdict: Verdict, pod: Item<Pod>): void {
  const { inventory } = verdict;
  const { spec, status } = pod.object;
  const since = timeOf(status.startTime) || createdAt(pod);
  const failure = setupFailureOf(inventory, pod);
  if (
    failure &&
    (inventory.isSimulated() || failure.count >= MANY || inventory.times.lasted(pod, since, SETUP_MS) !== 'no')
  ) {
    const { reason, message, item: source } = failure;
    const says = `cannot start: ${message}`;
    verdict.report(pod, { kind: 'pod-stuck', key: reason, says, advice: setupAdvice(failure), message, source, since });
  }
  if (verdict.troubleOf(pod) || inventory.times.lasted(pod, since, STARTING_MS) !== 'yes') return;
  if (spec.nodeName && inventory.all('v1', 'Node').length === 0 && !status.startTime) return;
  const init = status.initContainerStatuses?.find(({ state, ready }) => state.running && !ready)?.name;
  verdict.reportUnder(verdict.troubleOf(holderOf(inventory, pod)), pod, {
    kind: 'pod-stuck',
    says: init ? `still waits for its init container ${init}` : `has not started on ${spec.nodeName}`,
    advice: init
      ? `Read the log of ${init}, to see what it waits for.`
      : "Read its Events, and the log of its node's kubelet.",
    since,
  });
}

/** How long its own probes allow it. */
function allowanceOf({ startupProbe: startup, readinessProbe }: Container): number {
  const { initialDelaySeconds = 0, failureThreshold = 3, periodSeconds = 10 } = startup ?? {};
  const starting = startup ? initialDelaySeconds + failureThreshold * periodSeconds : 0;
  return READYING_MS + 1000 * Math.max(starting, readinessProbe?.initialDelaySeconds ?? 0);
}

function isSetNeverReady({ metadata: { annotations } }: Pod, { name, containerID }: ContainerStatus): boolean {
  const after = annotations?.[`coracle/ready-after.${name}`] ?? annotations?.['coracle/ready-after'];
  return after === 'never' && !!containerID?.startsWith('simulated:');
}

function checkReadiness(verdict: Verdict, pod: Item<Pod>, node: Finding | undefined): void {
  const { inventory } = verdict;
  const { spec, status } = pod.object;
  const ready = findCondition(status.conditions, 'Ready');
  if (ready?.status !== 'False' || verdict.troubleOf(pod) || controllerOf(pod.object)?.kind === 'Job') return;
  const path = specPathOf(holderOf(inventory, pod).object);
  const since = timeOf(ready.lastTransitionTime);
  const statuses = [...(status.containerStatuses ?? []), ...(status.initContainerStatuses ?? [])];
  const unready = statuses.find((each) => !each.ready && each.state.running);
  const place = containersAt(spec).find(({ container }) => container.name === unready?.name);
  if (node) verdict.absorb(node, pod, { kind: 'not-ready', says: 'is not ready' });
  if (node) return;
  if (!unready || !place) {
    const gate = spec.readinessGates?.find((each) => !isConditionTrue(status.conditions, each.conditionType));
    if (gate && inventory.times.lasted(pod, since, READYING_MS) === 'yes')
      verdict.report(pod, {
        kind: 'not-ready',
        field: `${path}.readinessGates`,
        says: `is not ready, for want of the condition ${gate.conditionType}`,
        advice: 'Run the controller that sets that condition, or remove the gate.',
        since,
      });
    return;
  }
  const { container, at } = place;
  const event = inventory.events.about(pod).findLast(({ message }) => /^(Readiness|Startup) probe/.test(message));
  const isStaged = isSetNeverReady(pod.object, unready) || !!event?.message.endsWith(NEVER_READY);
  const began = Math.max(since, timeOf(unready.state.running?.startedAt));
  const lasted = isStaged ? 'yes' : inventory.times.lasted(pod, began, allowanceOf(container));
  if (lasted === 'no') return;
  const probe = unready.started === false && container.startupProbe ? 'startupProbe' : 'readinessProbe';
  verdict.report(pod, {
    kind: 'not-ready',
    severity: lasted === 'yes' || (event?.count ?? 0) >= MANY ? 'warning' : 'info',
    field: container[probe] && `${path}.${at}.${probe}`,
    key: container.name,
    says: `runs, but its container ${container.name} is not ready${event ? `: ${event.message}` : ''}`,
    message: event?.message,
    source: event?.item,
    advice: isStaged
      ? 'It is simulated: see its coracle/ annotations, and the simulate option.'
      : "Check the probe's port and path, and read the container's log.",
    since,
  });
}

/** After the containers' own findings, which say more. */
export function checkPods(verdict: Verdict, nodes: NodeTroubles, claims: Map<Item, Finding>): void {
  for (const pod of verdict.inventory.staying('v1', 'Pod')) {
    const { spec, status } = pod.object;
    const isPlaced = spec.nodeName || isConditionTrue(status.conditions, 'PodScheduled') || status.containerStatuses;
    if (status.phase === 'Failed') checkEnded(verdict, pod, nodes);
    else if (status.phase === 'Running') checkReadiness(verdict, pod, nodes.down.get(spec.nodeName));
    else if (status.phase === 'Pending' && !isPlaced) checkScheduling(verdict, pod, nodes, claims);
    else if (status.phase === 'Pending' && !nodes.down.has(spec.nodeName)) checkStarting(verdict, pod);
  }
}
