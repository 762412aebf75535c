import type { ObjectReference, Pod, PodTemplateSpec } from '../../api/generated/core-v1.ts';
import { messageOf } from '../../base/log.ts';
import type { Collection } from '../../client/collection.ts';
import type { ControllerContext } from '../../client/controller.ts';
import { isNamespaceTerminating } from '../../client/work-queue.ts';
import { controllerReference } from '../../rules/ownership.ts';

const LARGEST_BATCH = 64;

/** Makes and deletes pods on behalf of an owner, which gets the Events. */
export interface PodControl {
  create(owner: ObjectReference, template: PodTemplateSpec, count: number): Promise<void>;
  delete(owner: ObjectReference, pods: readonly Pod[]): Promise<void>;
}

export function podControl({ events, activity, signal }: ControllerContext, pods: Collection<Pod>): PodControl {
  /** Batches double from `firstSize`, and the first that has a failure is the last. */
  async function inBatches<T>(items: readonly T[], firstSize: number, act: (item: T) => Promise<void>): Promise<void> {
    for (let done = 0, size = firstSize; done < items.length; done += size, size = Math.min(size * 2, LARGEST_BATCH)) {
      if (done > 0) await activity.turn();
      signal.throwIfAborted();
      // Every write must have ended before the next reconcile counts the pods.
      const results = await Promise.allSettled(items.slice(done, done + size).map(act));
      for (const result of results) if (result.status === 'rejected') throw result.reason;
    }
  }

  return {
    create(owner, { metadata: { labels, annotations, finalizers }, spec }, count) {
      const { apiVersion = '', kind = '', name, namespace } = owner;
      const ownerReferences = [controllerReference(apiVersion, kind, { metadata: owner })];
      const metadata = { generateName: `${name}-`, namespace, labels, annotations, finalizers, ownerReferences };
      // Starting with one pod means that a template which is always refused costs one request.
      return inBatches(new Array(count).fill({ metadata, spec }), 1, async (pod) => {
        try {
          events.normal(owner, 'SuccessfulCreate', `Created pod: ${(await pods.create(pod)).metadata.name}`);
        } catch (error) {
          if (isNamespaceTerminating(error)) throw error;
          events.warning(owner, 'FailedCreate', `Error creating: ${messageOf(error)}`);
          throw error;
        }
      });
    },
    delete: (owner, doomed) =>
      inBatches(doomed, LARGEST_BATCH, async (pod) => {
        try {
          if (await pods.delete(pod)) events.normal(owner, 'SuccessfulDelete', `Deleted pod: ${pod.metadata.name}`);
        } catch (error) {
          events.warning(owner, 'FailedDelete', `Error deleting: ${messageOf(error)}`);
          throw error;
        }
      }),
  };
}
