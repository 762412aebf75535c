// A running cluster: a short look at what is being rewritten, then its objects, and the logs that could explain them.
import { setMaxListeners } from 'node:events';
import type { Pod } from '../../api/generated/core-v1.ts';
import { DIAGNOSIS_AGENT } from '../../base/agents.ts';
import { messageOf } from '../../base/log.ts';
import type { Client, ServedResource } from '../../client/client.ts';
import type { Access } from '../../client/http/access.ts';
import { remoteApi } from '../../client/http/index.ts';
import { Transport } from '../../client/http/transport.ts';
import { plural } from '../finding.ts';
import type { Inputs } from '../inputs.ts';
import { newestTime } from '../objects/times.ts';
import { pastExits } from '../past-exits.ts';
import { secretsIn } from '../secrets/values.ts';
import { addKeys } from './keys.ts';
import { listAll } from './lists.ts';
import { readLogs } from './logs.ts';

const WATCH_MS = 2000;
const MAX_NAMED = 5;

async function watchRewrites(
  client: Client,
  resources: readonly ServedResource[],
  file: string,
  inputs: Inputs,
): Promise<void> {
  const signal = AbortSignal.timeout(WATCH_MS);
  setMaxListeners(0, signal);
  const watch = async ({ apiVersion, kind }: ServedResource): Promise<void> => {
    const api = client.resource(apiVersion, kind);
    const { resourceVersion } = (await api.list({ limit: 1 })).metadata;
    for await (const { object } of api.watch({ resourceVersion, signal }))
      inputs.versions.push({
        object: { apiVersion, kind, metadata: object.metadata },
        cite: (text) => ({ file, line: 1, text }),
      });
  };
  await Promise.allSettled(
    resources.filter(({ kind }) => !['Secret', 'Event', 'Lease', 'Pod'].includes(kind)).map(watch),
  );
}

/** It only reads, and keeps no Secret's value. */
export async function readCluster(access: Access, inputs: Inputs): Promise<void> {
  const over = new AbortController();
  setMaxListeners(0, over.signal);
  const client = remoteApi(access, over.signal).clientFor(DIAGNOSIS_AGENT);
  const transport = new Transport(access, over.signal);
  try {
    const resources = await client.discover();
    // The lists come second, so that what was applied a moment ago has had time to show its faults.
    await watchRewrites(client, resources, access.server, inputs);
    const { objects, scopes, failures } = await listAll(transport, resources, access.namespace ?? 'default');
    for (const [why, names] of failures) {
      const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : '';
      inputs.skip(`${names.sort().slice(0, MAX_NAMED).join(', ')}${more}`, why);
    }
    if (scopes.size === 0) return;
    const unchecked = await addKeys(client, objects);
    if (unchecked > 0)
      inputs.skip(`the keys of ${plural(unchecked, 'object')}`, 'they could not be fetched, or are too many');
    // A cluster's clock can be ahead of this machine's.
    const time = Math.max(Date.now(), newestTime(objects));
    // Other clusters have no history, and only an administrator may read a Coracle's.
    const exits = await pastExits(objects, (query) =>
      transport.call({ method: 'GET', path: '/coracle/v1/history', query }),
    ).catch(() => undefined);
    inputs.add(
      access.server,
      { objects, losses: 0, lineOf: () => 1, secrets: () => secretsIn(objects) },
      { time, scopes, pastExits: exits },
    );
    const pods = objects.filter(({ apiVersion, kind }) => apiVersion === 'v1' && kind === 'Pod');
    await readLogs(transport, pods as unknown as Pod[], inputs);
  } catch (error) {
    inputs.skip(access.server, messageOf(error));
  } finally {
    over.abort();
  }
}
