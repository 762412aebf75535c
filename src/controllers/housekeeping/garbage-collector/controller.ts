import type { OwnerReference } from '../../../api/generated/meta-v1.ts';
import { type KubeObject, keyOf } from '../../../api/object.ts';
import { deepEqual } from '../../../base/json.ts';
import type { Change } from '../../../client/cache.ts';
import type { Controller, ControllerContext, Enqueue, Outcome } from '../../../client/controller.ts';
import { byOwner } from '../../../client/indexes.ts';
import { ownersExcept } from '../../../rules/ownership.ts';
import { EveryKind, kindId, type WatchedKind } from '../every-kind.ts';
import { FOREGROUND, isFinalizing, ORPHAN, type OwnerState, ownerState, plan } from './plan.ts';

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

  constructor(context: ControllerContext) {
    this.#context = context;
    this.kinds = new EveryKind(context);
  }

  notice(kind: WatchedKind, { object, old, current }: Change<KubeObject>, enqueue: Enqueue): void {
    const ownersChanged = !deepEqual(old?.metadata.ownerReferences, current?.metadata.ownerReferences);
    const finalizing = isFinalizing(object, ORPHAN) || isFinalizing(object, FOREGROUND);
    if (current && (ownersChanged || finalizing)) enqueue(itemKey({ kind, object }));
    if (!current || (isFinalizing(current, FOREGROUND) && !(old && isFinalizing(old, FOREGROUND)))) {
      for (const dependent of this.#dependentsOf(object)) enqueue(itemKey(dependent));
    }
    for (const reference of (ownersChanged && old?.metadata.ownerReferences) || []) {
      const owner = this.#cachedOwner(reference, object);
      if (owner && isFinalizing(owner.object, FOREGROUND)) enqueue(itemKey(owner));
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

  #cachedOwner(reference: OwnerReference, { metadata }: KubeObject): Item | undefined {
    const kind = this.kinds.get(kindId(reference));
    const namespace = kind?.served.namespaced ? metadata.namespace : undefined;
    const object = kind?.objects.cache.get(keyOf({ namespace, name: reference.name }));
    return kind && object?.metadata.uid === reference.uid ? { kind, object } : undefined;
  }

  /** Undefined if there is no way to tell. */
  async #stateOf(reference: OwnerReference, { kind, object }: Item): Promise<OwnerState | undefined> {
    if (ownerState(reference, this.#cachedOwner(reference, object)?.object) === 'present') return 'present';
    const ownerKind = this.kinds.get(kindId(reference));
    if (!ownerKind) return undefined;
    const { namespace = '' } = object.metadata;
    if (ownerKind.served.namespaced && !namespace) {
      const { apiVersion, kind: kindName, name, uid } = reference;
      const owner = `[${apiVersion}/${kindName}, namespace: , name: ${name}, uid: ${uid}]`;
      const message = `ownerRef ${owner} does not exist in namespace ""`;
      this.#context.events.warning(kind.objects.reference(object), 'OwnerRefInvalidNamespace', message);
      return 'present';
    }
    // Only the server can say that an owner is gone: the cache may not have seen it yet.
    const where = { name: reference.name, namespace: ownerKind.served.namespaced ? namespace : undefined };
    return ownerState(reference, await ownerKind.objects.api.find(where));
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
    const { uid } = owner.object.metadata;
    const blocked = [...this.kinds.all()].some(({ objects }) => objects.cache.has(byBlockedOwner, uid));
    if (!blocked) await this.#release(owner, FOREGROUND);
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
