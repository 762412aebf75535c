import type { ConfigMap } from '../api/generated/core-v1.ts';
import { keyOf } from '../api/object.ts';
import type { Clock } from '../base/clock.ts';
import { deepEqual } from '../base/json.ts';
import type { Log } from '../base/log.ts';
import type { Random } from '../base/random.ts';
import { revisionOf, type Store } from '../storage/store.ts';
import { readyMade } from './ready-made.ts';

/** Keeps up one of the API server's own ConfigMaps. `dataFor` is given what it holds, and says what it should. */
export async function keepConfigMap(
  { store, clock, random, log, signal }: { store: Store; clock: Clock; random: Random; log: Log; signal: AbortSignal },
  metadata: { name: string; namespace: string },
  dataFor: (existing: ConfigMap['data']) => ConfigMap['data'],
): Promise<void> {
  const key = keyOf(metadata);
  async function ensure(): Promise<void> {
    const existing = (await store.get('configmaps', key)) as ConfigMap | undefined;
    const data = dataFor(existing?.data);
    if (signal.aborted || deepEqual(existing?.data, data)) return;
    const author = { manager: 'kube-apiserver', now: clock.now(), random };
    const base = existing ?? readyMade({ kind: 'ConfigMap', apiVersion: 'v1' }, metadata, { data }, author);
    const configMap: ConfigMap = { ...base, data };
    await store.put('configmaps', key, configMap, { expected: revisionOf(existing) });
  }
  await ensure();
  store.watch('configmaps', store.revision, (change) => {
    if (change.key === key) ensure().catch((error) => log.error(error, 'Could not restore a ConfigMap', { key }));
  });
}
