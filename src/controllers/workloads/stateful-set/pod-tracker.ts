import type { StatefulSet } from '../../../api/generated/apps-v1.ts';
import type { Pod } from '../../../api/generated/core-v1.ts';
import { availableAt, isPodReady } from '../../../rules/pod-status.ts';
import { REVISION_HASH } from '../history.ts';
import type { PodTracker } from '../pod-trackers.ts';
import { Readiness } from '../readiness.ts';
import { firstOrdinal, isWanted, mountsItsClaims, ordinalOf } from './members.ts';

export const revisionOf = ({ metadata }: Pod): string | undefined => metadata.labels?.[REVISION_HASH];

export const isTerminating = (pod: Pod): boolean => pod.metadata.deletionTimestamp !== undefined;

const isUp = (pod: Pod): boolean => pod.status.phase === 'Running' && isPodReady(pod);

const nameOf = ({ metadata }: Pod): string => metadata.name ?? '';

/**
 * The pods of one generation of a StatefulSet. A set acts on one pod at a time, so this is told of each change and
 * remembers which places are in order: otherwise each step of a rollout would read every pod.
 */
export class StatefulPodTracker implements PodTracker {
  readonly set: StatefulSet;
  readonly readiness: Readiness;
  /** By name: those that have changed since their labels and claims were last found right. */
  readonly unchecked = new Map<string, Pod>();
  readonly #pods = new Map<string, Pod>();
  /** By place among the replicas. `web-1` and `web-01` have the same. */
  readonly #places = new Map<number, Pod[]>();
  /** Each place below the frontier is in order, unless it is doubted. */
  readonly #doubted = new Set<number>();
  #frontier = 0;
  /** Each place above this has a sound pod of the revision. */
  #rolled = { revision: '', above: Infinity };
  readonly #condemned = new Map<string, Pod>();
  /** Their names, with the highest ordinal last. Some may have gone. */
  #condemnedOrder: string[] | undefined;
  readonly #revisions = new Map<string | undefined, { all: number; staying: number }>();

  constructor(set: StatefulSet, pods: readonly Pod[]) {
    this.set = set;
    this.readiness = new Readiness(set.spec.minReadySeconds);
    for (const pod of pods) this.put(nameOf(pod), pod);
  }

  get size(): number {
    return this.#pods.size;
  }

  put(name: string, pod?: Pod): void {
    const old = this.#pods.get(name);
    if (old) this.#count(old, -1);
    if (pod) this.#count(pod, 1);
    const subject = pod ?? old;
    if (!subject) return;
    const isCondemned = !isWanted(this.set, subject);
    for (const map of [this.#pods, this.unchecked, ...(isCondemned ? [this.#condemned] : [])]) {
      if (pod) map.set(name, pod);
      else map.delete(name);
    }
    if (!isCondemned) this.#place(subject, pod);
    else if (!old) this.#condemnedOrder = undefined;
  }

  recheck(name: string): void {
    const pod = this.#pods.get(name);
    if (pod) this.unchecked.set(name, pod);
  }

  at(place: number): Pod | undefined {
    return this.#places.get(place)?.at(-1);
  }

  isSound(pod: Pod | undefined, now: number): boolean {
    return !!pod && isUp(pod) && availableAt(pod, this.set.spec.minReadySeconds) <= now && !isTerminating(pod);
  }

  /** From the lowest, the places that lack a sound pod with its claims. */
  *unsettledPlaces(now: number): Generator<number> {
    const isSettled = (pod: Pod | undefined): boolean =>
      !!pod && this.isSound(pod, now) && mountsItsClaims(this.set, pod);
    for (const place of [...this.#doubted].sort((a, b) => a - b)) {
      if (isSettled(this.at(place))) this.#doubted.delete(place);
      else yield place;
    }
    while (this.#frontier < (this.set.spec.replicas ?? 1)) {
      const place = this.#frontier++;
      if (isSettled(this.at(place))) continue;
      this.#doubted.add(place);
      yield place;
    }
  }

  /** The highest place that lacks a sound pod of the revision, or -1. */
  nextToRoll(revision: string, now: number): number {
    const isRolled = (pod: Pod | undefined): boolean => !!pod && revisionOf(pod) === revision && this.isSound(pod, now);
    const known = this.#rolled.revision === revision ? this.#rolled.above : Infinity;
    let above = Math.min(known, (this.set.spec.replicas ?? 1) - 1);
    while (isRolled(this.at(above))) above--;
    this.#rolled = { revision, above };
    return above;
  }

  /** The pods that are not wanted, from the highest ordinal. */
  *condemned(): Generator<Pod> {
    const ordinal = (pod: Pod): number => ordinalOf(this.set, pod) ?? 0;
    this.#condemnedOrder ??= [...this.#condemned.values()].sort((a, b) => ordinal(a) - ordinal(b)).map(nameOf);
    const names = this.#condemnedOrder;
    for (let index = names.length - 1; index >= 0; index--) {
      const pod = this.#condemned.get(names[index] ?? '');
      if (pod) yield pod;
      else if (index === names.length - 1) names.pop();
    }
  }

  /** How many pods have the revision, and how many of those are not being deleted. */
  countOf(revision: string | undefined): { all: number; staying: number } {
    return this.#revisions.get(revision) ?? { all: 0, staying: 0 };
  }

  #count(pod: Pod, sign: 1 | -1): void {
    const { all, staying } = this.countOf(revisionOf(pod));
    this.#revisions.set(revisionOf(pod), { all: all + sign, staying: staying + (isTerminating(pod) ? 0 : sign) });
    if (isUp(pod)) this.readiness.count(pod, sign);
  }

  #place(subject: Pod, current: Pod | undefined): void {
    const place = (ordinalOf(this.set, subject) ?? 0) - firstOrdinal(this.set);
    const others = this.#places.get(place)?.filter((other) => nameOf(other) !== nameOf(subject)) ?? [];
    this.#places.set(place, current ? [...others, current] : others);
    if (place < this.#frontier) this.#doubted.add(place);
    this.#rolled.above = Math.max(this.#rolled.above, place);
  }
}
