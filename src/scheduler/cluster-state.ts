import type { Node, Pod } from '../api/generated/core-v1.ts';
import { type Amounts, addAmounts, amountsOf } from '../rules/pod-requests.ts';
import type { PodInfo, Term } from './pod-info.ts';

/** Each counter costs a little at every placement, so only the latest are kept up. */
const MAX_COUNTERS = 32;

/** A node, with what its pods have taken. */
export interface NodeInfo {
  name: string;
  node: Node;
  allocatable: Amounts;
  requested: Amounts;
  nominal: Amounts;
  /** By uid. */
  pods: Map<string, PodInfo>;
}

/** A number of pods for each node that has any, by name. */
export type Counts = ReadonlyMap<string, number>;

type Usage = Pick<NodeInfo, 'requested' | 'nominal' | 'pods'>;

function count(counts: Map<string, number>, nodeName: string, sign: number): void {
  const total = (counts.get(nodeName) ?? 0) + sign;
  if (total === 0) counts.delete(nodeName);
  else counts.set(nodeName, total);
}

/** Running totals for each node, so that placing a pod never has to add up the others. */
export class ClusterState {
  readonly #nodeInfos = new Map<string, NodeInfo>();
  /** Apart from the hosts, because pods can name a node before it exists and after it has gone. */
  readonly #usage = new Map<string, Usage>();
  readonly #placements = new Map<string, string>();
  readonly #counters = new Map<string, { matches(pod: Pod): boolean; counts: Map<string, number> }>();
  readonly #terms = new Map<string, { term: Term; counts: Map<string, number> }>();
  #list: NodeInfo[] | undefined;

  get nodeInfos(): readonly NodeInfo[] {
    this.#list ??= [...this.#nodeInfos.values()];
    return this.#list;
  }

  /** The distinct affinity terms of the pods that are placed, and where those pods are. */
  get terms(): { term: Term; counts: Counts }[] {
    return [...this.#terms.values()];
  }

  nodeInfo(name = ''): NodeInfo | undefined {
    return this.#nodeInfos.get(name);
  }

  setNode(name: string, node: Node | undefined): void {
    if (node)
      this.#nodeInfos.set(name, {
        name,
        node,
        allocatable: amountsOf(node.status.allocatable),
        ...this.#usageOf(name),
      });
    else this.#nodeInfos.delete(name);
    this.#list = undefined;
    this.#tidy(name);
  }

  /** Where the pods that match are. Equal keys must mean equal tests. */
  countPods(key: string, matches: (pod: Pod) => boolean): Counts {
    let counter = this.#counters.get(key);
    if (!counter) {
      counter = { matches, counts: new Map() };
      for (const [name, { pods }] of this.#usage) {
        for (const { pod } of pods.values()) if (matches(pod)) count(counter.counts, name, 1);
      }
    }
    this.#counters.delete(key);
    this.#counters.set(key, counter);
    if (this.#counters.size > MAX_COUNTERS) this.#counters.delete(this.#counters.keys().next().value ?? '');
    return counter.counts;
  }

  /** The pod's entry, if it is bound or about to be. */
  placed({ metadata: { uid = '' } }: Pod): PodInfo | undefined {
    return this.#usage.get(this.#placements.get(uid) ?? '')?.pods.get(uid);
  }

  place(podInfo: PodInfo, nodeName: string): void {
    const { uid = '' } = podInfo.pod.metadata;
    this.remove(podInfo.pod);
    this.#account(podInfo, nodeName, 1).pods.set(uid, podInfo);
    this.#placements.set(uid, nodeName);
  }

  /** Returns whether the pod had a place. */
  remove(pod: Pod): boolean {
    const { uid = '' } = pod.metadata;
    const podInfo = this.placed(pod);
    const nodeName = this.#placements.get(uid) ?? '';
    if (!podInfo) return false;
    this.#account(podInfo, nodeName, -1).pods.delete(uid);
    this.#placements.delete(uid);
    this.#tidy(nodeName);
    return true;
  }

  #account(podInfo: PodInfo, nodeName: string, sign: number): Usage {
    const usage = this.#usageOf(nodeName);
    addAmounts(usage.requested, podInfo.requests, sign);
    addAmounts(usage.nominal, podInfo.nominal, sign);
    for (const { matches, counts } of this.#counters.values()) if (matches(podInfo.pod)) count(counts, nodeName, sign);
    for (const term of podInfo.terms) {
      const entry = this.#terms.get(term.key) ?? { term, counts: new Map() };
      count(entry.counts, nodeName, sign);
      if (entry.counts.size > 0) this.#terms.set(term.key, entry);
      else this.#terms.delete(term.key);
    }
    return usage;
  }

  #usageOf(name: string): Usage {
    const usage = this.#usage.get(name) ?? { requested: new Map(), nominal: new Map(), pods: new Map() };
    this.#usage.set(name, usage);
    return usage;
  }

  #tidy(name: string): void {
    if (!this.#nodeInfos.has(name) && this.#usage.get(name)?.pods.size === 0) this.#usage.delete(name);
  }
}
