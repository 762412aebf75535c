// A running cluster: its pods and Events, the logs that could explain them, and a short look at what is being rewritten.
import { setMaxListeners } from 'node:events';
import { Readable } from 'node:stream';
import type { Pod } from '../api/generated/core-v1.ts';
import { keyOf } from '../api/object.ts';
import { messageOf } from '../base/log.ts';
import type { Access } from '../client/http/access.ts';
import { remoteApi } from '../client/http/index.ts';
import { Transport } from '../client/http/transport.ts';
import { isApiServer } from './detectors/containers.ts';
import type { Dumped } from './input/objects.ts';
import type { Inputs } from './inputs.ts';
import { secretsIn } from './secrets/values.ts';

const MAX_LOGS = 100;
const TAIL_LINES = 20_000;
const WATCH_MS = 2000;

function logsWorthReading(pods: readonly Pod[]): { pod: Pod; container: string; previous: boolean }[] {
  return pods.flatMap((pod) =>
    (pod.status.containerStatuses ?? []).flatMap(({ name: container, lastState, state }) => [
      ...(lastState.terminated ? [{ pod, container, previous: true }] : []),
      ...((isApiServer(pod) || pod.metadata.labels?.component === 'etcd') && state.running
        ? [{ pod, container, previous: false }]
        : []),
    ]),
  );
}

/** It only reads, and never reads a Secret. */
export async function readCluster(access: Access, inputs: Inputs): Promise<void> {
  const over = new AbortController();
  const client = remoteApi(access, over.signal).clientFor('coracle');
  const transport = new Transport(access, over.signal);
  const add = (objects: object[]): void =>
    inputs.add(access.server, {
      objects: objects as Dumped[],
      losses: 0,
      lineOf: () => 1,
      secrets: () => secretsIn(objects),
    });
  const skipping = (name: string) => (error: unknown) => inputs.skip(name, messageOf(error));
  try {
    const { items: pods } = await client.resource('v1', 'Pod').list();
    const kinds = (await client.discover()).filter(
      ({ kind, verbs }) => verbs.includes('watch') && !['Secret', 'Event', 'Lease', 'Pod'].includes(kind),
    );
    const watching = AbortSignal.timeout(WATCH_MS);
    setMaxListeners(0, watching);
    const objects: object[] = [...pods];
    const watch = async ({ apiVersion, kind }: (typeof kinds)[number]): Promise<void> => {
      const api = client.resource(apiVersion, kind);
      const { resourceVersion } = (await api.list({ limit: 1 })).metadata;
      for await (const { object } of api.watch({ resourceVersion, signal: watching }))
        objects.push({ apiVersion, kind, metadata: object.metadata });
    };
    await Promise.allSettled(kinds.map(watch));
    await client
      .resource('v1', 'Event')
      .list({ fieldSelector: 'type=Warning' })
      .then(({ items }) => items.map((each) => objects.push(each)), skipping('events'));
    add(objects);

    const logs = logsWorthReading(pods);
    if (logs.length > MAX_LOGS) inputs.skip(`${logs.length - MAX_LOGS} logs`, `only ${MAX_LOGS} are read`);
    for (const { pod, container, previous } of logs.slice(0, MAX_LOGS)) {
      const file = `${keyOf(pod.metadata)}/${container}${previous ? ' (previous)' : ''}`;
      const path = `/api/v1/namespaces/${pod.metadata.namespace}/pods/${pod.metadata.name}/log`;
      const query = { container, previous, tailLines: TAIL_LINES, timestamps: true };
      const text = await transport.text({ method: 'GET', path, query }).catch(skipping(file));
      const origin = { file, pod: `Pod ${keyOf(pod.metadata)}`, container };
      if (text) await inputs.read(file, Buffer.alloc(0), Readable.from([Buffer.from(text)]), origin);
    }
  } catch (error) {
    inputs.skip(access.server, messageOf(error));
  } finally {
    over.abort();
  }
}
