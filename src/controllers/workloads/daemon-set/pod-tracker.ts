import type { DaemonSet } from '../../../api/generated/apps-v1.ts';
import type { Node, Pod, PodSpec } from '../../../api/generated/core-v1.ts';
import { Deadlines } from '../../../base/deadlines.ts';
import { Heap } from '../../../base/heap.ts';
import { bySelector } from '../dependents.ts';
import { REVISION_HASH } from '../history.ts';
import type { PodTracker } from '../pod-trackers.ts';
import { daemonSpec, type Fit, fitOf, targetOf } from './daemon-pod.ts';
import { COUNTS, type Counts, type NodePlan, planNode, type Rollout } from './node-plan.ts';

/** A node, or the name of a missing one, with the pods that are meant for it. */
interface NodeEntry {
  name: string;
  fit?: Fit;
  /** Nodes take their turns in the order in which they came. */
  order: number;
  pods: Set<Pod>;
  nodePlan?: NodePlan;
}

export interface NamedNodePlan extends NodePlan {
  name: string;
}

export interface Survey {
  counts: Counts;
  /** When another pod becomes available. */
  nextAt: number;
  /** The nodes on which something is to be done at once. */
  pending(): NamedNodePlan[];
  /** The first nodes that have an outdated pod. */
  outdated(count: number): NamedNodePlan[];
}

const described = (entries: NodeEntry[]): NamedNodePlan[] =>
  entries.flatMap(({ name, nodePlan }) => (nodePlan ? { ...nodePlan, name } : []));

/** The nodes and pods of one generation of a DaemonSet. A node is planned again only when something on it changes. */
export class DaemonPodTracker implements PodTracker {
  /** By name: those that its selector no longer matches. */
  readonly strays = new Map<string, Pod>();
  readonly #set: DaemonSet;
  readonly #spec: PodSpec;
  readonly #pods = new Map<string, Pod>();
  readonly #revisions = new Map<string, number>();
  readonly #entries = new Map<string, NodeEntry>();
  readonly #changed = new Set<NodeEntry>();
  readonly #warming = new Deadlines<NodeEntry>();
  readonly #pending = new Set<NodeEntry>();
  readonly #outdated = new Heap<NodeEntry>((a, b) => a.order < b.order);
  readonly #counts: Counts = { scheduled: 0, misscheduled: 0, ready: 0, updated: 0, available: 0, rolling: 0 };
  #rollout: Rollout | undefined;
  #desired = 0;
  #nodesSeen = 0;

  constructor(set: DaemonSet, nodes: readonly Node[], pods: readonly Pod[]) {
    this.#set = set;
    this.#spec = daemonSpec(set);
    for (const node of nodes) this.putNode(node.metadata.name ?? '', node);
    for (const pod of pods) this.put(pod.metadata.name ?? '', pod);
  }

  /** How many nodes should run the daemon. */
  get desired(): number {
    return this.#desired;
  }

  hasRevision(hash: string): boolean {
    return !!this.#revisions.get(hash);
  }

  put(name: string, pod?: Pod): void {
    const old = this.#pods.get(name);
    if (old) this.#count(old, -1);
    this.#pods.delete(name);
    this.strays.delete(name);
    if (!pod) return;
    this.#count(pod, 1);
    this.#pods.set(name, pod);
    if (!bySelector(this.#set, pod)) this.strays.set(name, pod);
  }

  putNode(name: string, node?: Node): void {
    const entry = this.#reopen(name);
    if (entry.fit === 'run') this.#desired--;
    if (!entry.fit) entry.order = ++this.#nodesSeen;
    entry.fit = node && fitOf(this.#spec, node);
    if (entry.fit === 'run') this.#desired++;
  }

  /** It holds until the next change. */
  survey(rollout: Rollout, now: number): Survey {
    const isSame = this.#rollout?.hash === rollout.hash && this.#rollout.surges === rollout.surges;
    this.#rollout = rollout;
    for (const { name } of isSame ? this.#warming.takeDue(now) : this.#entries.values()) this.#reopen(name);
    for (const entry of this.#changed) {
      if (entry.fit || entry.pods.size > 0) this.#record(entry, planNode(rollout, entry.fit, [...entry.pods], now));
      else this.#entries.delete(entry.name);
    }
    this.#changed.clear();
    return {
      counts: this.#counts,
      nextAt: this.#warming.next,
      pending: () => described([...this.#pending].sort((a, b) => a.order - b.order)),
      outdated: (count) => described(this.#outdated.leading(count)),
    };
  }

  #count(pod: Pod, sign: 1 | -1): void {
    const hash = pod.metadata.labels?.[REVISION_HASH] ?? '';
    this.#revisions.set(hash, (this.#revisions.get(hash) ?? 0) + sign);
    const { pods } = this.#reopen(targetOf(pod) ?? '');
    if (sign > 0) pods.add(pod);
    else pods.delete(pod);
  }

  #record(entry: NodeEntry, nodePlan: NodePlan): void {
    entry.nodePlan = nodePlan;
    for (const count of COUNTS) this.#counts[count] += nodePlan.counts[count];
    if (nodePlan.create || nodePlan.delete.length + nodePlan.ended.length > 0) this.#pending.add(entry);
    if (nodePlan.outdated) this.#outdated.add(entry);
    if (nodePlan.nextAt < Infinity) this.#warming.set(entry, nodePlan.nextAt);
  }

  /** Withdraws what was recorded of a node, which the next survey will plan again. */
  #reopen(name: string): NodeEntry {
    const entry = this.#entries.get(name) ?? { name, order: 0, pods: new Set() };
    this.#entries.set(name, entry);
    this.#changed.add(entry);
    for (const count of COUNTS) this.#counts[count] -= entry.nodePlan?.counts[count] ?? 0;
    entry.nodePlan = undefined;
    this.#pending.delete(entry);
    this.#outdated.delete(entry);
    this.#warming.delete(entry);
    return entry;
  }
}
