import type { ObjectReference, Pod, PodTemplateSpec } from '../../api/generated/core-v1.ts';
import { messageOf } from '../../base/log.ts';
import type { Collection } from '../../client/collection.ts';
import type { ControllerContext } from '../../client/controller.ts';
import { isNamespaceTerminating } from '../../client/work-queue.ts';
import { controllerReference } from '../../rules/ownership.ts';

const MAX_BATCH = 128;
/** The most pods that one pass makes or deletes, so that a change of mind is noticed. */
export const BURST = 500;

/** Batches double from `firstSize`, and the first that has a failure is the last. */
export async function inBatches<T>(
  { activity, signal }: ControllerContext,
  items: readonly T[],
  act: (item: T) => Promise<unknown>,
  firstSize = MAX_BATCH,
): Promise<void> {
  for (let done = 0, size = firstSize; done < items.length; done += size, size = Math.min(size * 2, MAX_BATCH)) {
    if (done > 0) await activity.turn();
    signal.throwIfAborted();
    // Every write must have ended before the next reconcile counts the pods.
    const results = await Promise.allSettled(items.slice(done, done + size).map(act));
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }
}

export function podFrom(owner: ObjectReference, { metadata, spec }: PodTemplateSpec): Pod {
  const { apiVersion = '', kind = '', name, namespace } = owner;
  const { labels, annotations, finalizers } = metadata;
  const ownerReferences = [controllerReference(apiVersion, kind, { metadata: owner })];
  return {
    metadata: { generateName: `${name}-`, namespace, labels, annotations, finalizers, ownerReferences },
    spec,
    status: {},
  };
}

/** Makes and deletes pods on behalf of an owner, which gets the Events. */
export interface PodControl {
  create(owner: ObjectReference, wanted: readonly Pod[]): Promise<void>;
  delete(owner: ObjectReference, pods: readonly Pod[]): Promise<void>;
}

export function podControl(context: ControllerContext, pods: Collection<Pod>): PodControl {
  const { events } = context;

  async function create(owner: ObjectReference, pod: Pod): Promise<void> {
    try {
      events.normal(owner, 'SuccessfulCreate', `Created pod: ${(await pods.create(pod)).metadata.name}`);
    } catch (error) {
      if (!isNamespaceTerminating(error)) events.warning(owner, 'FailedCreate', `Error creating: ${messageOf(error)}`);
      throw error;
    }
  }

  async function remove(owner: ObjectReference, pod: Pod): Promise<void> {
    try {
      if (await pods.delete(pod)) events.normal(owner, 'SuccessfulDelete', `Deleted pod: ${pod.metadata.name}`);
    } catch (error) {
      events.warning(owner, 'FailedDelete', `Error deleting: ${messageOf(error)}`);
      throw error;
    }
  }

  return {
    // Starting with one pod means that a template which is always refused costs one request.
    create: (owner, wanted) => inBatches(context, wanted, (pod) => create(owner, pod), 1),
    delete: (owner, doomed) => inBatches(context, doomed, (pod) => remove(owner, pod)),
  };
}
