import type { ResourceQuota } from '../../api/generated/core-v1.ts';
import { type KubeObject, keyOf, splitApiVersion } from '../../api/object.ts';
import { deepEqual } from '../../base/json.ts';
import { perObject } from '../../base/lazy.ts';
import type { Change } from '../../client/cache.ts';
import { type Controller, type Enqueue, on } from '../../client/controller.ts';
import { byNamespace } from '../../client/indexes.ts';
import { addUsage, only, type Usage } from '../../rules/quota/amounts.ts';
import { covers, meterFor } from '../../rules/quota/meters.ts';
import { EveryKind, type WatchedKind } from './every-kind.ts';

/** Admission charges for a create that may yet fail, and no event tells of that. */
const RECOUNT_MS = 300_000;

const meterOf = perObject(({ served }: WatchedKind) =>
  meterFor({ group: splitApiVersion(served.apiVersion).group, plural: served.plural }),
);

function count(quota: ResourceQuota, kinds: Iterable<WatchedKind>, now: number): Usage {
  const limited = Object.keys(quota.spec.hard ?? {});
  const used = {};
  for (const kind of kinds) {
    const meter = meterOf(kind);
    const names = kind.served.namespaced ? limited.filter(meter.measures) : [];
    if (!names.length || (kind.served.aggregated && !kind.objects.cache.isListed)) continue;
    addUsage(used, Object.fromEntries(names.map((name) => [name, '0'])));
    for (const object of kind.objects.cache.by(byNamespace, quota.metadata.namespace))
      if (covers(quota, meter, object)) addUsage(used, only(meter.usage(object, now), names));
  }
  return { ...only(quota.status.used ?? {}, limited), ...used };
}

/**
 * Admission has already charged for a new object. To count again then would give back the share of others that are
 * admitted and not yet stored.
 */
function needsRecount(
  quota: ResourceQuota,
  kind: WatchedKind,
  { old, current }: Change<KubeObject>,
  now: number,
): boolean {
  const meter = meterOf(kind);
  // An aggregated API has admission of its own, which need not charge.
  if (!old && kind.served.aggregated) return Object.keys(quota.spec.hard ?? {}).some(meter.measures);
  if (!old || !Object.keys(quota.spec.hard ?? {}).some(meter.measures) || !covers(quota, meter, old)) return false;
  return !current || !covers(quota, meter, current) || !deepEqual(meter.usage(old, now), meter.usage(current, now));
}

export const resourceQuotaController: Controller = {
  name: 'resourcequota-controller',
  setUp(context) {
    const quotas = context.collection('v1', 'ResourceQuota');
    const kinds = new EveryKind(context);
    const isUncounted = ({ spec, status }: ResourceQuota): boolean => !deepEqual(spec.hard, status.hard);
    const recountAll = (enqueue: Enqueue, afterMs?: number): void => {
      for (const { metadata } of quotas.cache.list()) enqueue(keyOf(metadata), afterMs);
    };
    return {
      triggers: [
        on(quotas, ({ old, object }) =>
          deepEqual(old?.spec, object.spec) && !isUncounted(object) ? [] : [keyOf(object.metadata)],
        ),
        kinds.trigger((kind, change, enqueue) => {
          // A new definition may bring a kind that some quota was waiting to count.
          if (kind.served.kind === 'CustomResourceDefinition') recountAll(enqueue, 1000);
          const { namespace } = change.object.metadata;
          if (!namespace || !quotas.cache.has(byNamespace, namespace)) return;
          for (const quota of quotas.cache.by(byNamespace, namespace))
            if (needsRecount(quota, kind, change, context.clock.now())) enqueue(keyOf(quota.metadata));
        }, recountAll),
      ],
      async reconcile(key) {
        const quota = quotas.cache.get(key);
        if (!quota) return;
        const { hard } = quota.spec;
        const status = hard ? { hard, used: count(quota, kinds.all(), context.clock.now()) } : {};
        if (!deepEqual({ used: {}, ...status }, { used: {}, ...quota.status }))
          await quotas.update({ ...quota, status }, 'status');
        return { requeueAfter: RECOUNT_MS };
      },
    };
  },
};
