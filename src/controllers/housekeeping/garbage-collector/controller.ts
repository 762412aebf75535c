import type { OwnerReference } from '../../../api/generated/meta-v1.ts';
import { type KubeObject, keyOf } from '../../../api/object.ts';
import { deepEqual } from '../../../base/json.ts';
import type { Change } from '../../../client/cache.ts';
import type { Controller, ControllerContext, Enqueue, Outcome } from '../../../client/controller.ts';
import { byOwner } from '../../../client/indexes.ts';
import { ownersExcept } from '../../../rules/ownership.ts';
import { EveryKind, type WatchedKind } from '../every-kind.ts';
import { Owners } from './owners.ts';
import { FOREGROUND, isFinalizing, ORPHAN, type OwnerState, plan } from './plan.ts';

/** How soon to look again at an object whose owner is of a kind that is not served. */
const UNKNOWN_KIND_RETRY_MS = 30_000;

interface Item {
  kind: WatchedKind;
  object: KubeObject;
}

const itemKey = ({ kind, object }: Item): string => `${kind.id} ${keyOf(object.metadata)}`;

/** By the uid of each owner whose deletion the object holds up. */
const byBlockedOwner = ({ metadata }: KubeObject): string[] =>
  metadata.ownerReferences?.filter((owner) => owner.blockOwnerDeletion).map(({ uid }) => uid) ?? [];

class Collector {
  readonly kinds: EveryKind;
  readonly #context: ControllerContext;
  readonly #owners: Owners;
  /** By uid, the keys of the owners that wait for their dependents to go. */
  readonly #waiting = new Map<string | undefined, string>();
  #enqueue: Enqueue = () => {};

  constructor(context: ControllerContext) {
    this.#context = context;
    this.kinds = new EveryKind(context);
    this.#owners = new Owners(context, this.kinds);
  }

  notice(kind: WatchedKind, { object, old, current }: Change<KubeObject>, enqueue: Enqueue): void {
    this.#enqueue = enqueue;
    const { uid, namespace } = object.metadata;
    const isWaiting = current !== undefined && isFinalizing(current, FOREGROUND);
    const beginsToWait = isWaiting && !this.#waiting.has(uid);
    if (isWaiting) this.#waiting.set(uid, itemKey({ kind, object }));
    else this.#waiting.delete(uid);
    if (!current || beginsToWait) {
      const dependents = this.#dependentsOf(object);
      if (!current && dependents.length > 0) this.#owners.noteDeparture(kind, object);
      for (const dependent of dependents) enqueue(itemKey(dependent));
    }

    const before = old?.metadata.ownerReferences ?? [];
    const after = current?.metadata.ownerReferences ?? [];
    // As on upstream, a new dependent of an owner that already waits is left until that owner is next looked at.
    const isDoubtful = (reference: OwnerReference): boolean =>
      !before.some((each) => deepEqual(each, reference)) && !this.#owners.cachedState(reference, namespace);
    if (beginsToWait || (current && isFinalizing(current, ORPHAN)) || after.some(isDoubtful))
      enqueue(itemKey({ kind, object }));
    for (const reference of before) {
      const owner = this.#waiting.get(reference.uid);
      const isUnblocked = (): boolean =>
        !!reference.blockOwnerDeletion && !byBlockedOwner(object).includes(reference.uid);
      if (owner && (!current || isUnblocked())) enqueue(owner);
    }
  }

  async reconcile(key: string): Promise<Outcome> {
    const space = key.indexOf(' ');
    const kind = this.kinds.get(key.slice(0, space));
    const object = kind?.objects.cache.get(key.slice(space + 1));
    if (!kind || !object) return;
    if (isFinalizing(object, ORPHAN)) return this.#orphanDependents({ kind, object });
    if (isFinalizing(object, FOREGROUND)) return this.#awaitDependents({ kind, object });
    if (!object.metadata.deletionTimestamp) return this.#collect({ kind, object });
  }

