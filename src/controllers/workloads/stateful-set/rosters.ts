import type { StatefulSet } from '../../../api/generated/apps-v1.ts';
import type { PersistentVolumeClaim, Pod } from '../../../api/generated/core-v1.ts';
import { keyOf } from '../../../api/object.ts';
import type { Collection } from '../../../client/collection.ts';
import { on, type Trigger } from '../../../client/controller.ts';
import { controllerOf } from '../../../rules/ownership.ts';
import { claimKeysOf } from '../../../rules/volumes.ts';
import type { Dependents } from '../dependents.ts';
import { Roster } from './roster.ts';

/** Keeps a roster for each StatefulSet up to date. */
export class Rosters {
  /** They only take notes, and queue nothing. */
  readonly triggers: Trigger[];
  readonly #dependents: Dependents<StatefulSet, Pod>;
  /** By the set's uid. */
  readonly #rosters = new Map<string | undefined, Roster>();

  constructor(
    sets: Collection<StatefulSet>,
    pods: Collection<Pod>,
    claims: Collection<PersistentVolumeClaim>,
    dependents: Dependents<StatefulSet, Pod>,
  ) {
    this.#dependents = dependents;
    this.triggers = [
      on(sets, ({ object, current }) => {
        if (!current) this.#rosters.delete(object.metadata.uid);
        return [];
      }),
      on(pods, ({ object: { metadata }, old, current }) => {
        const after = this.#holding(current);
        const before = this.#holding(old);
        if (before !== after) before?.put(metadata.name ?? '');
        after?.put(metadata.name ?? '', current);
        return [];
      }),
      on(claims, ({ object }) => {
        for (const pod of pods.cache.by(claimKeysOf, keyOf(object.metadata)))
          this.#holding(pod)?.recheck(pod.metadata.name ?? '');
        return [];
      }),
    ];
  }

  of(set: StatefulSet): Roster {
    const { uid, generation } = set.metadata;
    const kept = this.#rosters.get(uid);
    if (kept && kept.set.metadata.generation === generation) return kept;
    const roster = new Roster(set, this.#dependents.of(set));
    this.#rosters.set(uid, roster);
    return roster;
  }

  #holding(pod: Pod | undefined): Roster | undefined {
    const roster = pod && this.#rosters.get(controllerOf(pod)?.uid);
    return roster?.set.metadata.namespace === pod?.metadata.namespace ? roster : undefined;
  }
}
