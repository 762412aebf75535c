import type { ReplicaSet } from '../../../api/generated/apps-v1.ts';
import type { Pod, ReplicationController } from '../../../api/generated/core-v1.ts';
import { hasLabels } from '../../../api/label-selector.ts';
import { deepEqual } from '../../../base/json.ts';
import { isPodActive, isPodReady, isPodTerminal } from '../../../rules/pod-status.ts';
import type { PodTracker } from '../pod-trackers.ts';
import { Readiness } from '../readiness.ts';
import { DeletionQueue } from './deletion-queue.ts';

/** The two kinds differ only in the form of their selectors. */
export type Replicator = ReplicaSet | ReplicationController;

/** The sets that have the same controller. */
export interface Siblings {
  uids: readonly (string | undefined)[];
  /** How many active pods they have on the node. */
  countOn(nodeName: string): number;
}

/** The number of replicas is not among them, since each step of a rollout changes it. */
export const termsOf = ({ spec }: Replicator): unknown => [
  spec.selector,
  spec.minReadySeconds,
  spec.template?.metadata.labels,
];

/** The active pods of a ReplicaSet. */
export class ReplicaPodTracker implements PodTracker {
  /** By name: those that its selector no longer matches. They count for nothing. */
  readonly strays = new Map<string, Pod>();
  /** The names of those that are being deleted and have not ended. */
  readonly terminating = new Set<string>();
  readonly readiness: Readiness;
  readonly #labels: Record<string, string> | undefined;
  readonly #selects: (pod: Pod) => boolean;
  readonly #pods = new Map<string, Pod>();
  #fullyLabeled = 0;
  /** Made when the set first shrinks. */
  #deletion: { queue: DeletionQueue; siblings: Siblings['uids'] } | undefined;

  constructor({ spec }: Replicator, pods: readonly Pod[], selects: (pod: Pod) => boolean) {
    this.readiness = new Readiness(spec.minReadySeconds);
    this.#labels = spec.template?.metadata.labels;
    this.#selects = selects;
    for (const pod of pods) this.put(pod.metadata.name ?? '', pod);
  }

  get size(): number {
    return this.#pods.size;
  }

  get fullyLabeled(): number {
    return this.#fullyLabeled;
  }

  put(name: string, pod?: Pod): void {
    const old = this.#pods.get(name);
    if (old) this.#count(old, -1);
    this.#pods.delete(name);
    this.strays.delete(name);
    if (pod?.metadata.deletionTimestamp && !isPodTerminal(pod) && this.#selects(pod)) this.terminating.add(name);
    else this.terminating.delete(name);
    if (!pod || !isPodActive(pod)) return;
    const isMember = this.#selects(pod);
    (isMember ? this.#pods : this.strays).set(name, pod);
    if (isMember) this.#count(pod, 1);
  }

  /** The pods that it and its siblings have on the node have changed. */
  recount(nodeName: string): void {
    this.#deletion?.queue.recount(nodeName);
  }

  /** The `count` pods that would be missed least, in that order. */
  leastMissed(count: number, { uids, countOn }: Siblings, now: number): Pod[] {
    if (!this.#deletion || !deepEqual(this.#deletion.siblings, uids))
      this.#deletion = { queue: new DeletionQueue(this.#pods.values(), countOn), siblings: uids };
    return this.#deletion.queue.first(count, now);
  }

  #count(pod: Pod, sign: 1 | -1): void {
    if (hasLabels(this.#labels, pod.metadata.labels)) this.#fullyLabeled += sign;
    if (isPodReady(pod)) this.readiness.count(pod, sign);
    if (sign > 0) this.#deletion?.queue.add(pod);
    else this.#deletion?.queue.delete(pod);
  }
}
