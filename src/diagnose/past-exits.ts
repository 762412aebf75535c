// A Job that restarts its containers deletes its pods when it fails. A Coracle's history still knows how they ended.
import type { Job } from '../api/generated/batch-v1.ts';
import { type KubeObject, keyOf } from '../api/object.ts';
import type { FieldChange } from '../base/field-diff.ts';

const MAX_JOBS = 10;
const ENDING = /^status\.\w*[cC]ontainerStatuses\[name=([-\w]+)\]\.\w+\.terminated\.(exitCode|reason|containerID)$/;

export interface Exit {
  container: string;
  exitCode?: number;
  reason?: string;
  isSimulated: boolean;
}

type ReadHistory = (query: {
  object: string;
  namespace?: string;
}) => Promise<{ entries: { changes?: FieldChange[] }[] }>;

function lastExitIn(changes: readonly FieldChange[]): Exit | undefined {
  const exits = new Map<string, Exit>();
  for (const { path, to } of changes) {
    const [, container, field] = ENDING.exec(path) ?? [];
    if (!container || to === undefined) continue;
    const exit = exits.get(container) ?? { container, isSimulated: false };
    if (field === 'exitCode') exit.exitCode = Number(to);
    else if (field === 'reason') exit.reason = String(to);
    else exit.isSimulated = String(to).startsWith('simulated:');
    exits.set(container, exit);
  }
  return [...exits.values()].find(({ exitCode }) => exitCode);
}

/** By the keys of the latest failed Jobs that have no pod among `objects`. */
export async function pastExits(objects: readonly KubeObject[], read: ReadHistory): Promise<Map<string, Exit>> {
  const owners = new Set(
    objects.flatMap(({ kind, metadata }) => (kind === 'Pod' && metadata.ownerReferences?.[0]?.uid) || []),
  );
  const jobs = (objects.filter(({ apiVersion, kind }) => apiVersion === 'batch/v1' && kind === 'Job') as Job[]).filter(
    ({ metadata, status }) =>
      !owners.has(metadata.uid ?? '') && status.conditions?.some(({ reason }) => reason === 'BackoffLimitExceeded'),
  );
  const exits = new Map<string, Exit>();
  for (const { metadata } of jobs.slice(-MAX_JOBS)) {
    const { entries } = await read({ object: `jobs.batch/${metadata.name}`, namespace: metadata.namespace });
    const changes = entries.flatMap((each) => each.changes ?? []);
    // A container that was restarted just before the end was then stopped with its pod, which is not how it failed.
    const exit = lastExitIn(changes.filter(({ path }) => path.includes('.lastState.'))) ?? lastExitIn(changes);
    if (exit) exits.set(keyOf(metadata), exit);
  }
  return exits;
}
