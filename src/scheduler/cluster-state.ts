import type { ContainerPort, Node, Pod, PodSpec } from '../api/generated/core-v1.ts';
import { hostPortsOf } from '../rules/node-fit.ts';
import { type Amounts, addAmounts, amountsOf, podRequests } from '../rules/pod-requests.ts';

/** Scoring counts a container that requests nothing as this much, so that such pods spread too. */
const NOMINAL_REQUESTS = { cpu: '100m', memory: '200Mi' };

/** A pod, with what it takes from a node. */
export interface Demand {
  pod: Pod;
  spec: PodSpec;
  requests: Amounts;
  nominal: Amounts;
  hostPorts: ContainerPort[];
}

/** A node, with what its pods have taken. */
export interface Host {
  node: Node;
  allocatable: Amounts;
  requested: Amounts;
  nominal: Amounts;
  /** By uid. */
  pods: Map<string, Demand>;
}

type Usage = Pick<Host, 'requested' | 'nominal' | 'pods'>;

export function demandOf(pod: Pod): Demand {
  const { spec } = pod;
  const nominal = podRequests(spec, NOMINAL_REQUESTS);
  return { pod, spec, requests: podRequests(spec), nominal, hostPorts: hostPortsOf(spec) };
}

/** Running totals for each node, so that placing a pod never has to add up the others. */
export class ClusterState {
  readonly #hosts = new Map<string, Host>();
  /** Apart from the hosts, because pods can name a node before it exists and after it has gone. */
  readonly #usage = new Map<string, Usage>();
  readonly #placements = new Map<string, string>();
  #list: Host[] | undefined;

  get hosts(): readonly Host[] {
    this.#list ??= [...this.#hosts.values()];
    return this.#list;
  }

  setNode(name: string, node: Node | undefined): void {
    if (node) this.#hosts.set(name, { node, allocatable: amountsOf(node.status.allocatable), ...this.#usageOf(name) });
    else this.#hosts.delete(name);
    this.#list = undefined;
    this.#tidy(name);
  }

  /** The pod's entry, if it is bound or about to be. */
  placed({ metadata: { uid = '' } }: Pod): Demand | undefined {
    return this.#usage.get(this.#placements.get(uid) ?? '')?.pods.get(uid);
  }

  place(demand: Demand, nodeName: string): void {
    const { uid = '' } = demand.pod.metadata;
    this.remove(demand.pod);
    const usage = this.#usageOf(nodeName);
    addAmounts(usage.requested, demand.requests);
    addAmounts(usage.nominal, demand.nominal);
    usage.pods.set(uid, demand);
    this.#placements.set(uid, nodeName);
  }

  /** Returns whether the pod had a place. */
  remove(pod: Pod): boolean {
    const { uid = '' } = pod.metadata;
    const [demand, nodeName = ''] = [this.placed(pod), this.#placements.get(uid)];
    if (!demand) return false;
    const usage = this.#usageOf(nodeName);
    addAmounts(usage.requested, demand.requests, -1);
    addAmounts(usage.nominal, demand.nominal, -1);
    usage.pods.delete(uid);
    this.#placements.delete(uid);
    this.#tidy(nodeName);
    return true;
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
