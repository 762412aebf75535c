// Pods that have no node.
import type { Node, Pod } from '../../../api/generated/core-v1.ts';
import { perObject } from '../../../base/lazy.ts';
import { findCondition } from '../../../rules/conditions.ts';
import { podClaims } from '../../../rules/volumes.ts';
import { distinct, type Finding } from '../../finding.ts';
import type { Inventory } from '../inventory.ts';
import { createdAt, type Item, MINUTE, timeOf } from '../item.ts';
import { deviceFaultOf } from '../references/devices.ts';
import { closest } from '../references/near-miss.ts';
import type { Fault, Verdict } from '../verdict.ts';
import { containersAt, holderOf, specPathOf, workloadsOf } from '../workloads.ts';
import type { NodeTroubles } from './nodes.ts';
import { taintInTheWay } from './taints.ts';

const WAITING_MS = 5 * MINUTE;
/** A request of so many cores has probably lost its `m`. */
const MANY_CORES = 50;

/** In order of how much each says: a taint keeps most pods off a control plane, and that is as it should be. */
const REASONS: [words: RegExp, field: string, advice: string][] = [
  [
    /device class \S+ does not exist/,
    'resourceClaims',
    "Create that DeviceClass, or correct the claim's deviceClassName.",
  ],
  [/CEL runtime error/, 'resourceClaims', 'Correct the expression of that selector.'],
  [
    /cannot allocate all claims/,
    'resourceClaims',
    'No free devices meet its claims. Compare their selectors and counts with kubectl get resourceslices -o yaml, and see which are taken with kubectl get resourceclaims -A.',
  ],
  [/resourceclaim/i, 'resourceClaims', 'Check that its ResourceClaims exist, and that a node can reach their devices.'],
  [/persistent ?volume|volume node affinity/i, 'volumes', 'Give its claims volumes that a node can reach.'],
  [/anti-affinity|pod affinity/, 'affinity', 'Add nodes, lower the replicas, or make the rule a preferred one.'],
  [/topology spread/, 'topologySpreadConstraints', 'Label the nodes with the topologyKey, or use ScheduleAnyway.'],
  [/free ports/, 'containers', 'Drop the hostPort, or run one such pod on each node.'],
  [/Too many pods/, '', 'Add nodes, or run fewer pods.'],
  [
    /node affinity\/selector/,
    'nodeSelector',
    'Label a node to match, or correct the nodeSelector or the node affinity.',
  ],
  [/taint/, 'tolerations', 'Tolerate the taint, or remove it from a node.'],
  [/were unschedulable/, '', 'Uncordon a node.'],
  [/no nodes available/, '', 'Add a node.'],
];

/** A resource that a device plugin offers, which is counted in whole devices. */
function lackOfDevices(resource: string, why: string, nodes: readonly Item<Node>[]): string {
  const offered = distinct(nodes.flatMap(({ object }) => Object.keys(object.status.allocatable ?? {})));
  if (offered.length > 0 && !offered.includes(resource)) {
    const meant = closest(resource, offered);
    return `No node offers ${resource}. ${meant ? `Did you mean ${meant}?` : 'Add one that does, or run its device plugin.'}`;
  }
  const doubt = offered.length === 0 && /taint/.test(why) ? ' If the tainted nodes have it, tolerate their taint.' : '';
  return `No node that it may use has enough ${resource} free. End a pod that holds some, ask for less, or add a node.${doubt}`;
}

/** `known` is absent where there is only an Event. */
export function unschedulable(message: string, known?: { pod: Pod; path: string; inventory: Inventory }): Fault {
  const { pod, path, inventory } = known ?? {};
  const why = message.replace(/[.,]? (no new claims to deallocate, )?preemption: .*/s, '');
  const fault = { kind: 'unschedulable', key: '', says: `fits on no node: ${why}`, message };
  const device = /Insufficient ([-\w.]+\/[-\w.]*\w)/.exec(why)?.[1];
  const resource = device ?? /Insufficient ([-\w./]*\w)/.exec(why)?.[1];
  const tolerate = known && /taint/.test(why) ? taintInTheWay(known.inventory, known.pod) : undefined;
  // A tainted node is not meant for a pod that only finds the others full.
  if (tolerate && (device || !/Insufficient|Too many|anti-affinity|pod affinity|spread|ports|volume/.test(why))) {
    const otherwise = pod?.spec.resourceClaims ? ' If they do not suit it, correct its claims.' : '';
    return { ...fault, field: `${path}.tolerations`, advice: `${tolerate}${otherwise}` };
  }
  if (!resource) {
    const [, name, advice = 'Add a node that suits it, or ask for less.'] =
      REASONS.find(([words]) => words.test(why)) ?? [];
    const field = name === 'nodeSelector' && !pod?.spec.nodeSelector ? 'affinity.nodeAffinity' : name;
    return { ...fault, field: field && pod ? `${path}.${field}` : undefined, advice };
  }
  const asking = pod && containersAt(pod.spec).findLast(({ container }) => container.resources.requests?.[resource]);
  if (device) {
    const advice = lackOfDevices(device, why, inventory?.all('v1', 'Node') ?? []);
    return { ...fault, field: asking && `${path}.${asking.at}.resources.limits.${device}`, advice };
  }
  const amount = asking?.container.resources.requests?.[resource];
  const hint = resource === 'cpu' && Number(amount) >= MANY_CORES ? `Did you mean ${amount}m? ` : '';
  return {
    ...fault,
    field: asking && `${path}.${asking.at}.resources.requests.${resource}`,
    advice: `${hint}Lower the request for ${resource}${amount ? ` from ${amount}` : ''}, or add a node that has room.`,
  };
}

