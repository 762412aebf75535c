// What the description of anything but a pod says of its state.
import type { JsonObject } from '../../../base/json.ts';
import { lastMessage, type Outline, type Row, rowsOf, timestampOf } from './outline.ts';

/** A built-in kind's are a table. Any other's are fields, with nothing between one condition and the next. */
function conditionsOf(root: Outline, events: readonly Row[]): JsonObject[] {
  const rows = rowsOf(root.field('Conditions')?.children ?? []).map(({ cells }) => cells);
  for (const { key, value } of root.field('Status')?.field('Conditions')?.children ?? []) {
    const name = key.replaceAll(' ', '').toLowerCase();
    const last = rows.at(-1);
    if (last && !Object.hasOwn(last, name)) rows[rows.length - 1] = { ...last, [name]: value };
    else rows.push({ [name]: value });
  }
  return rows.map(({ type, status, reason, message, lasttransitiontime, lastheartbeattime }) => ({
    type,
    status,
    reason,
    message: message ?? (type === 'ReplicaFailure' ? lastMessage(events, 'FailedCreate') : undefined),
    lastTransitionTime: timestampOf(lasttransitiontime),
    lastHeartbeatTime: timestampOf(lastheartbeattime),
  }));
}

/** A Job's are not printed. */
function jobConditionsOf(root: Outline, events: readonly Row[]): JsonObject[] {
  if (root.get('Completed At')) return [{ type: 'Complete', status: 'True' }];
  const { reason, message } =
    events.findLast(({ cells }) => /^(?:BackoffLimit|Deadline)Exceeded$|^PodFailurePolicy$/.test(cells.reason ?? ''))
      ?.cells ?? {};
  return reason ? [{ type: 'Failed', status: 'True', reason, message }] : [];
}

/** The fields that `kind` does not have are dropped when the object is normalized. */
export function describedState(
  kind: string,
  root: Outline,
  events: readonly Row[],
): Record<'spec' | 'status', JsonObject> {
  const count = (field: string, label = ''): number | undefined => {
    const digits = new RegExp(String.raw`\b(\d{1,9})\b ?${label}`).exec(root.get(field) ?? '')?.[1];
    return digits === undefined ? undefined : Number(digits);
  };
  const [, version, group] = (kind === 'APIService' && /^(\w+)\.(.*)/.exec(root.get('Name') ?? '')) || [];
  const desiredNumberScheduled = count('Desired Number of Nodes Scheduled');
  return {
    spec: {
      version,
      group,
      replicas: count('Replicas', 'desired'),
      parallelism: count('Parallelism'),
      suspend: /^true$/i.test(root.get('Suspend') ?? '') || undefined,
      unschedulable: root.get('Unschedulable') === 'true' || undefined,
      storageClassName: root.get('StorageClass'),
    },
    status: {
      phase: /^\w+/.exec(root.get('Status') ?? '')?.[0],
      conditions: kind === 'Job' ? jobConditionsOf(root, events) : conditionsOf(root, events),
      replicas: count('Replicas', 'total'),
      availableReplicas: count('Replicas', 'available'),
      active: count('Pods Statuses', '(?:Active|Running)'),
      succeeded: count('Pods Statuses', 'Succeeded'),
      desiredNumberScheduled,
      currentNumberScheduled: count('Current Number of Nodes Scheduled'),
      // It counts nodes only once its controller has seen it.
      observedGeneration: desiredNumberScheduled ? 1 : undefined,
      lastScheduleTime: timestampOf(root.get('Last Schedule Time')),
    },
  };
}
