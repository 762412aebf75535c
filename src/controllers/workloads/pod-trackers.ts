import type { Pod } from '../../api/generated/core-v1.ts';
import type { KubeObject } from '../../api/object.ts';
import { deepEqual } from '../../base/json.ts';
import type { Collection } from '../../client/collection.ts';
import { on, type Trigger } from '../../client/controller.ts';
import { controllerOf } from '../../rules/ownership.ts';

/** What a controller knows of one owner's pods. It is told of each change, so that no step of a rollout reads them all. */
export interface PodTracker {
  /** Without a pod, the owner no longer has one of that name. */
  put(name: string, pod?: Pod): void;
}

export interface TrackerKind<Owner, R> {
  /** A tracker of the pods that the owner has now. */
  make(owner: Owner): R;
  /** What a tracker assumes of its owner. A change to it calls for a new one. */
  termsOf(owner: Owner): unknown;
}

/** Keeps a tracker for each owner up to date. */
export class PodTrackers<Owner extends KubeObject, R extends PodTracker> {
  /** They only take notes, and queue nothing. */
  readonly triggers: Trigger[];
  readonly #kind: TrackerKind<Owner, R>;
  /** By the owner's uid. */
  readonly #kept = new Map<string | undefined, { tracker: R; terms: unknown; namespace?: string }>();

  constructor(owners: Collection<Owner>, pods: Collection<Pod>, kind: TrackerKind<Owner, R>) {
    this.#kind = kind;
    this.triggers = [
      on(owners, ({ object, current }) => {
        if (!current) this.#kept.delete(object.metadata.uid);
        return [];
      }),
      on(pods, ({ object: { metadata }, old, current }) => {
        const after = this.holding(current);
        const before = this.holding(old);
        if (before !== after) before?.put(metadata.name ?? '');
        after?.put(metadata.name ?? '', current);
        return [];
      }),
    ];
  }

  /** The owner must be the one that the cache has now, or its tracker might never be dropped. */
  of(owner: Owner): R {
    const { uid, namespace } = owner.metadata;
    const terms = this.#kind.termsOf(owner);
    const kept = this.#kept.get(uid);
    if (kept && deepEqual(kept.terms, terms)) return kept.tracker;
    const tracker = this.#kind.make(owner);
    this.#kept.set(uid, { tracker, terms, namespace });
    return tracker;
  }

  /** The owner's tracker, if it has one yet. */
  find({ metadata }: Owner): R | undefined {
    return this.#kept.get(metadata.uid)?.tracker;
  }

  holding(pod: Pod | undefined): R | undefined {
    const kept = pod && this.#kept.get(controllerOf(pod)?.uid);
    return kept?.namespace === pod?.metadata.namespace ? kept?.tracker : undefined;
  }
}
