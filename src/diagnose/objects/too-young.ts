// What is not ready, and has not been so for long enough to be called stuck.
import type { Deployment } from '../../api/generated/apps-v1.ts';
import { isObject } from '../../base/json.ts';
import { subjectOf } from '../sourced-object.ts';
import { createdAt, type Item, MINUTE, timeOf } from './item.ts';
import type { Verdict } from './verdict.ts';
import { holderOf } from './workloads.ts';

/** The longest that any check waits. */
const PATIENCE_MS = 10 * MINUTE;

/** Since when it has not been ready, if its status says that it is not. */
function unreadySince(item: Item): number | undefined {
  const { kind, spec, status } = item.object as Item['object'] & { spec?: Deployment['spec']; status?: unknown };
  if (!isObject(status) || (kind === 'Pod' && /^(Succeeded|Failed)$/.test(String(status.phase)))) return undefined;
  const unmet = (Array.isArray(status.conditions) ? status.conditions : [])
    .filter(isObject)
    .find((each) => /^(Ready|Available)$/.test(String(each.type)) && each.status !== 'True');
  if (unmet) return timeOf(unmet.lastTransitionTime) || createdAt(item);
  const lacksPods =
    kind === 'DaemonSet'
      ? Number(status.numberReady ?? 0) < Number(status.desiredNumberScheduled)
      : /^(Deployment|StatefulSet)$/.test(kind) &&
        !!status.observedGeneration &&
        Number(status.readyReplicas ?? 0) < (spec?.replicas ?? 1);
  return lacksPods || (kind === 'Pod' && status.phase === 'Pending') ? createdAt(item) : undefined;
}

export function tooYoungIn(verdict: Verdict): string[] {
  const { inventory } = verdict;
  return inventory.items.flatMap((item) => {
    const since = unreadySince(item);
    if (since === undefined || inventory.isLeaving(item) || verdict.troubleOf(item)) return [];
    return inventory.times.lasted(item, since, PATIENCE_MS) === 'yes'
      ? []
      : subjectOf(holderOf(inventory, item).object);
  });
}
