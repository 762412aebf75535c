import type { LabelSelector, ObjectMeta } from '../../api/generated/meta-v1.ts';
import { matchesSelector } from '../../api/label-selector.ts';
import { type KubeObject, keyOf } from '../../api/object.ts';
import { conflict } from '../../api/status.ts';
import { deepEqual } from '../../base/json.ts';
import type { Change } from '../../client/cache.ts';
import type { Collection } from '../../client/collection.ts';
import { byNamespace, byOwner, orphansByNamespace } from '../../client/indexes.ts';
import { controllerOf, controllerReference, isControlledBy, ownersExcept } from '../../rules/ownership.ts';

export interface Tie<Owner, T> {
  selects(owner: Owner, object: T): boolean;
  /** What else an adoption changes in an object's metadata. */
  onAdoption?(object: T): Partial<ObjectMeta>;
}

export const bySelector = (
  { spec }: { spec: { selector?: LabelSelector | null } },
  { metadata }: KubeObject,
): boolean => matchesSelector(spec.selector, metadata.labels);

/** The tie between a kind that controls objects by a label selector, and the kind that it controls. */
export class Dependents<Owner extends KubeObject, T extends KubeObject> {
  readonly #owners: Collection<Owner>;
  readonly #objects: Collection<T>;
  readonly #tie: Tie<Owner, T>;

  constructor(owners: Collection<Owner>, objects: Collection<T>, tie: NoInfer<Tie<Owner, T>>) {
    this.#tie = tie;
    this.#owners = owners;
    this.#objects = objects;
  }

  /** The keys of the owners that a change concerns: its controllers before and after, or those that may adopt it. */
  concerned({ old, current }: Change<T>): string[] {
    const owners = [old && this.ownerOf(old), current && this.ownerOf(current)];
    if (current && !controllerOf(current)) {
      const newlyFree = !old || controllerOf(old) || !deepEqual(old.metadata.labels, current.metadata.labels);
      const neighbours = newlyFree ? this.#owners.cache.by(byNamespace, current.metadata.namespace) : [];
      owners.push(...neighbours.filter((owner) => this.#tie.selects(owner, current)));
    }
    return owners.flatMap((owner) => (owner ? keyOf(owner.metadata) : []));
  }

  ownerOf(object: T): Owner | undefined {
    const reference = controllerOf(object);
    const owner = reference && this.#owners.cache.get(keyOf({ ...reference, namespace: object.metadata.namespace }));
    return owner?.metadata.uid === reference?.uid ? owner : undefined;
  }

  /** What the owner controls now. */
  of(owner: Owner): T[] {
    const { uid, namespace } = owner.metadata;
    const owned = this.#objects.cache.by(byOwner, uid);
    return owned.filter((object) => object.metadata.namespace === namespace && isControlledBy(object, owner));
  }

  /** Adopts the orphans that the owner selects, releases what it no longer does, and returns what it then controls. */
  async claim(owner: Owner, matters: (object: T) => boolean = () => true): Promise<T[]> {
    const { uid, deletionTimestamp } = owner.metadata;
    const { selects, onAdoption } = this.#tie;
    const owned = this.of(owner).filter(matters);
    if (deletionTimestamp) return owned.filter((object) => selects(owner, object));

    const strays = owned.filter((object) => !selects(owner, object));
    const orphans = this.#orphansFor(owner).filter(matters);
    if (strays.length + orphans.length === 0) return owned;

    if (orphans.length > 0) await this.#confirmAlive(owner);
    const reference = controllerReference(this.#owners.cache.apiVersion, this.#owners.cache.kind, owner);
    for (const object of strays)
      await this.#objects.patchMetadata(object, { ownerReferences: ownersExcept(object, uid) });
    for (const object of orphans) {
      const ownerReferences = [reference, ...ownersExcept(object, uid)];
      await this.#objects.patchMetadata(object, { ...onAdoption?.(object), ownerReferences });
    }
    return this.of(owner).filter(matters);
  }

  /** As `claim`, for a caller that knows which of the owner's objects have changed, and so need not read the rest. */
  async claimAfter(owner: Owner, changed: readonly T[], matters: (object: T) => boolean = () => true): Promise<void> {
    const hasStrays = changed.some((object) => !this.#tie.selects(owner, object));
    if (hasStrays || this.#orphansFor(owner).some(matters)) await this.claim(owner, matters);
  }

  #orphansFor(owner: Owner): T[] {
    return this.#objects.cache
      .by(orphansByNamespace, owner.metadata.namespace)
      .filter((object) => this.#tie.selects(owner, object) && !object.metadata.deletionTimestamp);
  }

  /** The cache may not yet show a deletion, and adopting what that has just orphaned would get it collected. */
  async #confirmAlive({ metadata }: Owner): Promise<void> {
    const live = await this.#owners.api.get(metadata);
    if (live.metadata.uid === metadata.uid && !live.metadata.deletionTimestamp) return;
    throw conflict({ group: '', plural: this.#owners.cache.kind }, metadata.name ?? '', 'it has just been deleted');
  }
}