  #dependentsOf({ metadata }: KubeObject): Item[] {
    return [...this.kinds.all()].flatMap((kind) =>
      kind.objects.cache.by(byOwner, metadata.uid).map((object) => ({ kind, object })),
    );
  }

  #stateOf(reference: OwnerReference, { kind, object }: Item): Promise<OwnerState | undefined> | OwnerState {
    const { namespace } = object.metadata;
    if (this.#owners.cachedState(reference, namespace) === 'present') return 'present';
    if (this.#owners.isElsewhere(reference, namespace)) {
      const { apiVersion, kind: kindName, name, uid } = reference;
      const owner = `[${apiVersion}/${kindName}, namespace: ${namespace ?? ''}, name: ${name}, uid: ${uid}]`;
      const message = `ownerRef ${owner} does not exist in namespace "${namespace ?? ''}"`;
      this.#context.events.warning(kind.objects.reference(object), 'OwnerRefInvalidNamespace', message);
    }
    return this.#owners.stateOf(reference, namespace);
  }

  async #collect(item: Item): Promise<Outcome> {
    const { kind, object } = item;
    const { ownerReferences = [], resourceVersion } = object.metadata;
    const states = await Promise.all(ownerReferences.map((reference) => this.#stateOf(reference, item)));
    if (!states.every((state) => state !== undefined)) return { requeueAfter: UNKNOWN_KIND_RETRY_MS };
    const dependents = states.includes('waiting') ? this.#dependentsOf(object) : [];
    const verdict = plan(object, states, dependents.length > 0);
    if (verdict.action === 'disown')
      await kind.objects.patchMetadata(object, { ownerReferences: verdict.ownerReferences });
    if (verdict.action !== 'delete') return;

    // A dependent that is itself waiting may be waiting for this object, in a cycle that would never end.
    if (byBlockedOwner(object).length > 0 && dependents.some((each) => isFinalizing(each.object, FOREGROUND))) {
      const unblocked = ownerReferences.map((reference) => ({ ...reference, blockOwnerDeletion: false }));
      await kind.objects.patchMetadata(object, { ownerReferences: unblocked });
      return;
    }
    // The version guards against an owner that was added or removed a moment ago.
    const { propagationPolicy } = verdict;
    await kind.objects.delete(object, { propagationPolicy, preconditions: { resourceVersion } });
  }

  async #orphanDependents(owner: Item): Promise<void> {
    for (const { kind, object: listed } of this.#dependentsOf(owner.object)) {
      await this.#context.activity.turn();
      const object = kind.objects.cache.get(keyOf(listed.metadata));
      if (!object) continue;
      await kind.objects.patchMetadata(object, { ownerReferences: ownersExcept(object, owner.object.metadata.uid) });
    }
    await this.#release(owner, ORPHAN);
  }

  async #awaitDependents(owner: Item): Promise<void> {
    const { uid = '' } = owner.object.metadata;
    const blockers = this.#dependentsOf(owner.object).filter(({ object }) => byBlockedOwner(object).includes(uid));
    if (blockers.length === 0) return this.#release(owner, FOREGROUND);
    for (const blocker of blockers) if (!blocker.object.metadata.deletionTimestamp) this.#enqueue(itemKey(blocker));
  }

  async #release({ kind, object }: Item, finalizer: string): Promise<void> {
    const finalizers = object.metadata.finalizers?.filter((each) => each !== finalizer);
    await kind.objects.patchMetadata(object, { finalizers });
  }
}

export const garbageCollector: Controller = {
  name: 'garbage-collector-controller',
  setUp(context) {
    const collector = new Collector(context);
    return {
      triggers: [collector.kinds.trigger((kind, change, enqueue) => collector.notice(kind, change, enqueue))],
      concurrency: 64,
      reconcile: (key) => collector.reconcile(key),
    };
  },
};
