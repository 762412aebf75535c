import type { ResourceClaim } from '../api/generated/resource-v1.ts';
import type { NodeInfo } from './cluster-state.ts';
import { FILTERS, nodesNamedBy } from './filters.ts';
import { type ClusterView, type DeviceFilter, type Refusal, type Test, unresolvable } from './plugin.ts';
import type { PodInfo } from './pod-info.ts';
import { type Eviction, pickCandidate, selectVictims } from './preemption.ts';
import { SCORERS } from './scorers.ts';

/** In a large cluster, the search ends once this many nodes fit. */
const ENOUGH_CANDIDATES = 100;
const NO_USE = 'Preemption is not helpful for scheduling';

export interface Rejection {
  unschedulable: string;
  eviction?: Eviction;
  /** The pod keeps the node that it was promised, whose victims are still leaving. */
  isWaiting?: boolean;
  /** The attempt ended in an error. */
  isError?: boolean;
  /** A claim that is to lose its devices, so that the next attempt is free to choose others. */
  deallocation?: ResourceClaim;
}

/** `examined` is how many nodes were tried: the next search starts after them, so that every node gets its turn. */
export type Placement = { nodeInfo: NodeInfo; examined: number } | Rejection;

function summarize(hostCount: number, reasons: string[]): string {
  const counts = new Map<string, number>();
  for (const reason of reasons) counts.set(reason, (counts.get(reason) ?? 0) + 1);
  const parts = [...counts].map(([reason, count]) => `${count} ${reason}`).sort();
  return `0/${hostCount} nodes are available: ${parts.join(', ')}.`;
}

/** All the filters as one test, or why no node will do. */
function prepare(podInfo: PodInfo, view: ClusterView, devices: DeviceFilter | undefined): Test | string {
  const tests: Test[] = [];
  for (const filter of FILTERS) {
    const test = filter(podInfo, view);
    if (typeof test === 'string') return test;
    if (test) tests.push(test);
  }
  if (devices) tests.push(devices.test);
  return (nodeInfo) => {
    let refusal: Refusal | undefined;
    for (const test of tests) refusal ??= test(nodeInfo);
    return refusal;
  };
}

function preempt(
  podInfo: PodInfo,
  view: ClusterView,
  refusals: Map<NodeInfo, Refusal>,
  devices: DeviceFilter | undefined,
): Omit<Rejection, 'unschedulable'> & { why?: string } {
  if (podInfo.spec.preemptionPolicy === 'Never')
    return { why: 'not eligible due to preemptionPolicy=Never.', isWaiting: true };
  const promised = view.state.nodeInfo(podInfo.pod.status.nominatedNodeName);
  const isLeaving = ({ pod, priority }: PodInfo): boolean =>
    priority < podInfo.priority && !!pod.metadata.deletionTimestamp;
  if (promised && refusals.get(promised)?.curable && [...promised.pods.values()].some(isLeaving))
    return { why: 'not eligible due to a terminating pod on the nominated node.', isWaiting: true };

  // Prepared afresh each time, since some filters count the pods of the whole cluster.
  const retest: Test = (nodeInfo) => {
    const test = prepare(podInfo, view, devices);
    return typeof test === 'string' ? unresolvable(test) : test(nodeInfo);
  };
  const reasons: string[] = [];
  const evictions: Eviction[] = [];
  for (const [nodeInfo, { curable }] of refusals) {
    const outcome = curable ? selectVictims(podInfo, nodeInfo, view, retest) : [NO_USE];
    if (Array.isArray(outcome)) reasons.push(...outcome);
    else if (evictions.push(outcome) >= ENOUGH_CANDIDATES) break;
  }
  return evictions.length > 0 ? { eviction: pickCandidate(evictions) } : { why: summarize(refusals.size, reasons) };
}

/** What can be done for a pod that fits nowhere. */
function reject(
  summary: string,
  podInfo: PodInfo,
  view: ClusterView,
  refusals: Map<NodeInfo, Refusal>,
  devices?: DeviceFilter,
): Rejection {
  const deallocation = devices?.claimToDeallocate();
  const { why, ...outlook } = preempt(podInfo, view, refusals, devices);
  const withoutRemedy = devices ? 'still not schedulable' : 'no new claims to deallocate';
  const ofClaims = deallocation ? 'deallocation of ResourceClaim completed' : withoutRemedy;
  return { ...outlook, deallocation, unschedulable: why ? `${summary} ${ofClaims}, preemption: ${why}` : summary };
}

function best(podInfo: PodInfo, candidates: NodeInfo[], view: ClusterView): NodeInfo | undefined {
  if (candidates.length < 2) return candidates[0];
  const totals = candidates.map(() => 0);
  for (const [weight, score] of SCORERS) {
    score(podInfo, candidates, view)?.forEach((value, index) => {
      totals[index] = (totals[index] ?? 0) + weight * value;
    });
  }
  return candidates[totals.indexOf(Math.max(...totals))];
}

/** Chooses a node for the pod, searching from the `start`th. */
export function plan(podInfo: PodInfo, view: ClusterView, start = 0, devices?: DeviceFilter): Placement {
  const { nodeInfos } = view.state;
  if (nodeInfos.length === 0) return { unschedulable: 'no nodes available to schedule pods' };
  const test = prepare(podInfo, view, devices);
  // The last two words are upstream's too: its step for devices fails to find what it would have prepared.
  if (typeof test === 'string')
    return { unschedulable: `0/${nodeInfos.length} nodes are available: ${test}. not found` };
  if (devices?.problem) {
    const refusals = new Map(nodeInfos.map((nodeInfo) => [nodeInfo, unresolvable()]));
    return reject(`0/${nodeInfos.length} nodes are available: ${devices.problem}.`, podInfo, view, refusals);
  }
  const promised = view.state.nodeInfo(podInfo.pod.status.nominatedNodeName);
  if (promised && !test(promised)) return { nodeInfo: promised, examined: 0 };
  const [name, ...others] = nodesNamedBy(podInfo) ?? [];
  const only = others.length === 0 ? view.state.nodeInfo(name) : undefined;
  if (only && !test(only)) return { nodeInfo: only, examined: 0 };

  const candidates: NodeInfo[] = [];
  const refusals = new Map<NodeInfo, Refusal>();
  let examined = 0;
  for (; examined < nodeInfos.length && candidates.length < ENOUGH_CANDIDATES; examined++) {
    const nodeInfo = nodeInfos[(start + examined) % nodeInfos.length] as NodeInfo;
    const refusal = test(nodeInfo);
    if (refusal?.isError) return { unschedulable: refusal.reasons.join(), isError: true };
    if (refusal) refusals.set(nodeInfo, refusal);
    else candidates.push(nodeInfo);
  }
  const nodeInfo = best(podInfo, candidates, view);
  if (nodeInfo) return { nodeInfo, examined };
  const summary = summarize(
    nodeInfos.length,
    [...refusals.values()].flatMap(({ reasons }) => reasons),
  );
  return reject(summary, podInfo, view, refusals, devices);
}
