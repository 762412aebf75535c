import type { Node, Pod } from '../api/generated/core-v1.ts';
import { type Amounts, addAmounts, amountsOf } from '../rules/pod-requests.ts';
import type { Demand, Term } from './demand.ts';

/** Each census costs a little at every placement, so only the latest are kept up. */
const MAX_CENSUSES = 32;

/** A node, with what its pods have taken. */
export interface Host {
  name: string;
  node: Node;
  allocatable: Amounts;
  requested: Amounts;
  nominal: Amounts;
  /** By uid. */
  pods: Map<string, Demand>;
}

/** A number of pods for each node that has any, by name. */
export type Counts = ReadonlyMap<string, number>;

type Usage = Pick<Host, 'requested' | 'nominal' | 'pods'>;

function count(counts: Map<string, number>, nodeName: string, sign: number): void {
  const total = (counts.get(nodeName) ?? 0) + sign;
  if (total === 0) counts.delete(nodeName);
  else counts.set(nodeName, total);
}

/** Running totals for each node, so that placing a pod never has to add up the others. */
export class ClusterState {
  readonly #hosts = new Map<string, Host>();
  /** Apart from the hosts, because pods can name a node before it exists and after it has gone. */
  readonly #usage = new Map<string, Usage>();
  readonly #placements = new Map<string, string>();
  readonly #censuses = new Map<string, { matches(pod: Pod): boolean; counts: Map<string, number> }>();
  readonly #terms = new Map<string, { term: Term; counts: Map<string, number> }>();
  #list: Host[] | undefined;

  get hosts(): readonly Host[] {
    this.#list ??= [...this.#hosts.values()];
    return this.#list;
  }

  /** The distinct affinity terms of the pods that are placed, and where those pods are. */
  get terms(): { term: Term; counts: Counts }[] {
    return [...this.#terms.values()];
  }

  host(name = ''): Host | undefined {
    return this.#hosts.get(name);
  }

  setNode(name: string, node: Node | undefined): void {
    if (node)
      this.#hosts.set(name, { name, node, allocatable: amountsOf(node.status.allocatable), ...this.#usageOf(name) });
    else this.#hosts.delete(name);
    this.#list = undefined;
    this.#tidy(name);
  }

  /** Where the pods that match are. Equal keys must mean equal tests. */
  census(key: string, matches: (pod: Pod) => boolean): Counts {
    let census = this.#censuses.get(key);
    if (!census) {
      census = { matches, counts: new Map() };
      for (const [name, { pods }] of this.#usage) {
        for (const { pod } of pods.values()) if (matches(pod)) count(census.counts, name, 1);
      }
    }
    this.#censuses.delete(key);
    this.#censuses.set(key, census);
    if (this.#censuses.size > MAX_CENSUSES) this.#censuses.delete(this.#censuses.keys().next().value ?? '');
    return census.counts;
  }

  /** The pod's entry, if it is bound or about to be. */
  placed({ metadata: { uid = '' } }: Pod): Demand | undefined {
    return this.#usage.get(this.#placements.get(uid) ?? '')?.pods.get(uid);
  }

  place(demand: Demand, nodeName: string): void {
    const { uid = '' } = demand.pod.metadata;
    this.remove(demand.pod);
    this.#account(demand, nodeName, 1).pods.set(uid, demand);
    this.#placements.set(uid, nodeName);
  }

  /** Returns whether the pod had a place. */
  remove(pod: Pod): boolean {
    const { uid = '' } = pod.metadata;
    const demand = this.placed(pod);
    const nodeName = this.#placements.get(uid) ?? '';
    if (!demand) return false;
    this.#account(demand, nodeName, -1).pods.delete(uid);
    this.#placements.delete(uid);
    this.#tidy(nodeName);
    return true;
  }

  #account(demand: Demand, nodeName: string, sign: number): Usage {
    const usage = this.#usageOf(nodeName);
    addAmounts(usage.requested, demand.requests, sign);
    addAmounts(usage.nominal, demand.nominal, sign);
    for (const { matches, counts } of this.#censuses.values()) if (matches(demand.pod)) count(counts, nodeName, sign);
    for (const term of demand.terms) {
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
    if (!this.#hosts.has(name) && this.#usage.get(name)?.pods.size === 0) this.#usage.delete(name);
  }
}
