import type { DaemonSet, DaemonSetStatus } from '../../../api/generated/apps-v1.ts';
import type { Node, Pod } from '../../../api/generated/core-v1.ts';
import { availableAt, isPodActive, isPodReady, isPodTerminal } from '../../../rules/pod-status.ts';
import { shareOf } from '../../../rules/share.ts';
import { daemonSpec, fitOf, isCurrent, targetOf } from './daemon-pod.ts';

export interface DaemonSetState {
  set: DaemonSet;
  /** That of its present template. */
  hash: string;
  nodes: readonly Node[];
  pods: readonly Pod[];
}

export interface Actions {
  /** The names of the nodes that get a pod. */
  create: string[];
  delete: Pod[];
  /** Pods that have ended. They are replaced too, but not in a tight loop. */
  ended: Pod[];
}

interface Site {
  name: string;
  fit: ReturnType<typeof fitOf>;
  /** Those that are bound come first, and then the oldest. */
  pods: Pod[];
}

function sitesOf({ set, nodes, pods }: DaemonSetState): Map<string | undefined, Site> {
  const spec = daemonSpec(set);
  const sites = new Map<string | undefined, Site>();
  for (const node of nodes)
    sites.set(node.metadata.name, { name: node.metadata.name ?? '', fit: fitOf(spec, node), pods: [] });
  for (const pod of pods) {
    if (!(isPodTerminal(pod) && pod.metadata.deletionTimestamp)) sites.get(targetOf(pod))?.pods.push(pod);
  }
  const rank = ({ metadata, spec }: Pod): string =>
    `${spec.nodeName ? 0 : 1}${metadata.creationTimestamp}${metadata.name}`;
  for (const site of sites.values()) site.pods.sort((a, b) => (rank(a) < rank(b) ? -1 : 1));
  return sites;
}

export function plan(state: DaemonSetState, now: number): Actions {
  const { set, hash } = state;
  const sites = sitesOf(state);
  const { type, rollingUpdate } = set.spec.updateStrategy;
  const desired = [...sites.values()].filter(({ fit }) => fit === 'run').length;
  const isRolling = type === 'RollingUpdate';
  let surge = isRolling ? shareOf(desired, rollingUpdate?.maxSurge, Math.ceil) : 0;
  let spare = shareOf(desired, rollingUpdate?.maxUnavailable, Math.ceil) || 1;
  const surges = surge > 0;
  const isAvailable = (pod: Pod | undefined): boolean => !!pod && availableAt(pod, set.spec.minReadySeconds) <= now;

  const homeless = state.pods.filter((pod) => isPodActive(pod) && !pod.spec.nodeName && !sites.has(targetOf(pod)));
  const actions: Actions = { create: [], delete: homeless, ended: [] };
  /** Old pods that work, and so are replaced only as far as the strategy allows. */
  const outdated: [string, Pod][] = [];
  for (const { name, fit, pods } of sites.values()) {
    const staying = pods.filter(({ metadata }) => !metadata.deletionTimestamp);
    if (fit === 'leave') {
      actions.delete.push(...staying);
      continue;
    }
    const active = staying.filter(isPodActive);
    actions.ended.push(...staying.filter(isPodTerminal));
    const candidates = surges ? active : active.slice(0, 1);
    const fresh = candidates.find((pod) => isCurrent(set, hash, pod));
    const old = candidates.find((pod) => !isCurrent(set, hash, pod));
    actions.delete.push(...active.filter((pod) => pod !== fresh && pod !== old));
    if (fit === 'run' && (surges ? active : pods).length === 0) actions.create.push(name);
    if (!isRolling) continue;

    if (!surges) {
      if (!isAvailable(fresh ?? old) && (fit === 'run' || pods.length > 0)) spare--;
      if (old && isAvailable(old)) outdated.push([name, old]);
      else if (old) actions.delete.push(old);
    } else if (old && (fit === 'stay' || (fresh && (isAvailable(fresh) || !isPodReady(old))))) actions.delete.push(old);
    else if (old && fresh) surge--;
    else if (old && isAvailable(old)) outdated.push([name, old]);
    else if (old) actions.create.push(name);
  }
  for (const [name, pod] of outdated.slice(0, Math.max(0, surges ? surge : spare))) {
    if (surges) actions.create.push(name);
    else actions.delete.push(pod);
  }
  return actions;
}

export function planStatus(state: DaemonSetState, now: number): { status: DaemonSetStatus; requeueAfter?: number } {
  const { set, hash } = state;
  const sites = [...sitesOf(state).values()];
  const wanted = sites.filter(({ fit }) => fit === 'run');
  const placed = wanted.flatMap(({ pods }) => pods[0] ?? []);
  const dueOf = (pod: Pod): number => availableAt(pod, set.spec.minReadySeconds);
  const available = placed.filter((pod) => dueOf(pod) <= now).length;
  const next = state.pods.map(dueOf).reduce((soonest, due) => (due > now ? Math.min(soonest, due) : soonest), Infinity);
  return {
    status: {
      currentNumberScheduled: placed.length,
      numberMisscheduled: sites.filter(({ fit, pods }) => fit !== 'run' && pods.length > 0).length,
      desiredNumberScheduled: wanted.length,
      numberReady: placed.filter(isPodReady).length,
      observedGeneration: set.metadata.generation,
      updatedNumberScheduled: placed.filter((pod) => isCurrent(set, hash, pod)).length || undefined,
      numberAvailable: available || undefined,
      numberUnavailable: wanted.length - available || undefined,
    },
    requeueAfter: next < Infinity ? next - now : undefined,
  };
}
