import { setTimeout as sleep } from 'node:timers/promises';
import type { Pod } from '../api/generated/core-v1.ts';
import type { Client } from '../client/client.ts';
import { columns } from './output.ts';

const PATIENCE_MS = 3000;
const MAX_ROWS = 20;

function rowOf({ metadata, spec, status }: Pod): string[] {
  const ready = `${status.containerStatuses?.filter((each) => each.ready).length ?? 0}/${spec.containers?.length}`;
  return [metadata.namespace ?? '', metadata.name ?? '', ready, status.phase ?? '', spec.nodeName ?? '<none>'];
}

async function rolledOut(client: Client): Promise<boolean> {
  const [deployments, pods] = await Promise.all([
    client.resource('apps/v1', 'Deployment').list(),
    client.resource('v1', 'Pod').list(),
  ]);
  const complete = deployments.items.every(({ spec, status }) => (status.readyReplicas ?? 0) === spec.replicas);
  return complete && pods.items.every(({ status }) => status.phase !== 'Pending');
}

/** A table of the cluster's pods, once they have started or have had a few seconds to. Empty if there are none. */
export async function podSummary(client: Client, signal: AbortSignal): Promise<string[]> {
  for (
    const deadline = Date.now() + PATIENCE_MS;
    Date.now() < deadline && !signal.aborted && !(await rolledOut(client));
  )
    await sleep(25);
  const { items } = await client.resource('v1', 'Pod').list();
  if (!items.length) return [];
  const table = columns([['NAMESPACE', 'POD', 'READY', 'STATUS', 'NODE'], ...items.slice(0, MAX_ROWS).map(rowOf)]);
  return [...table, ...(items.length > MAX_ROWS ? [`and ${items.length - MAX_ROWS} more`] : []), ''];
}
