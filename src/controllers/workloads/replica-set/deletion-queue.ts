import type { Pod } from '../../../api/generated/core-v1.ts';
import { Deadlines } from '../../../base/deadlines.ts';
import { Heap } from '../../../base/heap.ts';
import { compareRanks, type Ranked, rank, rankHoldsUntil } from '../deletion-order.ts';

/** Keeps pods in deletion order. Only those that have changed, aged, or seen their node change are ranked again. */
export class DeletionQueue {
  readonly #crowdingOf: (nodeName: string) => number;
  readonly #heap = new Heap<Ranked>((a, b) => compareRanks(a, b) < 0);
  readonly #ranks = new Map<Pod, Ranked>();
  readonly #unranked = new Set<Pod>();
  readonly #expiries = new Deadlines<Pod>();
  readonly #nodes = new Map<string, { pods: Set<Pod>; crowding: number }>();
  readonly #changedNodes = new Set<string>();

  /** `crowdingOf` counts the active pods that the whole workload has on a node. */
  constructor(pods: Iterable<Pod>, crowdingOf: (nodeName: string) => number) {
    this.#crowdingOf = crowdingOf;
    for (const pod of pods) this.add(pod);
  }

  add(pod: Pod): void {
    const { nodeName } = pod.spec;
    this.#unranked.add(pod);
    if (!nodeName) return;
    const node = this.#nodes.get(nodeName) ?? { pods: new Set(), crowding: 0 };
    this.#nodes.set(nodeName, node);
    node.pods.add(pod);
    this.#changedNodes.add(nodeName);
  }

  delete(pod: Pod): void {
    const { nodeName = '' } = pod.spec;
    this.#unrank(pod);
    this.#unranked.delete(pod);
    const pods = this.#nodes.get(nodeName)?.pods;
    if (!pods?.delete(pod) || pods.size > 0) return;
    this.#nodes.delete(nodeName);
    this.#changedNodes.delete(nodeName);
  }

  /** The node's crowding may have changed. */
  recount(nodeName: string): void {
    if (this.#nodes.has(nodeName)) this.#changedNodes.add(nodeName);
  }

  /** The `count` pods that would be missed least, in that order. */
  first(count: number, now: number): Pod[] {
    for (const name of this.#changedNodes) {
      const node = this.#nodes.get(name);
      const crowding = this.#crowdingOf(name);
      if (!node || node.crowding === crowding) continue;
      node.crowding = crowding;
      for (const pod of node.pods) this.#unranked.add(pod);
    }
    this.#changedNodes.clear();
    for (const pod of this.#expiries.takeDue(now)) this.#unranked.add(pod);
    for (const pod of this.#unranked) {
      this.#unrank(pod);
      // Pods without a node all go before the rest, so how many there are decides nothing.
      const ranked = rank(pod, this.#nodes.get(pod.spec.nodeName ?? '')?.crowding ?? 0, now);
      this.#ranks.set(pod, ranked);
      this.#heap.add(ranked);
      this.#expiries.set(pod, rankHoldsUntil(pod, now));
    }
    this.#unranked.clear();
    return this.#heap.leading(count).map(({ pod }) => pod);
  }

  #unrank(pod: Pod): void {
    const ranked = this.#ranks.get(pod);
    if (ranked) this.#heap.delete(ranked);
    this.#ranks.delete(pod);
    this.#expiries.delete(pod);
  }
}
