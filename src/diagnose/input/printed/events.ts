// Events from the rows of a table, which give ages and not times.
import { formatTime } from '../../../api/time.ts';
import type { JsonObject } from '../../../base/json.ts';
import type { PrintedLine } from './blocks.ts';
import { ageMs, type Row, rowsOf } from './outline.ts';

/** `kubectl get events` prints kinds in lower case. */
const KINDS = [
  'ConfigMap',
  'CronJob',
  'DaemonSet',
  'EndpointSlice',
  'HorizontalPodAutoscaler',
  'PersistentVolume',
  'PersistentVolumeClaim',
  'PodDisruptionBudget',
  'ReplicaSet',
  'ReplicationController',
  'StatefulSet',
];

export interface Printed {
  object: JsonObject;
  lines: readonly PrintedLine[];
}

export interface Involved {
  apiVersion?: string;
  kind: string;
  name: string;
  namespace?: string;
}

export function eventOf({ line, cells }: Row, involved: Involved, now: number): Printed {
  const [, last, count = cells.count ?? 1, first = cells['first seen'] ?? last] =
    /^(\S+)(?: \(x(\d+) over (\S+)\))?/.exec(cells.age ?? cells['last seen'] ?? '') ?? [];
  const { type, reason, message = '' } = cells;
  const container = /^(?:Container|Back-off restarting failed container) (?!in |image )([-\w]+) /.exec(message)?.[1];
  const object = {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name: cells.name ?? `${involved.name}.${line}`, namespace: involved.namespace },
    involvedObject: { ...involved, fieldPath: cells.subobject ?? (container && `spec.containers{${container}}`) },
    type,
    reason,
    message,
    source: { component: (cells.from ?? cells.source)?.split(',')[0] },
    count: Math.min(Number(count) || 1, 2 ** 31 - 1),
    firstTimestamp: formatTime(now - ageMs(first)),
    lastTimestamp: formatTime(now - ageMs(last)),
  };
  return { object, lines: [{ text: '', line }] };
}

export function eventsInTable(lines: readonly PrintedLine[], now: number): Printed[] {
  const rows = rowsOf(lines);
  // A table with no column for it is of one namespace, which some messages name.
  const named = rows
    .map(({ cells }) => /^Successfully assigned ([-\w]+)\/| in pod [-\w.]+_([-a-z\d]+)\(/.exec(cells.message ?? ''))
    .find(Boolean);
  return rows.flatMap((row) => {
    const [type = '', name] = row.cells.object?.split('/') ?? [];
    if (!name) return [];
    const kind =
      KINDS.find((each) => each.toLowerCase() === type) ?? type.replace(/^./, (first) => first.toUpperCase());
    const namespace = /^(?:Node|PersistentVolume|Namespace)$/.test(kind)
      ? undefined
      : (row.cells.namespace ?? named?.[1] ?? named?.[2]);
    return eventOf(row, { kind, name, namespace }, now);
  });
}
