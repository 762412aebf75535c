import { type KubeObject, keyOf } from '../../../api/object.ts';
import { hasReason } from '../../../api/status.ts';
import { deepEqual } from '../../../base/json.ts';
import { messageOf } from '../../../base/log.ts';
import type { Client, ServedResource } from '../../../client/client.ts';
import { type Controller, on, type Trigger } from '../../../client/controller.ts';
import { byNamespace } from '../../../client/indexes.ts';
import { EveryKind, isWatchable, kindId } from '../every-kind.ts';
import { FOREGROUND, isFinalizing, ORPHAN } from '../garbage-collector/plan.ts';
import { deletionConditions, type RemainingContent } from './conditions.ts';

const FINALIZER = 'kubernetes';
/** While objects go one by one, the counts in the conditions are brought up to date this often. */
const RECOUNT_MS = 1000;

/** One that waits for the garbage collector is deleted again, in the background, which ends the wait. */
const isLeaving = (object: KubeObject): boolean =>
  !!object.metadata.deletionTimestamp && !isFinalizing(object, FOREGROUND) && !isFinalizing(object, ORPHAN);

async function sweep(client: Client, served: ServedResource, namespace: string): Promise<RemainingContent> {
  const api = client.resource(served.apiVersion, served.kind);
  const options = { propagationPolicy: 'Background' };
  try {
    if (!served.verbs.includes('list')) {
      if (served.verbs.includes('deletecollection')) await api.deleteCollection({ namespace }, options);
      return { served, objects: [] };
    }
    const { items } = await api.list({ namespace });
    if (items.every(isLeaving)) return { served, objects: items };
    if (served.verbs.includes('deletecollection')) await api.deleteCollection({ namespace }, options);
    else for (const { metadata } of items) await api.delete(metadata, options);
    return { served, objects: (await api.list({ namespace })).items };
  } catch (error) {
    // A backend may refuse what its discovery offers. Such a refusal is not about any one object.
    if (served.aggregated && hasReason(error, 'NotFound', 'MethodNotAllowed') && !error.status.details?.name)
      return { served, objects: [] };
    if (hasReason(error, 'NotFound', 'Conflict')) throw error;
    return { served, objects: [], error: messageOf(error) };
  }
}

/** Pods go first, so that none outlives the policies and secrets that confine it. */
async function sweepAll(
  client: Client,
  all: readonly ServedResource[],
  namespace: string,
): Promise<RemainingContent[]> {
  const kinds = all.filter(({ namespaced, verbs }) => namespaced && verbs.includes('delete'));
  const isPods = (served: ServedResource): boolean => kindId(served) === '/Pod';
  const sweepEach = async (some: ServedResource[]): Promise<RemainingContent[]> => {
    const results = await Promise.all(some.map((served) => sweep(client, served, namespace)));
    return results.filter(({ objects, error }) => error || objects.length > 0);
  };
  const pods = await sweepEach(kinds.filter(isPods));
  return pods.length > 0 ? pods : sweepEach(kinds.filter((served) => !isPods(served)));
}

export const namespaceController: Controller = {
  name: 'namespace-controller',
  setUp(context) {
    const { collection, client, clock } = context;
    const namespaces = collection('v1', 'Namespace');
    const contents = new EveryKind(context).trigger(({ objects }, { object, current }, enqueue) => {
      const { namespace } = object.metadata;
      if (!namespace || !namespaces.cache.get(namespace)?.metadata.deletionTimestamp) return;
      enqueue(namespace, current || objects.cache.has(byNamespace, namespace) ? RECOUNT_MS : 0);
    });
    const aggregatedApis: Trigger = async (enqueue) =>
      client.onAggregatedChange?.(() => {
        for (const { metadata } of namespaces.cache.list()) if (metadata.deletionTimestamp) enqueue(keyOf(metadata));
      }, context.signal);
    return {
      triggers: [on(namespaces), contents, aggregatedApis],
      async reconcile(name) {
        await context.mayEmpty?.(name);
        const namespace = namespaces.cache.get(name);
        if (!namespace?.metadata.deletionTimestamp || !namespace.spec.finalizers?.includes(FINALIZER)) return;
        const unavailable: string[] = [];
        const remainingContent = await sweepAll(client, await client.discover((each) => unavailable.push(each)), name);
        const conditions = deletionConditions(namespace.status.conditions, remainingContent, unavailable, clock.now());
        if (!deepEqual(conditions, namespace.status.conditions)) {
          // This causes one more sweep, which finds whatever was admitted just before the deletion began.
          await namespaces.update({ ...namespace, status: { ...namespace.status, conditions } }, 'status');
        } else if (remainingContent.length === 0 && unavailable.length === 0) {
          const finalizers = namespace.spec.finalizers.filter((finalizer) => finalizer !== FINALIZER);
          await namespaces.update({ ...namespace, spec: { finalizers } }, 'finalize');
        }
        const failure = remainingContent.find(({ error }) => error);
        if (failure) throw new Error(failure.error);
        return remainingContent.every(({ served }) => isWatchable(served)) ? undefined : { requeueAfter: RECOUNT_MS };
      },
    };
  },
};