const hasOwnScheduler = perObject((inventory: Inventory) =>
  [...workloadsOf(inventory).values()].some(({ item }) =>
    /^(?!kube-scheduler).*scheduler/.test(item.object.metadata.name ?? ''),
  ),
);

const withPodsLeaving = perObject(
  (inventory: Inventory) =>
    new Set(
      inventory
        .all('v1', 'Pod')
        .flatMap((pod) => (pod.object.metadata.deletionTimestamp ? holderOf(inventory, pod) : [])),
    ),
);

/** No scheduler has answered for it. */
function checkUnseen(verdict: Verdict, pod: Item<Pod>, path: string): void {
  const { inventory } = verdict;
  const { schedulerName = 'default-scheduler', schedulingGates } = pod.object.spec;
  const isLate = inventory.times.lasted(pod, createdAt(pod), WAITING_MS) === 'yes';
  if (schedulingGates && isLate)
    verdict.report(pod, {
      kind: 'unschedulable',
      severity: 'info',
      field: `${path}.schedulingGates`,
      says: `is held by the gate ${schedulingGates[0]?.name}`,
      advice: 'Check the controller that is to remove the gate.',
    });
  if (schedulingGates || schedulerName === 'default-scheduler') return;
  if (isLate || (inventory.isWhole(pod, { apiVersion: 'v1', kind: 'Pod' }) && !hasOwnScheduler(inventory)))
    verdict.report(pod, {
      kind: 'unschedulable',
      field: `${path}.schedulerName`,
      says: `waits for the scheduler ${schedulerName}, which has not answered`,
      advice: 'Run that scheduler, or leave schedulerName out.',
    });
}

export function checkScheduling(
  verdict: Verdict,
  pod: Item<Pod>,
  nodes: NodeTroubles,
  claims: Map<Item, Finding>,
): void {
  const { inventory } = verdict;
  const { metadata, status } = pod.object;
  const holder = holderOf(inventory, pod);
  const path = specPathOf(holder.object) ?? 'spec';
  const condition = findCondition(status.conditions, 'PodScheduled');
  const event = inventory.events.latest(pod, /^FailedScheduling$/);
  if (condition?.reason === 'SchedulingGated' || (condition?.status !== 'False' && !event)) {
    checkUnseen(verdict, pod, path);
    return;
  }
  const message = condition?.message ?? event?.message ?? 'no reason is given';
  const since = timeOf(condition?.lastTransitionTime) || createdAt(pod);
  const fault = { ...unschedulable(message, { pod: pod.object, path, inventory }), since };
  const claim = podClaims(pod.object)
    .map(({ name }) =>
      inventory.find({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace: metadata.namespace, name }),
    )
    .map((each) => each && claims.get(each))
    .find(Boolean);
  const isByNodes =
    /node\.kubernetes\.io\/(unreachable|not-ready|\w+-pressure)/.test(message) && !/Insufficient/.test(message);
  const [node] = isByNodes ? (nodes.down.size > 0 ? nodes.down : nodes.pressed).values() : [];
  const cause = (/volume/i.test(message) ? claim : undefined) ?? deviceFaultOf(verdict, pod, message) ?? node;
  const isPassing =
    isByNodes ||
    /unbound immediate|ephemeral volume controller/.test(message) ||
    status.nominatedNodeName ||
    withPodsLeaving(inventory).has(holder) ||
    inventory.events.latest(pod, /^(TriggeredScaleUp|Nominated)$/);
  if (cause || !isPassing || inventory.times.lasted(pod, since, WAITING_MS) !== 'no')
    verdict.reportUnder(cause, pod, fault);
}
