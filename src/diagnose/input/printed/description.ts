// An object and its Events, from what `kubectl describe` printed.
import { formatTime } from '../../../api/time.ts';
import type { JsonObject } from '../../../base/json.ts';
import type { PrintedLine } from './blocks.ts';
import { eventOf, type Printed } from './events.ts';
import { ageMs, Outline, type Row, rowsOf, timestampOf } from './outline.ts';
import { describedPod } from './pod.ts';
import { describedState } from './state.ts';

/** A description does not name a built-in kind, but each has a field that none before it here has. */
const KINDS: [field: string, apiVersion: string, kind: string][] = [
  ['Containers', 'v1', 'Pod'],
  ['Roles', 'v1', 'Node'],
  ['Taints', 'v1', 'Node'],
  ['System Info', 'v1', 'Node'],
  ['StrategyType', 'apps/v1', 'Deployment'],
  ['Desired Number of Nodes Scheduled', 'apps/v1', 'DaemonSet'],
  ['Update Strategy', 'apps/v1', 'StatefulSet'],
  ['Pods Status', 'apps/v1', 'ReplicaSet'],
  ['Schedule', 'batch/v1', 'CronJob'],
  ['Pods Statuses', 'batch/v1', 'Job'],
  ['Claim', 'v1', 'PersistentVolume'],
  ['StorageClass', 'v1', 'PersistentVolumeClaim'],
  ['Session Affinity', 'v1', 'Service'],
  ['Default backend', 'networking.k8s.io/v1', 'Ingress'],
  ['Min replicas', 'autoscaling/v2', 'HorizontalPodAutoscaler'],
  ['Node', 'v1', 'Pod'],
];

function typeOf(root: Outline): { apiVersion: string; kind: string } | undefined {
  const [, apiVersion = root.get('API Version'), kind = root.get('Kind')] =
    KINDS.find(([field]) => root.field(field)) ?? [];
  if (apiVersion && kind) return { apiVersion, kind };
  if (root.field('Namespace')) return undefined;
  if (/^(?:Active|Terminating)$/.test(root.get('Status') ?? '')) return { apiVersion: 'v1', kind: 'Namespace' };
  return root.field('Conditions')?.children[0]?.text.includes('LastHeartbeatTime')
    ? { apiVersion: 'v1', kind: 'Node' }
    : undefined;
}

function metadataOf(root: Outline, now: number): JsonObject {
  const inner = root.field('Metadata');
  const [ownerKind, ownerName] = root.get('Controlled By')?.split('/') ?? [];
  const lasts = /^Terminating \(lasts (\S+)\)/.exec(root.get('Status') ?? '')?.[1];
  return {
    name: root.get('Name'),
    namespace: root.get('Namespace'),
    labels: root.field('Labels')?.pairs,
    creationTimestamp: timestampOf(
      root.get('CreationTimestamp') ?? inner?.get('Creation Timestamp') ?? root.get('Start Time'),
    ),
    deletionTimestamp: lasts ? formatTime(now - ageMs(lasts)) : timestampOf(inner?.get('Deletion Timestamp')),
    finalizers: inner?.field('Finalizers')?.values ?? root.get('Finalizers')?.match(/[^[\]\s]+/g) ?? undefined,
    ownerReferences: ownerName && [
      {
        apiVersion: KINDS.find((each) => each[2] === ownerKind)?.[1],
        kind: ownerKind,
        name: ownerName,
        controller: true,
      },
    ],
  };
}

/** The earliest that it can have been printed: after every time in it, and for a pod, as long after its start as its scheduling is old. */
function printedAt(root: Outline, events: readonly Row[]): number | undefined {
  const times = root.descendants.flatMap(
    ({ text }) => timestampOf(/\w{3}, \d\d \w{3} \d{4} [\d:]{8} [-+]\d{4}/.exec(text)?.[0]) ?? [],
  );
  const scheduled = events.find(({ cells }) => cells.reason === 'Scheduled');
  const sinceStart = Date.parse(timestampOf(root.get('Start Time')) ?? '') + ageMs(scheduled?.cells.age);
  return times.reduce((latest, each) => Math.max(latest, Date.parse(each)), sinceStart || 0) || undefined;
}

export interface Description {
  printedAt?: number;
  /** Its containers' variables, some of which are secret. */
  variables: { name: string; value: string }[];
  /** `now` is the time that ages are counted back from. */
  objects(now: number): Printed[];
}

/** Undefined if the lines only looked like the start of one. */
export function readDescription(lines: readonly PrintedLine[]): Description | undefined {
  const root = Outline.of(lines);
  const type = typeOf(root);
  if (!type && !root.field('Labels') && !root.field('Namespace')) return undefined;
  const events = rowsOf(root.field('Events')?.children ?? []);
  const variables = root.descendants
    .flatMap((each) => (each.key === 'Environment' ? each.children : []))
    .flatMap(({ key, value }) => (value && !/^<set to |^ ?\(v1:/.test(value) ? { name: key, value } : []));
  function objects(now: number): Printed[] {
    const involved = { kind: 'Object', ...type, name: root.get('Name') ?? '', namespace: root.get('Namespace') };
    const told = events.map((row) => eventOf(row, involved, now));
    if (!type) return told;
    const { spec, status } = type.kind === 'Pod' ? describedPod(root, events) : describedState(type.kind, root, events);
    return [{ object: { ...type, metadata: metadataOf(root, now), spec, status }, lines }, ...told];
  }
  return { printedAt: printedAt(root, events), variables, objects };
}
